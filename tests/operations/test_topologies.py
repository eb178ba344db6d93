"""Searching on a streaming replica, and working through PgBouncer in transaction mode."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import profidb
from profidb.database.cluster import PORT, SOCKET, SUPERUSER, hand_over, server_account
from profidb.errors import PermissionDeniedError
from tests import marks
from tests.operations.support import connect, keys, load, run, search, store, value, wait_until
from tests.servers import scratch_server, url_with


@pytest.fixture(scope="module")
def primary():
    """A server that also admits its own account, under which the replica and the pooler run."""
    with (
        scratch_server() as server,
        connect(server.start()) as admin,
        tempfile.TemporaryDirectory() as sockets,
    ):
        load(admin)
        hand_over(Path(sockets))
        (server.cluster.data / "pg_hba.conf").write_text("local all,replication all trust\n")
        admin.execute(f"ALTER SYSTEM SET unix_socket_directories = '..', '{sockets}'")
        server.stop()
        yield url_with(server.start(), host=sockets)


@pytest.fixture
def replica(primary):
    with scratch_server() as server:
        data = server.cluster.data
        run(
            "pg_basebackup",
            f"--dbname={primary}",
            f"--pgdata={data}",
            "--write-recovery-conf",
            "-cfast",
            "--no-sync",
        )
        with (data / "postgresql.auto.conf").open("a") as settings:
            settings.write("unix_socket_directories = '..'\nfsync = off\n")
        for path in (server.cluster.folder, *server.cluster.folder.rglob("*")):
            hand_over(path)
        server.cluster.start()
        yield server.url()


@pytest.fixture
def pooler(primary):
    pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not pgbouncer:
        pytest.skip("pgbouncer is not installed")
    with tempfile.TemporaryDirectory() as folder, connect(primary) as admin:
        hand_over(Path(folder))
        configuration = Path(folder, "pgbouncer.ini")
        configuration.write_text(
            f"[databases]\nprofidb = host={admin.info.host} port={PORT} user={SUPERUSER}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {PORT}\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        hand_over(configuration)
        with subprocess.Popen([pgbouncer, "--quiet", configuration], **server_account()) as process:
            try:
                wait_until(Path(folder, SOCKET).exists)
                yield url_with(primary, host=folder)
            finally:
                process.kill()


def test_search_on_a_replica(primary, replica):
    with connect(primary) as writer, connect(replica) as reader:
        assert value(reader, "SELECT pg_is_in_recovery()")
        store(writer, "streamed", 0)
        wait_until(lambda: "streamed" in keys(reader))
        assert search(reader) == search(writer)
    with profidb.connect(replica) as db:
        assert [match.key for match in db.search(marks.png(0), k=2)] == ["m0", "streamed"]
        assert [match.key for match in db.search(marks.png(3), k=1, filter={"tenant": "b"})] == ["m3"]
        assert db.status()
        with pytest.raises(PermissionDeniedError):
            db.remove("m0")


def test_add_and_search_through_pgbouncer(primary, pooler, tmp_path):
    changed_settings = (
        "SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> 'application_name'"
    )
    with profidb.connect(pooler) as db, profidb.connect(primary) as direct:
        assert db.add_many(marks.write_marks(tmp_path, [20, 21]), workers=1).added == 2
        db.add(marks.png(22), key="single")
        expected = direct.search(key="m1")
        # More clients than server connections, and more repeats than psycopg waits before it prepares.
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(lambda _: db.search(key="m1"), range(24))) == [expected] * 24
    with connect(pooler) as later:
        assert [value(later, changed_settings) for _ in range(2)] == [0, 0]
