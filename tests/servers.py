"""Servers for tests, and their URLs."""

import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict

from profidb.database.embedded import Server


def is_external():
    return bool(os.environ.get("PROFIDB_TEST_IMAGE") or os.environ.get("PROFIDB_TEST_URL"))


def postmaster(cluster):
    return int((cluster.data / "postmaster.pid").read_bytes().split()[0])


@contextmanager
def scratch_server(name="home"):
    """An embedded server, not yet created, in memory if there is room: flushing it takes seconds."""
    roomy = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 4 << 30
    with TemporaryDirectory(dir="/dev/shm" if roomy else None, ignore_cleanup_errors=True) as folder:
        server = Server(Path(folder, name))
        try:
            yield server
        finally:
            if server.cluster.listening():
                os.kill(postmaster(server.cluster), signal.SIGQUIT)  # no checkpoint, which nobody needs


def url_with(url, **changes):
    """The same URL with another dbname, user, host or port."""
    options = conninfo_to_dict(url) | changes
    return f"postgresql:///{quote(options.pop('dbname'))}?{urlencode(options, quote_via=quote, safe='/')}"


@contextmanager
def container_url(image):
    from testcontainers.postgres import PostgresContainer

    with PostgresContainer(image, driver=None) as container:
        yield container.get_connection_url()
