"""Choosing a database and connecting to it."""

import asyncio
import os
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from psycopg import AsyncConnection, Connection

from profidb.client.clients import AsyncClient, Client
from profidb.database import connections
from profidb.database.embedded import Server
from profidb.database.failures import translated
from profidb.errors import ConnectionFailedError, InvalidArgumentError
from profidb.models import Path

if TYPE_CHECKING:
    from psycopg_pool import AsyncConnectionPool, ConnectionPool

type Target = str | Connection[Any] | ConnectionPool[Any] | None
type AsyncTarget = str | AsyncConnection[Any] | AsyncConnectionPool[Any] | None

_LIBPQ_SETTINGS = ("PGSERVICE", "PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE")


def connect(target: Target = None) -> Client:
    """A client on a URL, a psycopg connection or a psycopg pool.

    With no argument it uses PROFIDB_URL, else an embedded database that already exists, unless PGHOST or
    its like names another.
    A caller's connection is never committed, rolled back, closed or left with a setting changed.
    """
    if target is None or isinstance(target, str):
        return _open(*_locate(target))
    if isinstance(target, Connection):
        return Client(connections.FromConnection(target))
    from psycopg_pool import ConnectionPool

    if isinstance(target, ConnectionPool):
        return Client(connections.FromPool(target))
    raise _wrong_target("connect", "Connection", target)


def embedded(home: Path | None = None) -> Client:
    """A client on the private server under `home` or PROFIDB_HOME, installed and started if need be."""
    return _open(*_started(Server(home)))


def connect_async(target: AsyncTarget = None) -> Connecting:
    """`connect` for asyncio. Await it, or use it in `async with`."""
    return Connecting(target)


class Connecting:
    def __init__(self, target: AsyncTarget) -> None:
        self._target = target

    def __await__(self) -> Generator[Any, None, AsyncClient]:
        return _connect_async(self._target).__await__()

    async def __aenter__(self) -> AsyncClient:
        self._client = await self
        return self._client

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()


async def _connect_async(target: AsyncTarget) -> AsyncClient:
    if target is None or isinstance(target, str):
        source = connections.AsyncFromUrl(*await asyncio.to_thread(_locate, target))
        with translated():
            async with source.borrow():
                return AsyncClient(source)
    if isinstance(target, AsyncConnection):
        return AsyncClient(connections.AsyncFromConnection(target))
    from psycopg_pool import AsyncConnectionPool

    if isinstance(target, AsyncConnectionPool):
        return AsyncClient(connections.AsyncFromPool(target))
    raise _wrong_target("connect_async", "AsyncConnection", target)


def _open(url: str, name: str) -> Client:
    source = connections.FromUrl(url, name)
    with translated(), source.borrow():  # a wrong URL fails here, not at first use
        return Client(source)


def _locate(url: str | None) -> tuple[str, str]:
    """The URL to use, and a name for messages."""
    if url is not None and not url.strip():
        raise InvalidArgumentError("the database URL is empty")
    if url := url or os.environ.get("PROFIDB_URL"):
        return url, connections.database_name(url)
    server = Server()
    # Whoever set these may well mean libpq's server, and must not get a private one in silence.
    if server.exists() and (chosen := [name for name in _LIBPQ_SETTINGS if os.environ.get(name)]):
        settings = " and ".join(f"{name}={os.environ[name]}" for name in chosen)
        raise ConnectionFailedError(
            f"two databases could be meant: the one of {settings}, and the embedded one in {server.home}. "
            "For the first, set PROFIDB_URL=postgresql:// or pass that URL; "
            "for the second, call profidb.embedded()"
        )
    if not server.exists():
        raise ConnectionFailedError(
            "no database is configured: pass a URL, set PROFIDB_URL, "
            "or call profidb.embedded() to create a private one"
        )
    return _started(server)


def _started(server: Server) -> tuple[str, str]:
    with translated():
        return server.start(), f"the embedded server in {server.home}"


def _wrong_target(function: str, kind: str, target: object) -> InvalidArgumentError:
    found = f"{type(target).__module__}.{type(target).__name__}"
    return InvalidArgumentError(f"{function} takes a URL, or psycopg's {kind} or {kind}Pool, not {found}")
