"""The steps that operations are made of.

An operation is a generator. It does no I/O itself: it yields steps, and a runner, blocking or
asynchronous, sends back each one's result or throws in its error. So the logic exists once.

    def count(session: Session) -> Operation[int]:
        return (yield from value("SELECT count(*) FROM profidb.images"))
"""

import json
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import orjson

from profidb.errors import InvalidArgumentError

Row = tuple[Any, ...]
Parameters = Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Query:
    """One statement, which takes effect whole or not at all. In a transaction it may be a whole script."""

    sql: str
    parameters: Parameters
    notices: list[str] | None = None  # if given, the server's notices and warnings are appended to it


@dataclass(frozen=True, slots=True)
class Copy:
    """A `COPY ... FROM STDIN (FORMAT binary)`."""

    sql: str
    types: Sequence[str]  # of the columns
    rows: Iterable[Row]


@dataclass(frozen=True, slots=True)
class Compute:
    """Work that blocks, such as extraction or reading a file. It holds no connection."""

    function: Callable[[], Any]


@dataclass(frozen=True, slots=True)
class Transaction:
    """An operation whose statements take effect together."""

    operation: Operation[Any]


class Run(Protocol):
    """Runs an operation and waits for its result. Any thread may call it."""

    @property
    def owned(self) -> bool:
        """False on the caller's own connection, where a transaction of ours may be only a savepoint."""

    def __call__[T](self, operation: Operation[T]) -> T: ...


@dataclass(frozen=True, slots=True)
class Bulk:
    """Long blocking work, such as a load, which runs operations of its own through the `Run` it is given."""

    function: Callable[[Run], Any]


type Step = Query | Copy | Compute | Transaction | Bulk
type Operation[T] = Generator[Step, Any, T]


def rows(sql: str, parameters: Parameters = ()) -> Operation[list[Row]]:
    return (yield Query(sql, parameters))


def value(sql: str, parameters: Parameters = ()) -> Operation[Any]:
    """The first column of the first row, or None."""
    found = yield Query(sql, parameters)
    return found[0][0] if found else None


def noticed(sql: str, parameters: Parameters = ()) -> Operation[tuple[list[Row], list[str]]]:
    """The rows, and the message of each notice or warning that the statement raised."""
    notices: list[str] = []
    return (yield Query(sql, parameters, notices)), notices


def copy(sql: str, types: Sequence[str], rows: Iterable[Row]) -> Operation[None]:
    yield Copy(sql, types, rows)


def compute[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Operation[T]:
    return (yield Compute(partial(function, *args, **kwargs)))


def transaction[T](operation: Operation[T]) -> Operation[T]:
    return (yield Transaction(operation))


def json_text(document: Any) -> str | None:
    """A parameter for `%s::jsonb`. None stays NULL."""
    if document is None:
        return None
    try:
        text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    except TypeError as error:
        raise InvalidArgumentError(f"cannot be stored as JSON: {error}") from None
    if "null" in text and not _is_finite(document):  # orjson writes NaN as null, which means "missing"
        raise InvalidArgumentError("NaN and Infinity cannot be written as JSON")
    return text


def _is_finite(document: Any) -> bool:
    try:
        json.dumps(document, allow_nan=False, default=lambda o: o.tolist() if hasattr(o, "tolist") else None)
    except ValueError:
        return False
    return True
