import io
import json
import os
import signal
import stat
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from itertools import count

import psycopg
import pytest

import profidb
from profidb.database import programs
from profidb.database.cluster import server_account
from profidb.database.embedded import Server
from profidb.database.programs import program
from tests.operations.support import connect, half_stored, image, keys, search, store_batch, value, wait_until
from tests.servers import postmaster, scratch_server


def command(home, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "profidb", "db", *arguments],
        env=os.environ | {"PROFIDB_HOME": str(home)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_first_use_by_three_commands_at_once_under_an_awkward_path():
    with scratch_server("it's 100% privé, $HOME/" + "long" * 30) as server:
        commands = [command(server.home, "url", PGPORT="1", PGDATA="/nowhere") for _ in range(3)]
        assert {process.communicate() for process in commands} == {(server.url() + "\n", "")}
        assert command(
            server.home, "psql", "-Atc", "SELECT count(*) FROM profidb.images", PATH=""
        ).communicate() == (
            "0\n",
            "",
        )
        assert [server.stop(), server.stop(), server.exists(), server.running()] == [True, False, True, False]


def test_only_its_owner_can_reach_it(server):
    assert stat.S_IMODE(server.cluster.folder.stat().st_mode) == 0o700
    with connect(server.url()) as admin:
        assert value(admin, "SHOW listen_addresses") == ""
    if account := server_account():  # root's server runs under an account that other programs may use too
        host = ["--host=/proc/self/cwd", "--username=profidb", "--command=SELECT"]
        done = subprocess.run(
            [program("psql"), *host], cwd=server.cluster.folder, capture_output=True, **account
        )
        assert b"Peer authentication failed" in done.stderr


def test_reaching_a_running_server_loads_no_installer(server):
    script = f"""
import sys
from profidb.database.embedded import Server
Server({str(server.home)!r}).start()
print(*{{"alembic", "rattler", "sqlalchemy", "numpy"}} & set(sys.modules))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b"\n"


def test_a_failed_download_says_what_to_do(tmp_path):
    empty = {"PROFIDB_CACHE": str(tmp_path / "cache"), "PROFIDB_CHANNEL": (tmp_path / "channel").as_uri()}
    process = command(tmp_path / "home", "start", **empty)
    _, said = process.communicate()
    assert process.returncode == 1
    assert "could not download PostgreSQL" in said
    assert "PROFIDB_URL" in said
    assert not Server(tmp_path / "home").exists()


def test_sigkill_of_the_server_mid_load_loses_nothing_acknowledged(private_server):
    images = [image(seed) for seed in range(5)]
    acknowledged = []

    def batch(number):
        return [(f"{number}/{n}", None, *one) for n, one in enumerate(images)]

    def load_until_killed():
        with pytest.raises(psycopg.OperationalError), connect(private_server.url()) as loader:  # noqa: PT012
            for number in count():
                store_batch(loader, batch(number))
                acknowledged.append(number)

    with connect(private_server.url()) as admin:
        admin.execute("SELECT profidb._defer_indexes(5000)")
    thread = threading.Thread(target=load_until_killed)
    thread.start()
    wait_until(lambda: len(acknowledged) >= 5)
    with connect(private_server.url()) as admin:
        processes = [
            pid for (pid,) in admin.execute("SELECT pid FROM pg_stat_activity WHERE state IS NOT NULL")
        ]
        for pid in [postmaster(private_server.cluster), *processes]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    thread.join()
    wait_until(lambda: not private_server.running())
    # After a reboot, the old process id may well belong to a living program.
    lock = private_server.cluster.data / "postmaster.pid"
    lock.write_text(f"{os.getpid()}\n" + lock.read_text().split("\n", 1)[1])

    with connect(private_server.start()) as again:
        assert set(keys(again)) >= {row[0] for number in acknowledged for row in batch(number)}
        assert len(keys(again)) % len(images) == 0
        assert half_stored(again) == []
        total = len(acknowledged) + 2
        store_batch(again, [row for number in range(total) for row in batch(number)])
        assert value(again, "SELECT profidb._finish_load()") > 0
        assert len(search(again, "0/0", k=10000)) == total * len(images) - 1


def test_a_users_table_lands_in_public(server):
    with connect(server.url()) as user, user.transaction(force_rollback=True):
        user.execute("CREATE TABLE filings ()")
        assert value(user, "SELECT to_regclass('public.filings') IS NOT NULL")
        assert value(user, "SELECT to_regclass('images') IS NULL")


@pytest.mark.parametrize("setting", ["PGHOST", "PGDATABASE", "PGSERVICE"])
def test_libpqs_settings_are_not_passed_over_in_silence(server, monkeypatch, setting):
    monkeypatch.setenv("PROFIDB_HOME", str(server.home))
    monkeypatch.setenv(setting, "/nowhere")
    with pytest.raises(profidb.ConnectionFailedError, match=f"{setting}=/nowhere, and the embedded one in"):
        profidb.connect()


def publish(channel, **versions):
    """Adds empty packages to a conda channel in a folder."""
    index = channel / "noarch" / "repodata.json"
    index.parent.mkdir(parents=True, exist_ok=True)
    listed = (
        json.loads(index.read_text()) if index.exists() else {"info": {"subdir": "noarch"}, "packages": {}}
    )
    for name, version in versions.items():
        record = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "noarch"}
        listed["packages"][f"{name}-{version}-0.tar.bz2"] = record
        with tarfile.open(index.with_name(f"{name}-{version}-0.tar.bz2"), "w:bz2") as package:
            for path, content in {"index": record, "paths": {"paths": [], "paths_version": 1}}.items():
                member = tarfile.TarInfo(f"info/{path}.json")
                member.size = len(text := json.dumps(content).encode())
                package.addfile(member, io.BytesIO(text))
    index.write_text(json.dumps(listed))


def test_a_pgvector_with_known_faults_is_refreshed(tmp_path, monkeypatch):
    channel = tmp_path / "channel"
    monkeypatch.setenv("PROFIDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PROFIDB_CHANNEL", channel.as_uri())
    publish(channel, postgresql="18.1", pgvector="0.8.0")
    publish(channel, postgresql="19.0", pgvector="0.8.1")
    old = program("postgres")
    assert programs.versions() == {"postgresql": "18.1", "pgvector": "0.8.1"}
    assert not programs.refresh()

    publish(channel, pgvector="0.8.10")
    programs.refresh_if_due()
    assert program("postgres") == old  # it has only just looked
    monkeypatch.setattr(programs, "WEEK", -1)
    with monkeypatch.context() as offline:
        offline.setenv("PROFIDB_CHANNEL", (tmp_path / "gone").as_uri())
        programs.refresh_if_due()
        assert program("postgres") == old
    programs.refresh_if_due()
    assert programs.versions() == {"postgresql": "18.1", "pgvector": "0.8.10"}
    assert old.parents[1].is_dir()  # other servers may be running from it
