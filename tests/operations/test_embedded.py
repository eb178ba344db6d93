import os
import signal
import stat
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count

import psycopg
import pytest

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
