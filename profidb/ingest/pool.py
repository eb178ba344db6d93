"""Extraction on every core."""

import math
import os
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from profidb.errors import ExtractorError, InvalidArgumentError, ProfidbError
from profidb.ingest.batches import batches
from profidb.ingest.child import Child, CrashError
from profidb.ingest.extraction import Job, extract_json

T = TypeVar("T")
Tag = TypeVar("Tag")
Outcome = bytes | ProfidbError  # a description as JSON, or why there is none

# How far extraction may run ahead of whoever takes its results: enough to outlast the write of a batch.
IMAGES_AHEAD = 1024
BYTES_AHEAD = 96 << 20
CHUNK_BYTES = 1 << 20


class Extractor(ABC):
    """Something that describes images, here or elsewhere."""

    workers: int  # how many images it describes at a time
    chunk_size = 1  # jobs handed over at once

    def map(self, items: Iterable[tuple[Tag, Job | T]]) -> Iterator[tuple[Tag, Outcome | T]]:
        """Replace each job by its outcome, in order. What is not a job passes through."""
        running: deque[tuple[list[tuple[Tag, Job | T]], Callable[[], list[Outcome]]]] = deque()
        images = size = 0

        def oldest() -> Iterator[tuple[Tag, Outcome | T]]:
            nonlocal images, size
            chunk, wait = running.popleft()
            images -= len(chunk)
            size -= sum(map(_size, chunk))
            outcomes = iter(wait())
            return ((tag, next(outcomes) if isinstance(job, Job) else job) for tag, job in chunk)

        for chunk in batches(items, self.chunk_size, CHUNK_BYTES, _size):
            jobs = [job for _, job in chunk if isinstance(job, Job)]
            running.append((chunk, self._start(jobs) if jobs else list))
            images += len(chunk)
            size += sum(map(_size, chunk))
            while len(running) > 1 and (images > IMAGES_AHEAD or size > BYTES_AHEAD):
                yield from oldest()
        while running:
            yield from oldest()

    @abstractmethod
    def _start(self, jobs: list[Job]) -> Callable[[], list[Outcome]]:
        """Set the jobs going, and return a function that waits for their outcomes."""

    @abstractmethod
    def close(self) -> None:
        """Abandon unfinished jobs and free what was held."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _size(item: tuple[object, object]) -> int:
    return len(item[1].content) if isinstance(item[1], Job) else 0


class Pool(Extractor):
    """Child processes, started as they are needed and replaced when they die. Safe to share by threads."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise InvalidArgumentError(f"workers must be at least 1, not {workers}")
        self.workers = workers or usable_cores()
        self._threads = ThreadPoolExecutor(self.workers, "profidb-extraction")
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._closed = False

    def call(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Run a function from an importable module in a child. A crash or a hang is an ImageError."""
        return self._threads.submit(self._call, function, *arguments)

    def submit(self, job: Job) -> Future[bytes]:
        """Describe one image, as JSON."""
        return self.call(extract_json, job)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.kill()
        self._threads.shutdown()
        while self._idle:
            self._idle.pop().close()

    def _start(self, jobs: list[Job]) -> Callable[[], list[Outcome]]:
        futures = [self.submit(job) for job in jobs]
        return lambda: [outcome_of(future) for future in futures]

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            with self._child() as child:
                return child.call(function, *arguments)
        except CrashError:
            # The cause may be an earlier image or a kill from outside: blame this one only if it recurs.
            with self._child() as child:
                return child.call(function, *arguments)

    @contextmanager
    def _child(self) -> Iterator[Child]:
        with self._lock:
            if self._closed:
                raise ExtractorError("the extraction pool is closed")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            child = self._idle.pop() if self._idle else Child()
            self._busy.add(child)
        try:
            yield child
        finally:
            with self._lock:
                self._busy.remove(child)
                self._idle.append(child)


def outcome_of(future: Future[bytes]) -> Outcome:
    """Wait for a job. The image's own fault is returned; one of the machinery is raised."""
    error = future.exception()
    if isinstance(error, ProfidbError) and not isinstance(error, ExtractorError):
        return error
    return future.result()


def open_extractor(workers: int | None, scheduler: str | None) -> Extractor:
    """A local pool, or the Dask cluster at `scheduler`."""
    if scheduler is None:
        return Pool(workers)
    if workers is not None:
        raise InvalidArgumentError("give workers or a scheduler, not both: a cluster has its own workers")
    try:
        from profidb.ingest.cluster import Cluster
    except ModuleNotFoundError as error:
        raise ExtractorError("a scheduler needs Dask: install profidb with its [dask] extra") from error
    return Cluster(scheduler)


def usable_cores() -> int:
    """The cores this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
    except OSError:
        return cores
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))
