"""The two clients. Each method is an operation, whose signature and docstring it takes over."""

from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from profidb.client import adding, describing, explaining, searching, teaching, upkeep
from profidb.client import images as stored
from profidb.client import watch as watching
from profidb.client.connections import AsyncConnections, AsyncFromUrl, Connections, FromUrl
from profidb.client.runners import AsyncRunner, Runner
from profidb.client.session import Session
from profidb.client.steps import Operation
from profidb.ingest.link import Link
from profidb.models import Match

P = ParamSpec("P")
T = TypeVar("T")


def blocking(
    operation: Callable[Concatenate[Session, P], Operation[T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(operation(self.session, *args, **kwargs))

    return method


def awaitable(
    operation: Callable[Concatenate[Session, P], Operation[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @wraps(operation)
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.run(operation(self.session, *args, **kwargs))

    return method


class Client:
    """A profidb database, as `profidb.connect` gives it. Threads may share it."""

    def __init__(self, connections: Connections) -> None:
        self.name = connections.name  # for messages; it holds no password
        self.session = Session(lambda matches: _draw(connections, matches))
        self._connections = connections
        self._runner = Runner(connections)

    add = blocking(adding.add)
    add_many = blocking(adding.add_many)
    enqueue = blocking(adding.enqueue)
    search = blocking(searching.search)
    describe = blocking(describing.describe)
    source = blocking(describing.source)
    get = blocking(stored.get)
    original = blocking(stored.original)
    images = blocking(stored.images)
    count = blocking(stored.count)
    fields = blocking(stored.fields)
    update = blocking(stored.update)
    update_many = blocking(stored.update_many)
    remove = blocking(stored.remove)
    classes = blocking(teaching.classes)
    lessons = blocking(teaching.lessons)
    teach = blocking(teaching.teach)
    forget = blocking(teaching.forget)
    status = blocking(upkeep.status)
    backlog = blocking(upkeep.backlog)
    recall = blocking(upkeep.recall)
    reindex = blocking(upkeep.reindex)
    export = blocking(upkeep.export)
    explain = blocking(explaining.explain)
    watch = blocking(watching.watch)
    watches = blocking(watching.watches)
    watched = blocking(watching.watched)
    hits = blocking(watching.hits)
    acknowledge = blocking(watching.acknowledge)
    unwatch = blocking(watching.unwatch)

    def migrate(self) -> bool:
        """Install or upgrade the schema, and return whether it changed."""
        return self._runner.run(upkeep.migrate())

    def compute_with(self, run: Callable[[Callable[[], Any]], Any]) -> None:
        """Hand extraction to `run`, which gets a picklable function and returns its result.

        A server that takes uploads can so decode them in other processes.
        """
        self._runner.compute = run

    def run(self, operation: Operation[T]) -> T:
        return self._runner.run(self.session.checked(operation))

    def link(self) -> Link:
        return self._runner.link()

    def close(self) -> None:
        """Close the connections that this client opened. A caller's connection or pool stays open."""
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<profidb.Client {self.name}>"


class AsyncClient:
    """The same for asyncio, as `profidb.connect_async` gives it. Extraction runs in threads."""

    def __init__(self, connections: AsyncConnections) -> None:
        self.name = connections.name
        self.session = Session(lambda matches: _draw(connections, matches))
        self._connections = connections
        self._runner = AsyncRunner(connections)

    add = awaitable(adding.add)
    add_many = awaitable(adding.add_many)
    enqueue = awaitable(adding.enqueue)
    search = awaitable(searching.search)
    describe = awaitable(describing.describe)
    source = awaitable(describing.source)
    get = awaitable(stored.get)
    original = awaitable(stored.original)
    images = awaitable(stored.images)
    count = awaitable(stored.count)
    fields = awaitable(stored.fields)
    update = awaitable(stored.update)
    update_many = awaitable(stored.update_many)
    remove = awaitable(stored.remove)
    classes = awaitable(teaching.classes)
    lessons = awaitable(teaching.lessons)
    teach = awaitable(teaching.teach)
    forget = awaitable(teaching.forget)
    status = awaitable(upkeep.status)
    backlog = awaitable(upkeep.backlog)
    recall = awaitable(upkeep.recall)
    reindex = awaitable(upkeep.reindex)
    export = awaitable(upkeep.export)
    explain = awaitable(explaining.explain)
    watch = awaitable(watching.watch)
    watches = awaitable(watching.watches)
    watched = awaitable(watching.watched)
    hits = awaitable(watching.hits)
    acknowledge = awaitable(watching.acknowledge)
    unwatch = awaitable(watching.unwatch)

    async def migrate(self) -> bool:
        """Install or upgrade the schema, and return whether it changed."""
        return await self._runner.run(upkeep.migrate())

    async def run(self, operation: Operation[T]) -> T:
        return await self._runner.run(self.session.checked(operation))

    async def close(self) -> None:
        """Close the connections that this client opened. A caller's connection or pool stays open."""
        await self._connections.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<profidb.AsyncClient {self.name}>"


def _draw(connections: Connections | AsyncConnections, matches: Sequence[Match]) -> str | None:
    """Matches as HTML. A notebook asks after the fact and cannot await, so a URL is connected to afresh."""
    from profidb.report.html import notebook_html

    if isinstance(connections, FromUrl | AsyncFromUrl):
        connections = FromUrl(connections.url, connections.name)
    if not isinstance(connections, Connections):
        return notebook_html(matches, lambda key: None)
    with Client(connections) as db:
        return notebook_html(matches, db.source)
