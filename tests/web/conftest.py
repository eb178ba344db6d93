"""One server and one small collection for all the web tests. Each test's additions are removed after it."""

import httpx
import pytest

import profidb
from tests import marks
from tests.web.harness import CHROMIUM, chromium, serving

STORED = 12


@pytest.fixture(scope="session")
def collection_url(databases):
    url = databases.create()
    with profidb.connect(url) as db:
        for seed in range(STORED):
            metadata = {
                "nice": [9 if seed % 2 else 42],
                "vienna": [f"26.0{1 + seed % 3}.01"],
                "owner": f"Owner {seed}",
                "status": "dead" if seed % 4 == 0 else "registered",
                "filed": f"{2010 + seed}-03-01",
            }
            db.add(marks.png(seed), f"mark-{seed:02}", metadata)
    return url


@pytest.fixture(scope="session")
def address(collection_url):
    with serving(collection_url) as address:
        yield address


@pytest.fixture
def collection(collection_url):
    """A Python client on the server's database."""
    with profidb.connect(collection_url) as db:
        before = {image.key for image in db.images()}
        yield db
        db.remove(*{image.key for image in db.images(limit=1000)} - before)
        for watch in db.watches():
            db.unwatch(watch.name)
        for matter in db.matters():
            db.remove_matter(matter)


@pytest.fixture(scope="session")
def api(address):
    with httpx.Client(base_url=f"{address}api/", timeout=60, trust_env=False) as client:
        yield client


# Not for the whole session: Playwright keeps an event loop running, which other tests would trip over.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("no Chromium on PATH: the page's tests did not run")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")


@pytest.fixture
def page(context):
    """A blank tab. A script error, a breach of the content policy or a foreign request fails the test."""
    faults = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        local = ("http://127.0.0.1:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield page
    assert faults == []


@pytest.fixture
def visit(collection, page, address):
    """Opens a screen by its address, such as "search?key=mark-00"."""
    return lambda screen="search": page.goto(f"{address}#{screen}")
