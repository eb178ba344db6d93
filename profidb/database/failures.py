"""From psycopg's errors to profidb's."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from profidb import errors
from profidb.database.revision import REVISION_TABLE

# By SQLSTATE, or by its class. Those that start with PD are raised by profidb's own functions.
_KINDS: dict[str, type[errors.ProfidbError]] = {
    "PD001": errors.UnknownKeyError,
    "PD002": errors.VersionMismatchError,
    "PD004": errors.ImageError,
    "PD005": errors.DuplicateKeyError,
    "22": errors.InvalidArgumentError,
    "42501": errors.PermissionDeniedError,
    "25006": errors.PermissionDeniedError,  # a read-only transaction, as on a replica
    "08": errors.ConnectionFailedError,
    "57P01": errors.ConnectionFailedError,  # the server shut down, crashed or is starting
    "57P02": errors.ConnectionFailedError,
    "57P03": errors.ConnectionFailedError,
}


def translate(error: psycopg.Error) -> errors.ProfidbError:
    state = error.sqlstate or ""
    message = error.diag.message_primary or " ".join(str(error).split())
    if (state == "42P01" and f"profidb.{REVISION_TABLE}" in message) or state == "3F000":
        return errors.NotMigratedError("this database has no profidb schema: run `profidb migrate`")
    if not state and isinstance(error, psycopg.OperationalError):
        return errors.ConnectionFailedError(f"no connection to the database: {message}")
    if not state and isinstance(error, psycopg.DataError):
        return errors.InvalidArgumentError(message)
    kind = _KINDS.get(state) or _KINDS.get(state[:2], errors.DatabaseError)
    extras = (error.diag.message_detail, error.diag.message_hint)
    return kind("\n".join(filter(None, (message, *extras))))


def cause_of(error: BaseException) -> psycopg.Error | None:
    """PostgreSQL's own error behind one of ours."""
    return error.__cause__ if isinstance(error.__cause__, psycopg.Error) else None


def is_transient(error: BaseException) -> bool:
    """Whether it may pass by itself: a lost connection, a deadlock, a timeout, a full disk."""
    return isinstance(error.__cause__, psycopg.OperationalError)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise translate(error) from error
