"""The two clients."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from profidb.client import (
    adding,
    channels,
    codes,
    describing,
    duplicates,
    explaining,
    exporting,
    filters,
    hits,
    images,
    importing,
    maintenance,
    matter_searches,
    matters,
    regions,
    reporting,
    restoring,
    searching,
    teaching,
    usual_searches,
    verdicts,
    watch,
)
from profidb.client.methods import Asynchronous, Blocking
from profidb.client.session import Session
from profidb.database.connections import AsyncConnections, AsyncFromUrl, Connections, FromUrl
from profidb.database.runners import AsyncRunner, Runner
from profidb.database.steps import Operation
from profidb.models import Match


class _Methods(
    adding.Methods,
    channels.Methods,
    codes.Methods,
    describing.Methods,
    duplicates.Methods,
    explaining.Methods,
    exporting.Methods,
    filters.Methods,
    hits.Methods,
    images.Methods,
    importing.Methods,
    maintenance.Methods,
    matter_searches.Methods,
    matters.Methods,
    regions.Methods,
    reporting.Methods,
    restoring.Methods,
    searching.Methods,
    teaching.Methods,
    usual_searches.Methods,
    verdicts.Methods,
    watch.Methods,
):
    """The methods of every topic."""


class Client(_Methods, Blocking):
    """A profidb database, as `profidb.connect` gives it. Threads may share it."""

    def __init__(self, connections: Connections) -> None:
        self.name = connections.name  # for messages; it holds no password
        self.session = Session(lambda matches: _draw(connections, matches))
        self.connections = connections
        self._runner = Runner(connections)

    def migrate(self) -> bool:
        """Install or upgrade the schema, and return whether it changed."""
        return self._runner.run(maintenance.migrate())

    def compute_with(self, run: Callable[[Callable[[], Any]], Any]) -> None:
        """Hand extraction to `run`, which gets a picklable function and returns its result.

        A server that takes uploads can so decode them in other processes.
        """
        self._runner.compute = run

    def run[T](self, operation: Operation[T]) -> T:
        return self._runner.run(self.session.checked(operation))

    def close(self) -> None:
        """Close the connections that this client opened. A caller's connection or pool stays open."""
        self.connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<profidb.Client {self.name}>"


class AsyncClient(_Methods, Asynchronous):
    """The same for asyncio, as `profidb.connect_async` gives it. Extraction runs in threads."""

    def __init__(self, connections: AsyncConnections) -> None:
        self.name = connections.name
        self.session = Session(lambda matches: _draw(connections, matches))
        self.connections = connections
        self._runner = AsyncRunner(connections)

    async def migrate(self) -> bool:
        """Install or upgrade the schema, and return whether it changed."""
        return await self._runner.run(maintenance.migrate())

    async def run[T](self, operation: Operation[T]) -> T:
        return await self._runner.run(self.session.checked(operation))

    async def close(self) -> None:
        """Close the connections that this client opened. A caller's connection or pool stays open."""
        await self.connections.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<profidb.AsyncClient {self.name}>"


def _draw(connections: Connections | AsyncConnections, matches: Sequence[Match]) -> str | None:
    """Matches as HTML. A notebook asks after the fact and cannot await, so a URL is connected to afresh."""
    from profidb.report.pages import notebook_html

    if isinstance(connections, FromUrl | AsyncFromUrl):
        connections = FromUrl(connections.url, connections.name)
    if not isinstance(connections, Connections):
        return notebook_html(matches, lambda key: None)
    with Client(connections) as db:
        return notebook_html(matches, db.source)
