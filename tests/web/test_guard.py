"""Who gets in. Servers on other addresses are tried in process, so nothing listens beyond loopback."""

import asyncio
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.web.access import Access
from profidb.web.app import create_app
from tests import marks
from tests.web.harness import MAX_UPLOAD

TOKEN = "correct-horse-battery"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def ask(access, path="/openapi.json", method="GET", **options):
    async def request():
        transport = httpx.ASGITransport(create_app(None, access, MAX_UPLOAD))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost:8000") as client:
            return await client.request(method, path, **options)

    return asyncio.run(request())


@pytest.mark.parametrize(
    ("host", "on_loopback", "elsewhere"),
    [
        ("localhost:8000", True, True),
        ("127.0.0.1", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        ("Marks.Example.org", False, True),
        ("foreign.example", False, False),
        ("localhost.foreign.example", False, False),
        ("127.0.0.1.foreign.example", False, False),
        ("foreign.example@localhost", False, False),
        ("", False, False),
    ],
)
def test_only_the_servers_own_names_are_known(host, on_loopback, elsewhere):
    assert Access().knows_host(host) == on_loopback
    assert Access("0.0.0.0", TOKEN, ["marks.example.org"]).knows_host(host) == elsewhere


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "foreign.example"},
        {"Origin": "http://foreign.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(api, collection, headers):
    assert (
        api.post("images", files={"image": ("new.png", marks.png(100))}, headers=headers).status_code == 403
    )
    assert api.get("thumbnail?key=mark-00", headers=headers).status_code == 403
    assert collection.count() == 12


@pytest.mark.parametrize("path", ["/", "/openapi.json", "/api/images", "/api/thumbnail?key=a"])
def test_without_the_token_nothing_is_given(path):
    assert ask(Access("0.0.0.0", TOKEN), path).status_code == 401


def test_the_token_or_its_cookie_lets_in():
    access = Access("0.0.0.0", TOKEN)
    assert ask(access, "/", headers=BEARER).status_code == 200
    assert ask(access, "/", headers={"Authorization": "Bearer wröng".encode()}).status_code == 401
    cookie = ask(access, "/api/session", "POST", headers=BEARER).headers["set-cookie"]
    assert TOKEN not in cookie
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    returning = {"Cookie": cookie.partition(";")[0]}
    assert ask(access, "/", headers=returning).status_code == 200
    assert ask(Access("0.0.0.0", TOKEN + "2"), "/", headers=returning).status_code == 401


def test_an_upload_past_the_limit_is_refused(api):
    response = api.post("search", files={"image": bytes(MAX_UPLOAD + 1)})
    assert response.status_code == 413
    assert "1 MiB" in response.json()["error"]


def test_an_upload_of_undeclared_length_is_not_read_past_the_limit():
    sent = []

    async def body():
        yield b'--x\r\nContent-Disposition: form-data; name="image"; filename="a.png"\r\n\r\n'
        for _ in range(100):
            sent.append(MAX_UPLOAD // 4)
            yield bytes(sent[-1])

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert ask(Access(), "/api/search", "POST", content=body(), headers=headers).status_code == 413
    assert sum(sent) == MAX_UPLOAD


@pytest.mark.parametrize("path", ["", "static/logo.svg", "api/status", "absent"])
def test_every_answer_forbids_foreign_and_inline_content(api, address, path):
    headers = api.get(address + path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    ("arguments", "token"),
    [
        (["--host", "0.0.0.0"], None),
        (["--host", ""], ""),
        (["--allow-host", "a.example"], None),
        ([], "short"),
    ],
)
def test_serve_does_not_start_in_the_open_without_a_good_token(arguments, token, monkeypatch):
    monkeypatch.setattr("profidb.web.server.listen", lambda *_: pytest.fail("it would have listened"))
    result = CliRunner().invoke(cli, ["serve", *arguments], env={"PROFIDB_TOKEN": token})
    assert result.exit_code == 2
    assert "PROFIDB_TOKEN" in result.stderr


def test_serve_listens_on_loopback_and_stops_cleanly(collection_url, monkeypatch):
    monkeypatch.setenv("PROFIDB_TOKEN", TOKEN)
    command = [sys.executable, "-m", "profidb", "serve", "--port", "0", "--db", collection_url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                assert client.get("api/status").status_code == 401
                assert client.get("api/status", headers=BEARER).json()["images"] == 12
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0
