"""The files of one load. They are listed on disk, so that memory does not grow with their number."""

from collections.abc import Iterable

from profidb.files import Entry, Item
from profidb.files.spool import Spool


class FileList(Spool[Entry]):
    def __init__(self, entries: Iterable[Entry]) -> None:
        super().__init__(entries)
        self._file.execute("CREATE TABLE keys (key PRIMARY KEY, path, digest) WITHOUT ROWID")

    def __len__(self) -> int:
        return self._file.execute("SELECT count(*) FROM spool").fetchone()[0]

    def clash(self, item: Item, digest: bytes) -> str | None:
        """Note the item's key, and return the path of an earlier file with that key and other bytes."""
        self._file.execute("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", (item.key, item.path, digest))
        found = self._file.execute(
            "SELECT path FROM keys WHERE key = ? AND digest <> ?", (item.key, digest)
        ).fetchone()
        return found[0] if found else None

    def close(self) -> None:
        self._file.close()
