"""Drive an operation's steps: once blocking, and once more, line for line, with asyncio."""

import asyncio
import json
import operator
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg import AsyncConnection, AsyncCursor, Connection, Cursor
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from profidb.database.connections import AsyncConnections, Connections
from profidb.database.failures import translated
from profidb.database.link import AsyncLink, Link
from profidb.database.steps import Bulk, Compute, Operation, Query, Row, Step, Transaction

T = TypeVar("T")

# In the caller's transaction every statement runs under a savepoint, so that an unknown key or a
# duplicate can be caught like any other exception and the caller's own work goes on.
_SAVE = Query("SAVEPOINT profidb", ())
_RELEASE = Query("RELEASE SAVEPOINT profidb", ())
_UNDO = Query("ROLLBACK TO SAVEPOINT profidb", ())


class _JsonLoader(Loader):
    """Stands in for whichever loader the caller's connection has."""

    def load(self, data: Buffer) -> Any:
        return json.loads(bytes(data))


def _in_callers_transaction(connection: psycopg.BaseConnection[Any]) -> bool:
    status = connection.pgconn.transaction_status
    return status != TransactionStatus.INERROR and (
        not connection.autocommit or status == TransactionStatus.INTRANS
    )


class Runner:
    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self.compute: Callable[[Callable[[], Any]], Any] = operator.call

    def run(self, operation: Operation[T], held: Connection[Any] | None = None) -> T:
        try:
            step = next(operation)
            while True:
                try:
                    with translated():
                        result = self._perform(step, held)
                except Exception as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(result)
        except StopIteration as end:
            return end.value

    def link(self) -> Link:
        return Link(self.connections.borrow, owned=self.connections.owned)

    def _perform(self, step: Step, held: Connection[Any] | None) -> Any:
        match step:
            case Compute():
                return self.compute(step.function)
            case Bulk():
                return step.function(self.link())
            case Query() if held:
                return self._fetch(self._send(held, step))
            case Query():
                with self.connections.borrow() as connection:
                    return self._query(connection, step)
            case Transaction() if held:
                return self.run(step.operation, held)
            case Transaction():
                with self.connections.borrow() as connection:
                    if not connection.autocommit:
                        self._send(connection, Query("SELECT", ()))  # begins it, so that ours is a savepoint
                    with connection.transaction():
                        return self.run(step.operation, connection)

    def _query(self, connection: Connection[Any], query: Query) -> list[Row]:
        if not _in_callers_transaction(connection):
            return self._fetch(self._send(connection, query))
        with self._undone_on_error(connection), connection.pipeline():
            self._send(connection, _SAVE)
            cursor = self._send(connection, query)
            self._send(connection, _RELEASE)
        return self._fetch(cursor)

    @contextmanager
    def _undone_on_error(self, connection: Connection[Any]) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(psycopg.Error):  # the connection may be what failed
                self._send(connection, _UNDO)
                self._send(connection, _RELEASE)
            raise

    @staticmethod
    def _send(connection: Connection[Any], query: Query) -> Cursor[Row]:
        cursor = Cursor(connection, row_factory=tuple_row)
        cursor.adapters.register_loader("jsonb", _JsonLoader)
        return cursor.execute(query.sql.encode(), query.parameters or None, prepare=False)

    @staticmethod
    def _fetch(cursor: Cursor[Row]) -> list[Row]:
        return cursor.fetchall() if cursor.rownumber is not None else []


class AsyncRunner:
    def __init__(self, connections: AsyncConnections) -> None:
        self.connections = connections

    async def run(self, operation: Operation[T], held: AsyncConnection[Any] | None = None) -> T:
        try:
            step = next(operation)
            while True:
                try:
                    with translated():
                        result = await self._perform(step, held)
                except Exception as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(result)
        except StopIteration as end:
            return end.value

    def link(self) -> AsyncLink:
        return AsyncLink(self.connections.borrow, asyncio.get_running_loop(), owned=self.connections.owned)

    async def _perform(self, step: Step, held: AsyncConnection[Any] | None) -> Any:
        match step:
            case Compute():
                return await asyncio.to_thread(step.function)
            case Bulk():
                return await self.link().run(step.function)
            case Query() if held:
                return await self._fetch(await self._send(held, step))
            case Query():
                async with self.connections.borrow() as connection:
                    return await self._query(connection, step)
            case Transaction() if held:
                return await self.run(step.operation, held)
            case Transaction():
                async with self.connections.borrow() as connection:
                    if not connection.autocommit:
                        await self._send(connection, Query("SELECT", ()))
                    async with connection.transaction():
                        return await self.run(step.operation, connection)

    async def _query(self, connection: AsyncConnection[Any], query: Query) -> list[Row]:
        if not _in_callers_transaction(connection):
            return await self._fetch(await self._send(connection, query))
        async with self._undone_on_error(connection), connection.pipeline():
            await self._send(connection, _SAVE)
            cursor = await self._send(connection, query)
            await self._send(connection, _RELEASE)
        return await self._fetch(cursor)

    @asynccontextmanager
    async def _undone_on_error(self, connection: AsyncConnection[Any]) -> AsyncIterator[None]:
        try:
            yield
        except BaseException:
            with suppress(psycopg.Error):
                await self._send(connection, _UNDO)
                await self._send(connection, _RELEASE)
            raise

    @staticmethod
    async def _send(connection: AsyncConnection[Any], query: Query) -> AsyncCursor[Row]:
        cursor = AsyncCursor(connection, row_factory=tuple_row)
        cursor.adapters.register_loader("jsonb", _JsonLoader)
        return await cursor.execute(query.sql.encode(), query.parameters or None, prepare=False)

    @staticmethod
    async def _fetch(cursor: AsyncCursor[Row]) -> list[Row]:
        return await cursor.fetchall() if cursor.rownumber is not None else []
