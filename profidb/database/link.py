"""How bulk work reaches the database: blocking calls, over a blocking or an asynchronous connection.

A connection is borrowed for one transaction at a time, and nothing is prepared or left in the session,
so a transaction pooler may stand in between.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from psycopg import AsyncConnection, AsyncCursor, Connection, Cursor
from psycopg.rows import tuple_row

T = TypeVar("T")
Row = tuple[Any, ...]


@dataclass(frozen=True)
class Transaction:
    rows: Callable[[str, Sequence[Any]], list[Row]]
    copy: Callable[[str, Sequence[str], Iterable[Row]], None]  # a binary COPY, its column types, its rows

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        return self.rows(sql, parameters)[0][0]


class Database(ABC):
    perform: Callable[[Any], Any]

    def __call__(self, operation: Any) -> Any:
        return self.perform(operation)

    owned: bool  # False on the caller's own connection, where a transaction of ours is only a savepoint

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Transaction]: ...

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        with self.transaction() as transaction:
            return transaction.rows(sql, parameters)

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        return self.rows(sql, parameters)[0][0]


class Link(Database):
    def __init__(self, borrow: Callable[[], AbstractContextManager[Connection[Any]]], *, owned: bool) -> None:
        self.borrow = borrow
        self.owned = owned

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.borrow() as connection, Cursor(connection, row_factory=tuple_row) as cursor:
            if not connection.autocommit:
                self._rows(cursor, "SELECT", ())  # begins the caller's, so that ours is not the outermost
            with connection.transaction():
                yield Transaction(partial(self._rows, cursor), partial(self._copy, cursor))

    @staticmethod
    def _rows(cursor: Cursor[Row], sql: str, parameters: Sequence[Any]) -> list[Row]:
        cursor.execute(sql.encode(), parameters or None, prepare=False, binary=bool(parameters))
        return cursor.fetchall() if cursor.description else []

    @staticmethod
    def _copy(cursor: Cursor[Row], sql: str, types: Sequence[str], rows: Iterable[Row]) -> None:
        with cursor.copy(sql.encode()) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)


class AsyncLink(Database):
    """For work in a thread, whose statements the event loop carries out."""

    def __init__(
        self,
        borrow: Callable[[], AbstractAsyncContextManager[AsyncConnection[Any]]],
        loop: asyncio.AbstractEventLoop,
        *,
        owned: bool,
    ) -> None:
        self._borrow = borrow
        self._loop = loop
        self.owned = owned

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        block = self._begin()
        cursor = self._wait(block.__aenter__())
        try:
            yield Transaction(
                lambda *arguments: self._wait(self._rows(cursor, *arguments)),
                lambda *arguments: self._wait(self._copy(cursor, *arguments)),
            )
        except BaseException as error:
            self._wait(block.__aexit__(type(error), error, error.__traceback__))
            raise
        self._wait(block.__aexit__(None, None, None))

    def _wait(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    @asynccontextmanager
    async def _begin(self) -> AsyncIterator[AsyncCursor[Row]]:
        async with self._borrow() as connection, AsyncCursor(connection, row_factory=tuple_row) as cursor:
            if not connection.autocommit:
                await self._rows(cursor, "SELECT", ())
            async with connection.transaction():
                yield cursor

    @staticmethod
    async def _rows(cursor: AsyncCursor[Row], sql: str, parameters: Sequence[Any]) -> list[Row]:
        await cursor.execute(sql.encode(), parameters or None, prepare=False, binary=bool(parameters))
        return await cursor.fetchall() if cursor.description else []

    @staticmethod
    async def _copy(cursor: AsyncCursor[Row], sql: str, types: Sequence[str], rows: Iterable[Row]) -> None:
        async with cursor.copy(sql.encode()) as copy:
            copy.set_types(types)
            for row in rows:
                await copy.write_row(row)
