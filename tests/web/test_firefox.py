"""The main path in Firefox. Playwright cannot drive a stock Firefox, so Mozilla's Marionette does."""

import shutil
import socket
from pathlib import Path

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests import marks

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

pytestmark = pytest.mark.skipif(FIREFOX is None, reason="no Firefox on PATH: the page was not tried in it")


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {
        "browser.download.folderList": 2,  # the folder below
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
        "pdfjs.disabled": True,
        # Firefox would otherwise call its maker's servers. Loopback is not sent through a proxy.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
    }
    browser = Marionette(
        bin=str(Path(FIREFOX).resolve()),
        port=port,
        headless=True,
        prefs=preferences,
        gecko_log=str(tmp_path / "firefox.log"),
        workspace=str(tmp_path),
    )
    try:
        browser.start_session({"strictFileInteractability": False})  # the file input is hidden
        browser.set_window_rect(width=1366, height=900)
        yield browser
    finally:
        browser.cleanup()


def test_a_mark_is_searched_explained_judged_reported_and_watched(firefox, address, collection, tmp_path):
    def until(condition):
        missing = (NoSuchElementException, StaleElementException)
        return Wait(firefox, timeout=60, ignored_exceptions=missing).until(lambda _: condition())

    def find(selector):
        return until(lambda: firefox.find_element(By.CSS_SELECTOR, selector))

    def press(name):
        path = f"//button[@aria-label='{name}' or normalize-space()='{name}']"
        until(lambda: firefox.find_element(By.XPATH, path)).click()

    (query := tmp_path / "query.png").write_bytes(marks.png(3, 240))
    firefox.navigate(address)
    find("input[type=file]").send_keys(str(query))
    assert find(".results .key").text == "mark-03"
    firefox.refresh()
    press("Why mark-03 matches")
    assert find("dialog .overlay .paired").rect["width"] > 10
    firefox.go_back()

    press("Start a matter for this mark")
    press("Start the matter")
    press("Whole mark")
    press("High risk: mark-03")
    press("Shortlist (1)")
    find("textarea").send_keys("The same device", Keys.TAB)
    until(lambda: collection.shortlist("query.png")[0].note == "The same device")
    press("CSV")
    until(lambda: any("The same device" in path.read_text() for path in tmp_path.glob("query.png *.csv")))

    press("Watch this mark")
    press("Start watching")
    until(collection.watches)
    collection.add(marks.png(3, 150), "filing")
    firefox.navigate(f"{address}#watch")
    press("Oppose: filing")
    assert until(collection.verdicts)[0].verdict == "oppose"
