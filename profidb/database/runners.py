"""Drive an operation's steps: once blocking, and once more, line for line, with asyncio.

A connection is borrowed for one statement or transaction at a time, and nothing is prepared or left in the
session, so a transaction pooler may stand in between.
"""

import asyncio
import json
import operator
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

import psycopg
from psycopg import AsyncConnection, AsyncCursor, Connection, Cursor
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from profidb.database.connections import AsyncConnections, Connections
from profidb.database.failures import translated
from profidb.database.steps import Bulk, Compute, Copy, Operation, Query, Row, Run, Step, Transaction


class _Block(NamedTuple):
    """The statements that make others take effect whole or not at all."""

    begin: str
    end: str
    undo: tuple[str, ...]


# The level is set, whatever the database's default, since our functions wait for a lock and must then see
# what its holder wrote.
_OWN_TRANSACTION = _Block("BEGIN ISOLATION LEVEL READ COMMITTED", "COMMIT", ("ROLLBACK",))
# In the caller's transaction, so that an unknown key or a duplicate can be caught like any other exception
# and the caller's own work goes on.
_SAVEPOINT = _Block(
    "SAVEPOINT profidb",
    "RELEASE SAVEPOINT profidb",
    ("ROLLBACK TO SAVEPOINT profidb", "RELEASE SAVEPOINT profidb"),
)


def _block_for(connection: psycopg.BaseConnection[Any]) -> _Block:
    status = connection.pgconn.transaction_status
    if status == TransactionStatus.INERROR:  # undoing now could go back to a savepoint that is not this one
        raise psycopg.errors.InFailedSqlTransaction("current transaction is aborted: roll it back first")
    return _OWN_TRANSACTION if connection.autocommit and status == TransactionStatus.IDLE else _SAVEPOINT


class _JsonLoader(Loader):
    """The caller's connection may be set to load JSON in another way, so our cursors bring their own."""

    def load(self, data: Buffer) -> Any:
        return json.loads(bytes(data))


@contextmanager
def _collecting_notices(connection: psycopg.BaseConnection[Any], step: Step) -> Iterator[None]:
    if not isinstance(step, Query) or (notices := step.notices) is None:
        yield
        return

    def collect(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized in ("NOTICE", "WARNING"):
            notices.append(notice.message_primary or "")

    connection.add_notice_handler(collect)
    try:
        yield
    finally:
        connection.remove_notice_handler(collect)


@contextmanager
def _first_error() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Gives a context that holds errors back, and raises the first of them at its own end.

    A statement may fail before the rest of its pipeline is sent. If that error passed through the
    pipeline's exit, psycopg would print a warning about the statements that it aborted.
    """
    errors: list[psycopg.Error] = []

    @contextmanager
    def held_back() -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            errors.append(error)

    with held_back():
        yield held_back
    if errors:
        raise errors[0]


class Runner:
    """Runs operations and waits for them. Bulk work is given the runner itself as its `Run`."""

    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self.owned = connections.owned
        self.compute: Callable[[Callable[[], Any]], Any] = operator.call

    def run[T](self, operation: Operation[T], held: Connection[Any] | None = None) -> T:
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

    def __call__[T](self, operation: Operation[T]) -> T:
        return self.run(operation)

    def _perform(self, step: Step, held: Connection[Any] | None) -> Any:
        match step:
            case Compute():
                return self.compute(step.function)
            case Bulk():
                return step.function(self)
            case Query() if held:
                with _collecting_notices(held, step):
                    return self._fetch(self._send(held, step.sql, step.parameters))
            case Copy() if held:
                with Cursor(held).copy(step.sql.encode()) as copy:
                    copy.set_types(step.types)
                    for row in step.rows:
                        copy.write_row(row)
            case Transaction() if held:
                return self.run(step.operation, held)
            case Query():
                with self.connections.borrow() as connection, _collecting_notices(connection, step):
                    # The pipeline sends all three statements in one round trip.
                    with (
                        self._undone_on_error(connection) as block,
                        _first_error() as held_back,
                        connection.pipeline(),
                        held_back(),
                    ):
                        self._send(connection, block.begin)
                        cursor = self._send(connection, step.sql, step.parameters)
                        self._send(connection, block.end)
                    return self._fetch(cursor)
            case Copy() | Transaction():
                with self.connections.borrow() as connection, self._undone_on_error(connection) as block:
                    self._send(connection, block.begin)
                    result = self._perform(step, connection)
                    self._send(connection, block.end)
                    return result

    @contextmanager
    def _undone_on_error(self, connection: Connection[Any]) -> Iterator[_Block]:
        block = _block_for(connection)
        try:
            yield block
        except BaseException:
            with suppress(psycopg.Error):  # the connection may be what failed
                for statement in block.undo:
                    self._send(connection, statement)
            raise

    @staticmethod
    def _send(connection: Connection[Any], sql: str, parameters: Any = None) -> Cursor[Row]:
        cursor = Cursor(connection, row_factory=tuple_row)
        cursor.adapters.register_loader("jsonb", _JsonLoader)
        return cursor.execute(sql.encode(), parameters or None, prepare=False)

    @staticmethod
    def _fetch(cursor: Cursor[Row]) -> list[Row]:
        return cursor.fetchall() if cursor.rownumber is not None else []


class AsyncRunner:
    def __init__(self, connections: AsyncConnections) -> None:
        self.connections = connections

    async def run[T](self, operation: Operation[T], held: AsyncConnection[Any] | None = None) -> T:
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

    async def _perform(self, step: Step, held: AsyncConnection[Any] | None) -> Any:
        match step:
            case Compute():
                return await asyncio.to_thread(step.function)
            case Bulk():
                return await _FromThread(self).start(step.function)
            case Query() if held:
                with _collecting_notices(held, step):
                    return await self._fetch(await self._send(held, step.sql, step.parameters))
            case Copy() if held:
                async with AsyncCursor(held).copy(step.sql.encode()) as copy:
                    copy.set_types(step.types)
                    for row in step.rows:
                        await copy.write_row(row)
            case Transaction() if held:
                return await self.run(step.operation, held)
            case Query():
                async with self.connections.borrow() as connection:
                    with _collecting_notices(connection, step):
                        async with self._undone_on_error(connection) as block:
                            with _first_error() as held_back:
                                async with connection.pipeline():
                                    with held_back():
                                        await self._send(connection, block.begin)
                                        cursor = await self._send(connection, step.sql, step.parameters)
                                        await self._send(connection, block.end)
                    return await self._fetch(cursor)
            case Copy() | Transaction():
                async with (
                    self.connections.borrow() as connection,
                    self._undone_on_error(connection) as block,
                ):
                    await self._send(connection, block.begin)
                    result = await self._perform(step, connection)
                    await self._send(connection, block.end)
                    return result

    @asynccontextmanager
    async def _undone_on_error(self, connection: AsyncConnection[Any]) -> AsyncIterator[_Block]:
        block = _block_for(connection)
        try:
            yield block
        except BaseException:
            with suppress(psycopg.Error):
                for statement in block.undo:
                    await self._send(connection, statement)
            raise

    @staticmethod
    async def _send(connection: AsyncConnection[Any], sql: str, parameters: Any = None) -> AsyncCursor[Row]:
        cursor = AsyncCursor(connection, row_factory=tuple_row)
        cursor.adapters.register_loader("jsonb", _JsonLoader)
        return await cursor.execute(sql.encode(), parameters or None, prepare=False)

    @staticmethod
    async def _fetch(cursor: AsyncCursor[Row]) -> list[Row]:
        return await cursor.fetchall() if cursor.rownumber is not None else []


class _FromThread:
    """The `Run` for bulk work under asyncio: the work is in a thread, its operations on the event loop."""

    def __init__(self, runner: AsyncRunner) -> None:
        self.owned = runner.connections.owned
        self._runner = runner
        self._loop = asyncio.get_running_loop()
        self._cancelled = False

    async def start[T](self, work: Callable[[Run], T]) -> T:
        """Do the work. If cancelled, stop it before its next operation and wait for that."""
        thread = self._loop.run_in_executor(None, work, self)
        try:
            return await asyncio.shield(thread)
        except asyncio.CancelledError:
            self._cancelled = True
            await asyncio.gather(thread, return_exceptions=True)
            raise

    def __call__[T](self, operation: Operation[T]) -> T:
        if self._cancelled:
            raise asyncio.CancelledError
        return asyncio.run_coroutine_threadsafe(self._runner.run(operation), self._loop).result()
