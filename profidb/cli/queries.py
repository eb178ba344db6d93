"""From the paths given to `profidb search` to its results, on every core."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import orjson

from profidb.cli.common import say
from profidb.decoding import to_bytes
from profidb.description import Description
from profidb.errors import ImageError
from profidb.files import Failed, Item, walk
from profidb.ingest.extraction import Job
from profidb.ingest.pool import Pool
from profidb.models import Match


@dataclass
class Query:
    name: str
    source: bytes | Description | None = None  # what a report shows of it
    description: Description | None = None
    arguments: dict[str, Any] = field(default_factory=dict)  # what else `search` is given for it
    error: str | None = None
    matches: list[Match] = field(default_factory=list)


def described(pool: Pool, paths: Iterable[str], template: Job) -> Iterator[Query]:
    """Each query under the paths, in order, with its description or error. `template` has no content."""
    for query, outcome in pool.map(chain.from_iterable(_jobs(path, template) for path in paths)):
        if isinstance(outcome, bytes):
            query.description = orjson.loads(outcome)
        else:
            query.error = str(outcome)
        yield query


def _jobs(path: str, template: Job) -> Iterator[tuple[Query, Job | str]]:
    if path == "-":
        yield _job(path, lambda: to_bytes(sys.stdin.buffer), template)
        return
    found = False
    for entry in walk([path]):
        if isinstance(entry, Item):
            yield _job(entry.path, entry.read, template)
        elif isinstance(entry, Failed) or (entry.path == path and not os.path.isdir(path)):
            yield Query(entry.path), entry.reason
        else:
            say(f"Skipped {entry.path}: {entry.reason}")
            continue
        found = True
    if not found:
        yield Query(path), "no images found"


def _job(name: str, read: Callable[[], bytes], template: Job) -> tuple[Query, Job | str]:
    try:
        content = read()
    except ImageError as error:
        return Query(name), str(error)
    return Query(name, content), replace(template, content=content)


def in_order[T](function: Callable[[T], T], items: Iterator[T], threads: int) -> Iterator[T]:
    """`map` on several threads, reading only a little ahead."""
    # The first runs here: Ctrl-C can then cancel it, and a mistake in the options is met only once.
    yield from map(function, islice(items, 1))
    executor = ThreadPoolExecutor(threads)
    running: deque[Future[T]] = deque()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
