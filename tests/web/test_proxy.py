"""`profidb serve` behind a TLS proxy, as it is run for other machines. Everything here stays on loopback."""

import os
import select
import signal
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import button, choose, enter, shown_keys
from tests.web.harness import CHROMIUM, chromium

NAME = "marks.test"
HOST = "127.0.0.2"  # not the default, so that --host is seen to work
TOKEN = "correct-horse-battery"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def tls_proxy(authority, upstream):
    """Ends TLS and passes the bytes on. Gives its port."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(NAME).configure_cert(tls)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) as client,
                socket.create_connection(upstream) as server,
            ):
                while True:
                    source = select.select([client, server], [], [])[0][0]
                    if not (data := source.recv(2**16)):  # more than a TLS record, so none is left half read
                        return
                    (server if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def upstream(collection_url):
    command = [sys.executable, "-m", "profidb", "serve", "--port", "0", "--db", collection_url]
    command += ["--host", HOST, "--allow-host", NAME]
    environment = os.environ | {"PROFIDB_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert address.hostname == HOST
            yield HOST, address.port
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def port(authority, upstream):
    with tls_proxy(authority, upstream) as port:
        yield port


@pytest.fixture
def ask(authority, port):
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    options = {"verify": trust, "trust_env": False, "timeout": 60, "headers": {"Host": f"{NAME}:{port}"}}
    with httpx.Client(base_url=f"https://127.0.0.1:{port}/api/", **options) as client:
        yield lambda *request, **given: client.request(*request, extensions={"sni_hostname": NAME}, **given)


def test_a_program_searches_through_the_proxy_with_the_token(ask):
    files = {"image": ("query.png", marks.png(3))}
    assert ask("POST", "search", files=files).status_code == 401
    assert ask("POST", "search", files=files, headers=BEARER).json()["matches"][0]["key"] == "mark-03"


@pytest.mark.parametrize(
    ("headers", "advice"),
    [
        ({"Host": "other.test"}, "--allow-host"),
        ({"Origin": "https://other.test"}, "other sites"),
        ({"Host": HOST, "Origin": f"https://{NAME}"}, "pass the Host header on"),
    ],
)
def test_another_name_is_refused_even_with_the_token(ask, headers, advice):
    response = ask("GET", "status", headers=BEARER | headers)
    assert response.status_code == 403
    assert advice in response.json()["error"]


@pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH: the page's tests did not run")
def test_a_searcher_signs_in_searches_and_signs_out(authority, upstream, port):
    def sign_in(token=TOKEN):
        enter(page.get_by_label("Access token"), token)

    with chromium(f"--host-resolver-rules=MAP {NAME} 127.0.0.1") as browser:
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"https://{NAME}:{port}/")
        sign_in("wrong")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.route("**/api/session", lambda route: route.abort(), times=1)
        sign_in()
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        sign_in()
        expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 192)
        [cookie] = page.context.cookies()
        assert cookie["secure"]
        assert cookie["httpOnly"]

        # A second server on the same host has a cookie of its own.
        with tls_proxy(authority, upstream) as other:
            page.goto(f"https://{NAME}:{other}/")
            sign_in()
            button(page, "Sign out").click()
            expect(page.get_by_label("Access token")).to_be_visible()
        assert page.context.cookies() == [cookie]

        page.goto(f"https://{NAME}:{port}/")
        choose(page, marks.png(3))
        expect(shown_keys(page).first).to_have_text("mark-03")
