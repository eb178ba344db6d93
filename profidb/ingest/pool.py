"""Extraction on every core.

pebble 5.2 and loky 3.7 were tried in its place. In loky one crash fails every job in flight, and there is no
time limit. pebble has both, but its whole pool stops for good when its idle children are killed, as the
kernel does when memory is short, and it starts a child for every core even to describe one image.
"""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from profidb import channels
from profidb.errors import ExtractorError, InvalidArgumentError
from profidb.ingest.child import Child, CrashError
from profidb.ingest.extraction import Job, extract_json
from profidb.ingest.extractor import Extractor, Outcome, outcome_of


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
        self._prepared: set[str] = set()
        self._preparing = threading.Lock()

    def call[T](self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Run a function from an importable module in a child. A crash or a hang is an ImageError."""
        return self._threads.submit(self._call, function, *arguments)

    def submit(self, job: Job) -> Future[bytes]:
        """Describe one image, as JSON. The first picture for a channel waits here for its models."""
        if job.content:
            self.prepare(job.channels)
        return self.call(extract_json, job)

    def prepare(self, names: Iterable[str]) -> None:
        """Fetch the channels' models here: the children would each download them, against a time limit."""
        with self._preparing:
            if new := set(names) - self._prepared:
                channels.prepare(sorted(new))
                self._prepared |= new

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

    def _call[T](self, function: Callable[..., T], *arguments: Any) -> T:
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


def usable_cores() -> int:
    """The cores this process may run on, within its container's quota."""
    cores = os.process_cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
    except OSError:
        return cores
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))
