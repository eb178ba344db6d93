"""One server and one small collection for all the web tests. Each test's additions are removed after it."""

import httpx
import pytest

import profidb
from tests import marks
from tests.web.harness import serving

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


@pytest.fixture(scope="session")
def api(address):
    with httpx.Client(base_url=f"{address}api/", timeout=60, trust_env=False) as client:
        yield client
