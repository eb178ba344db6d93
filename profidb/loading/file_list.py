"""The files of one load. They are listed on disk, so that memory does not grow with their number."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator

from profidb.files import Entry, Item


class FileList:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._scratch = sqlite3.connect("")  # a private temporary file, gone even after a kill
        self._scratch.execute("CREATE TABLE entries (entry)")
        self._scratch.execute("CREATE TABLE keys (key PRIMARY KEY, path, digest) WITHOUT ROWID")
        rows = ((pickle.dumps(entry),) for entry in entries)
        self._length = self._scratch.executemany("INSERT INTO entries VALUES (?)", rows).rowcount

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Entry]:
        for (entry,) in self._scratch.execute("SELECT entry FROM entries ORDER BY rowid"):
            yield pickle.loads(entry)

    def clash(self, item: Item, digest: bytes) -> str | None:
        """Note the item's key, and return the path of an earlier file with that key and other bytes."""
        self._scratch.execute("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", (item.key, item.path, digest))
        found = self._scratch.execute(
            "SELECT path FROM keys WHERE key = ? AND digest <> ?", (item.key, digest)
        ).fetchone()
        return found[0] if found else None

    def close(self) -> None:
        self._scratch.close()
