"""What the loader, the worker and reindexing have in common when they write descriptions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import orjson
import psycopg

from profidb.database.link import Database, Transaction
from profidb.description import Lessons

T = TypeVar("T")
R = TypeVar("R")

# A batch ends at whichever comes first. Beyond these, a transaction's own cost no longer shows.
BATCH_IMAGES = 256
BATCH_BYTES = 16 << 20
BATCH_SECONDS = 5.0


@dataclass(frozen=True)
class Taught:
    """The taught classes at one moment."""

    stamp: str
    lessons: Lessons


class Classes:
    """Follows the taught classes, which may change between an image's extraction and its write."""

    def __init__(self, database: Database) -> None:
        with database.transaction() as transaction:
            self.taught = self._read(transaction)

    def hold(self, transaction: Transaction) -> None:
        """Catch up, and keep the classes from changing until the transaction ends."""
        if transaction.value("SELECT profidb._hold_lessons()") != self.taught.stamp:
            self.taught = self._read(transaction)

    def current(self, description: bytes, extracted_with: Taught) -> str:
        """The description under the classes now held."""
        if extracted_with.stamp == self.taught.stamp:
            return description.decode()
        from profidb.channels.drawing.objects.classes import relabel

        return orjson.dumps(relabel(orjson.loads(description), self.taught.lessons)).decode()

    @staticmethod
    def _read(transaction: Transaction) -> Taught:
        [(stamp, lessons)] = transaction.rows("SELECT profidb._lessons_stamp(), profidb.lessons()::text", ())
        return Taught(stamp, orjson.loads(lessons))


@dataclass(frozen=True)
class Refusal:
    reason: str


def write_apart(
    rows: Sequence[T], write: Callable[[Sequence[T]], Sequence[R]]
) -> Iterator[tuple[T, R | Refusal]]:
    """Each row with its result from `write`, an atomic call. A row that the database refuses fails alone."""
    if not rows:
        return
    try:
        results = write(rows)
    except psycopg.Error as error:
        if not _is_about_a_row(error):
            raise
        if len(rows) == 1:
            yield rows[0], Refusal(_reason(error))
        else:
            yield from write_apart(rows[: len(rows) // 2], write)
            yield from write_apart(rows[len(rows) // 2 :], write)
    else:
        yield from zip(rows, results, strict=True)


def _is_about_a_row(error: psycopg.Error) -> bool:
    """Bad data, a constraint, a size limit, a trigger's RAISE, or a row-level security policy."""
    if isinstance(error, psycopg.errors.InsufficientPrivilege):  # as is a missing grant, which stops all
        return error.diag.source_function in ("ExecWithCheckOptions", "exec_stmt_raise")
    return (error.sqlstate or "").startswith(("22", "23", "54", "P0001"))


def _reason(error: psycopg.Error) -> str:
    detail = f" ({error.diag.message_detail[:200]})" if error.diag.message_detail else ""
    return f"the database refused it: {error.diag.message_primary}{detail}"


def finish_load(database: Database, *, abandoned_only: bool = False) -> None:
    """Build the indexes that were deferred, and refresh statistics. Cheap when neither is needed."""
    with database.transaction() as transaction:
        without_timeout(transaction)
        transaction.value("SELECT profidb._finish_load(%s)", [abandoned_only])


def without_timeout(transaction: Transaction) -> None:
    """For a statement whose work grows with the collection. The setting ends with our own transaction."""
    transaction.rows("SET LOCAL statement_timeout = 0", ())
