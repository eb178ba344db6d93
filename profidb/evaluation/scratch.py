"""A database that belongs to nobody."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from profidb.database.embedded import Server


@contextmanager
def scratch_database() -> Iterator[str]:
    """The URL of an empty database, on a server of its own that is deleted afterwards.

    Not a second database on the user's embedded server: starting that would create it, and from then on
    `connect()` without a URL would no longer fail.
    """
    with tempfile.TemporaryDirectory(prefix="profidb-scratch-") as home:
        server = Server(home)
        try:
            url = server.start()
            with psycopg.connect(url, autocommit=True) as admin:
                admin.execute("ALTER SYSTEM SET fsync = off")  # nothing here needs to survive a crash
                admin.execute("SELECT pg_reload_conf()")
            yield url
        finally:
            server.stop()
