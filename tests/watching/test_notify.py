"""Digests go to servers that these tests start on loopback."""

import email
import email.policy
import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller

import profidb
from profidb.errors import InvalidArgumentError, NotificationError, PermissionDeniedError
from profidb.watching import notifying
from tests.operations.support import store
from tests.watching.support import OURS, watch


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        digest = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.path, digest))
        self.send_response(self.server.answer())
        self.send_header("Location", "/moved")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.answer = [], lambda: 200
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def _a_hit(sql):
    watch(sql)
    store(
        sql,
        "first",
        OURS,
        {"owner": "Müller\nBcc: 株式会社", "nice": [9, 42], "opposition_ends": "2999-01-15"},
    )


def sent(hook):
    """For each digest since the last call, the keys of its hits."""
    digests, hook.received = hook.received, []
    return [
        [line.split()[0] for line in digest["message"].splitlines() if " resembles " in line]
        for _, digest in digests
    ]


def test_each_address_gets_each_hit_once(sql, db, hook):
    path = "/in/a%2Fb/?token=s3cret%26&method=GET"
    assert db.notify(hook.url + path) == 1
    [(asked, digest)] = hook.received
    assert asked == path
    assert digest["title"] == "profidb: 1 new watch hit, the first to be opposed by 2999-01-15"
    assert "\n  Owner: Müller Bcc: 株式会社\n  Classes: 9, 42" in digest["message"]
    assert (sent(hook), db.notify(hook.url + path), sent(hook)) == ([["first"]], 0, [])

    store(sql, "second", OURS)
    store(sql, "judged", OURS)
    db.acknowledge("ours", "judged")
    assert db.notify([hook.url + path, hook.url]) == 2
    assert sent(hook) == [["second"], ["first", "second"]]


@pytest.mark.parametrize("status", [500, 302])
def test_what_was_refused_is_sent_again_and_the_rest_is_not(sql, db, hook, monkeypatch, status):
    monkeypatch.setattr(notifying, "HITS_PER_MESSAGE", 1)
    store(sql, "second", OURS)
    hook.answer = iter([200, status, 200, 200, 200]).__next__
    addresses = [f"{hook.url}/a?token=s3cret", f"{hook.url}/b"]
    with pytest.raises(NotificationError, match=f"address 1 .*{status}") as failure:
        db.notify(addresses)
    assert "s3cret" not in str(failure.value)
    assert sent(hook) == [["first"], ["second"]] * 2
    assert (db.notify(addresses), sent(hook)) == (1, [["second"]])


def test_a_kill_before_the_record_repeats_the_digest(database_url, db, hook):
    def kill():
        process.kill()
        process.wait()
        return 200

    hook.answer = kill
    command = [sys.executable, "-m", "profidb", "watch", "notify", "--db", database_url, "--to", hook.url]
    with subprocess.Popen(command) as process:
        assert process.wait() == -9
    hook.answer = lambda: 200
    assert [db.notify(hook.url), db.notify(hook.url)] == [1, 0]
    assert sent(hook) == [["first"], ["first"]]


def test_email_from_the_command_line(run, monkeypatch):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(
                (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
            )
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(inbox := Inbox(), "127.0.0.1", port, server_hostname="localhost")
    server.start()
    try:
        address = f"mailto://127.0.0.1:{port}?from=watch@example.com&to=counsel@example.com"
        monkeypatch.setenv("PROFIDB_NOTIFY", address)
        assert "Sent 1 hit." in run("watch", "notify").stderr
        assert "Sent 0 hits." in run("watch", "notify", "ours").stderr
    finally:
        server.stop()
    [(recipients, message)] = inbox
    assert (recipients, message["Bcc"]) == (["counsel@example.com"], None)
    assert "1 new watch hit" in message["Subject"]
    assert "Müller Bcc: 株式会社" in message.get_body(["plain"]).get_content()


def test_nothing_is_sent_if_an_address_is_wrong_or_it_cannot_be_recorded(db, login, hook):
    with pytest.raises(InvalidArgumentError, match="address 2 is not a URL"):
        db.notify([hook.url, "counsel"])
    with pytest.raises(PermissionDeniedError, match="as a writer"):
        profidb.connect(login("reader")).notify(hook.url)
    assert sent(hook) == []


def test_a_digest_gives_the_day_of_publication(db, hook):
    db.update("first", {"published": "2026-12-29"}, merge=True)
    db.notify(hook.url)
    assert "Published: 2026-12-29" in hook.received[0][1]["message"]
