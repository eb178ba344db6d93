"""Values kept in a temporary file, so that a manifest of any length takes little memory."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter


class Spool[T]:
    """It can be iterated more than once, in the order in which values were added."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)  # no name: it is gone even after a kill
        weakref.finalize(self, self._file.close)
        self._file.execute("CREATE TABLE spool (label, value)")
        self._file.executemany("INSERT INTO spool VALUES (0, ?)", ((pickle.dumps(one),) for one in values))

    def add(self, label: str | int, value: T) -> None:
        stored = label.encode(errors="surrogatepass") if isinstance(label, str) else label
        self._file.execute("INSERT INTO spool VALUES (?, ?)", (stored, pickle.dumps(value)))

    def __iter__(self) -> Iterator[T]:
        for (value,) in self._file.execute("SELECT value FROM spool ORDER BY rowid"):
            yield pickle.loads(value)

    def groups(self, *, by_label: bool = False) -> Iterator[list[T]]:
        """The values that share each label, in the order in which labels first came, or `by_label`."""
        order = "label" if by_label else "min(rowid) OVER (PARTITION BY label)"
        found = self._file.execute(f"SELECT label, value FROM spool ORDER BY {order}, rowid")
        for _, group in groupby(found, itemgetter(0)):
            yield [pickle.loads(value) for _, value in group]
