"""What the loader, the worker and reindexing have in common when they write descriptions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import orjson
import psycopg
from psycopg.errors import DeadlockDetected, SerializationFailure

from profidb.database.failures import cause_of
from profidb.database.steps import Operation, Parameters, Row, Run, rows, transaction, value
from profidb.description import Lessons
from profidb.errors import DatabaseError, ProfidbError

# A batch ends at whichever comes first. Larger batches are no faster.
BATCH_IMAGES = 256
BATCH_BYTES = 16 << 20
BATCH_SECONDS = 5.0

ATTEMPTS = 5  # at a transaction that PostgreSQL keeps rolling back in favour of others


@dataclass(frozen=True)
class Taught:
    """The taught classes at one moment."""

    stamp: str
    lessons: Lessons


class Classes:
    """Follows the taught classes, which may change between an image's extraction and its write."""

    def __init__(self, run: Run) -> None:
        self.taught = run(self._read())

    def hold(self) -> Operation[None]:
        """Catch up, and keep the classes from changing until the transaction ends."""
        if (yield from value("SELECT profidb._hold_lessons()")) != self.taught.stamp:
            self.taught = yield from self._read()

    def current(self, description: bytes, extracted_with: Taught) -> str:
        """The description under the classes now held."""
        if extracted_with.stamp == self.taught.stamp or "objects" not in (
            parsed := orjson.loads(description)
        ):
            return description.decode()
        from profidb.channels.drawing.objects.classes import relabel

        return orjson.dumps(relabel(parsed, self.taught.lessons)).decode()

    @staticmethod
    def _read() -> Operation[Taught]:
        [(stamp, lessons)] = yield from rows("SELECT profidb._lessons_stamp(), profidb.lessons()")
        return Taught(stamp, lessons)


@dataclass(frozen=True)
class Refusal:
    """Why the database would not take a row."""

    reason: str


def write_batch[T, R](
    run: Run, batch: Sequence[T], write: Callable[[Sequence[T]], Operation[Sequence[R]]]
) -> Iterator[tuple[T, R | Refusal]]:
    """Each row with its result from `write`, which runs as one transaction.

    A batch that the database refuses is halved until the row at fault fails alone.
    """
    if not batch:
        return
    try:
        results = run(retried(lambda: transaction(write(batch))))
    except ProfidbError as error:
        cause = cause_of(error)
        if cause is None or not _is_about_a_row(cause):
            raise
        if len(batch) == 1:
            yield batch[0], Refusal(_reason(cause))
        else:
            yield from write_batch(run, batch[: len(batch) // 2], write)
            yield from write_batch(run, batch[len(batch) // 2 :], write)
    else:
        yield from zip(batch, results, strict=True)


def retried[T](attempt: Callable[[], Operation[T]]) -> Operation[T]:
    """Start again when PostgreSQL rolls back to end a deadlock or a serialization failure."""
    for _ in range(ATTEMPTS - 1):
        try:
            return (yield from attempt())
        except DatabaseError as error:
            if not isinstance(cause_of(error), DeadlockDetected | SerializationFailure):
                raise
    return (yield from attempt())


def _is_about_a_row(error: psycopg.Error) -> bool:
    """Bad data, a constraint, a size limit, a trigger's RAISE, or a row-level security policy."""
    # A missing grant, which fails every row, has the same code as a policy's refusal. The origin differs.
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return error.diag.source_function in ("ExecWithCheckOptions", "exec_stmt_raise")
    return (error.sqlstate or "").startswith(("22", "23", "54", "P0001"))


def _reason(error: psycopg.Error) -> str:
    detail = f" ({error.diag.message_detail[:200]})" if error.diag.message_detail else ""
    return f"the database refused it: {error.diag.message_primary}{detail}"


def storable(reason: str) -> str:
    """A decoder's message may quote the file, and text in PostgreSQL holds neither NUL nor surrogates."""
    return reason.encode(errors="backslashreplace").decode().replace("\0", r"\x00")


def without_timeout(sql: str, parameters: Parameters = ()) -> Operation[list[Row]]:
    """A statement whose work grows with the collection."""

    def steps() -> Operation[list[Row]]:
        before = yield from value("SHOW statement_timeout")
        yield from rows("SET LOCAL statement_timeout = 0")
        found = yield from rows(sql, parameters)
        # In the caller's transaction, the setting would outlast this call.
        yield from rows("SELECT set_config('statement_timeout', %s, true)", [before])
        return found

    return transaction(steps())


def finish_load(*, abandoned_only: bool = False) -> Operation[None]:
    """Build the indexes that were deferred, and refresh statistics. Cheap when neither is needed."""
    yield from without_timeout("SELECT profidb._finish_load(%s)", [abandoned_only])
