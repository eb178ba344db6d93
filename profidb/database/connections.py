"""Where a client's connections come from: a URL, the caller's pool, or the caller's own connection.

Each source lends out a connection through `borrow()`. With a URL or a pool it is ours for the while, in
autocommit mode, so a statement is one round trip. The caller's own connection is lent as it is.
"""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg import AsyncConnection, Connection
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from profidb.errors import InvalidArgumentError

if TYPE_CHECKING:
    from psycopg_pool import AsyncConnectionPool, ConnectionPool

# Connections that a client made from a URL opens at most. Pass a pool for another number.
MAX_CONNECTIONS = 8


def database_name(conninfo: str, **overrides: Any) -> str:
    """user@host:port/database, which never holds a password."""
    parts = _parse(conninfo, **overrides)
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    host = parts.get("host") or parts.get("service") or ""
    return f"{user}{host}{port}/{parts.get('dbname', '')}"


def _parse(conninfo: str, **overrides: Any) -> dict[str, Any]:
    # libpq's messages quote what it could not read, which may be part of a password.
    advice = "write postgresql://user:password@host:port/database, percent-encoding any @, / or % in them"
    try:
        parts = conninfo_to_dict(conninfo) | overrides
    except psycopg.ProgrammingError:
        raise InvalidArgumentError(f"the database URL cannot be read: {advice}") from None
    hosts = str(parts.get("host", "")).split(",")
    ports = str(parts.get("port", "")).split(",")
    if any("@" in host[1:] and host[0] != "/" for host in hosts) or not all(p.isdigit() for p in ports if p):
        raise InvalidArgumentError(f"the database URL has no usable host and port: {advice}")
    return parts


def _options(url: str) -> dict[str, Any]:
    options = {
        "autocommit": True,
        "prepare_threshold": None,  # a transaction pooler may hand each statement to another session
        "client_encoding": "utf8",
        "fallback_application_name": "profidb",
    }
    if "connect_timeout" not in _parse(url) and "PGCONNECT_TIMEOUT" not in os.environ:
        return options | {"connect_timeout": 15}
    return options


def _is_idle(connection: psycopg.BaseConnection[Any]) -> bool:
    return connection.pgconn.transaction_status == TransactionStatus.IDLE


def _is_alive(connection: psycopg.BaseConnection[Any]) -> bool:
    """Whether the server hung up while the connection lay idle, found without a round trip."""
    try:
        connection.pgconn.consume_input()  # the error that the server sent before hanging up, if any
        connection.pgconn.consume_input()  # the end of the stream
    except psycopg.OperationalError:
        return False
    return True


class _Opened[C: psycopg.BaseConnection[Any]]:
    """The connections that a client made from a URL has opened and is not using.

    psycopg_pool 3.3 was tried here. It connects in the background, so a stopped server or a wrong password
    shows only when its timeout is over, as "couldn't get a connection" without the cause.
    """

    owned = True

    def __init__(self, url: str, name: str) -> None:
        self.url = url
        self.name = name
        self._closed = False
        self._reset()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._idle: list[C] = []
        self._lock = threading.Lock()

    def _check(self) -> None:
        if self._closed:
            raise psycopg.OperationalError("the client is closed")
        if self._process != os.getpid():  # forked, as web servers do: the sockets are the parent's
            self._reset()

    def _take(self) -> C | None:
        with self._lock:
            while self._idle:
                if _is_alive(connection := self._idle.pop()):
                    return connection
                connection.pgconn.finish()
        return None

    def _put_back(self, connection: C) -> None:
        with self._lock:
            if _is_idle(connection) and not self._closed:
                self._idle.append(connection)
            else:
                connection.pgconn.finish()

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle and self._process == os.getpid():
                self._idle.pop().pgconn.finish()


class FromUrl(_Opened[Connection[Any]]):
    def _reset(self) -> None:
        super()._reset()
        self._slots = threading.BoundedSemaphore(MAX_CONNECTIONS)

    @contextmanager
    def borrow(self) -> Iterator[Connection[Any]]:
        self._check()
        with self._slots:
            connection = self._take() or Connection.connect(self.url, **_options(self.url))
            try:
                yield connection
            finally:
                self._put_back(connection)

    def close(self) -> None:
        self._close()


class FromPool:
    owned = True

    def __init__(self, pool: ConnectionPool[Any]) -> None:
        self.name = pool.name
        self._pool = pool

    @contextmanager
    def borrow(self) -> Iterator[Connection[Any]]:
        with self._pool.connection() as connection:
            switch = not connection.autocommit and _is_idle(connection)
            if switch:
                connection.autocommit = True
            try:
                yield connection
            finally:
                if switch and _is_idle(connection):
                    connection.autocommit = False
                elif switch:
                    connection.close()  # the pool must not get it back in another mode

    def close(self) -> None:
        """The pool is the caller's."""


class FromConnection:
    owned = False

    def __init__(self, connection: Connection[Any]) -> None:
        self.name = database_name(connection.info.dsn)
        self._connection = connection
        self._lock = threading.RLock()

    @contextmanager
    def borrow(self) -> Iterator[Connection[Any]]:
        with self._lock:
            yield self._connection

    def close(self) -> None:
        """The connection is the caller's."""


class AsyncFromUrl(_Opened[AsyncConnection[Any]]):
    def _reset(self) -> None:
        super()._reset()
        self._slots = asyncio.BoundedSemaphore(MAX_CONNECTIONS)

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[AsyncConnection[Any]]:
        self._check()
        async with self._slots:
            connection = self._take() or await AsyncConnection.connect(self.url, **_options(self.url))
            try:
                yield connection
            finally:
                self._put_back(connection)

    async def close(self) -> None:
        self._close()


class AsyncFromPool:
    owned = True

    def __init__(self, pool: AsyncConnectionPool[Any]) -> None:
        self.name = pool.name
        self._pool = pool

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[AsyncConnection[Any]]:
        async with self._pool.connection() as connection:
            switch = not connection.autocommit and _is_idle(connection)
            if switch:
                await connection.set_autocommit(True)
            try:
                yield connection
            finally:
                if switch and _is_idle(connection):
                    await connection.set_autocommit(False)
                elif switch:
                    await connection.close()

    async def close(self) -> None:
        """The pool is the caller's."""


class AsyncFromConnection:
    owned = False

    def __init__(self, connection: AsyncConnection[Any]) -> None:
        self.name = database_name(connection.info.dsn)
        self._connection = connection
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[AsyncConnection[Any]]:
        async with self._lock:
            yield self._connection

    async def close(self) -> None:
        """The connection is the caller's."""


Connections = FromUrl | FromPool | FromConnection
AsyncConnections = AsyncFromUrl | AsyncFromPool | AsyncFromConnection
