"""Extraction on a Dask cluster. Bytes travel with the tasks, so workers need no files and no database."""

import functools
from collections.abc import Callable

import dask
import distributed
from distributed.comm import get_address_host_port

from profidb.description import EXTRACTOR_VERSION
from profidb.errors import ExtractorError, InvalidArgumentError
from profidb.ingest.extraction import Job
from profidb.ingest.extractor import Extractor, Outcome, outcome_of
from profidb.ingest.pool import Pool

CONNECT_SECONDS = 10
WORKER_SECONDS = 120  # how long a cluster may be without workers, as it is while they start or restart


class Cluster(Extractor):
    chunk_size = 16  # jobs to a task, since Dask's overhead for one is about a third of an extraction

    def __init__(self, address: str) -> None:
        self._address = address
        try:
            get_address_host_port(address)  # a client that fails on this takes 20 seconds to go away
        except ValueError as error:
            raise InvalidArgumentError(f"a scheduler's address looks like tcp://host:8786: {error}") from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise ExtractorError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            self._check_workers()
            self.workers = max(sum(self._client.nthreads().values()), 1)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        self._await_a_worker()
        answers = self._client.run(_require_version, EXTRACTOR_VERSION, on_error="return")
        for worker, error in answers.items():
            if error is not None:
                raise ExtractorError(f"the Dask worker {worker} cannot extract for this client: {error}")

    def _await_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise ExtractorError(f"the Dask scheduler at {self._address} has no workers") from error

    def _start(self, jobs: list[Job]) -> Callable[[], list[Outcome]]:
        # A partial is opaque to Dask, which would otherwise walk through every job in search of futures.
        task = functools.partial(_extract_chunk, EXTRACTOR_VERSION, jobs)
        try:
            # Dask warns of large tasks, but bytes that the scheduler holds outlive a lost worker.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
                return functools.partial(self._wait, self._client.submit(task, pure=False))
        except distributed.client.ClosedClientError as error:
            raise self._failure(error) from error

    def _wait(self, future: distributed.Future) -> list[Outcome]:
        try:
            while True:
                try:
                    return future.result(timeout=CONNECT_SECONDS)
                except TimeoutError:
                    self._await_a_worker()
        except ExtractorError:
            raise
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> ExtractorError:
        return ExtractorError(f"the Dask cluster at {self._address} failed: {error}")


def _require_version(version: int) -> None:
    if version != EXTRACTOR_VERSION:
        raise ExtractorError(
            f"a worker has extractor version {EXTRACTOR_VERSION} and the client {version}; "
            "install the same profidb on both"
        )


@functools.cache
def _pool() -> Pool:
    """The Dask worker's own children, which keep a crashing decoder from taking it down."""
    return Pool(distributed.get_worker().state.nthreads)


def _extract_chunk(version: int, jobs: list[Job]) -> list[Outcome]:
    _require_version(version)  # the worker may have joined after the first check
    return [outcome_of(_pool().submit(job)) for job in jobs]
