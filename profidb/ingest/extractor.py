"""What the local pool and the Dask cluster have in common: jobs go in, and outcomes come out in order."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Self

from profidb.errors import ExtractorError, ProfidbError
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job

Outcome = bytes | ProfidbError  # a description as JSON, or why there is none

# How far extraction may run ahead of whoever takes its results: enough to outlast the write of a batch.
IMAGES_AHEAD = 1024
BYTES_AHEAD = 96 << 20
CHUNK_BYTES = 1 << 20


class Extractor(ABC):
    """Something that describes images, here or elsewhere."""

    workers: int  # how many images it describes at a time
    chunk_size = 1  # jobs handed over at once

    def map[Tag, T](self, items: Iterable[tuple[Tag, Job | T]]) -> Iterator[tuple[Tag, Outcome | T]]:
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


def outcome_of(future: Future[bytes]) -> Outcome:
    """Wait for a job. The image's own fault is returned; one of the machinery is raised."""
    error = future.exception()
    if isinstance(error, ProfidbError) and not isinstance(error, ExtractorError):
        return error
    return future.result()
