"""A database that belongs to nobody."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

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
            yield server.start()
        finally:
            server.stop()
