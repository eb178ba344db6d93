"""A running workbench and a browser, for the tests and for the README's picture."""

import shutil
import threading
from contextlib import contextmanager

import profidb
from profidb.web.access import Access
from profidb.web.app import create_app
from profidb.web.server import listen, server_for, url_of

MAX_UPLOAD = 2**20

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
# Chromium would otherwise call its maker's servers.
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
FLAGS += ["--no-proxy-server"]


@contextmanager
def serving(database_url, token=None):
    """Serve on a free loopback port, in a thread, and give the page's address."""
    with profidb.connect(database_url) as db, listen("127.0.0.1", 0) as listener:
        server = server_for(create_app(db, Access(token=token), MAX_UPLOAD))
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = url_of(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium(*flags):
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, *flags]) as browser,
    ):
        yield browser
