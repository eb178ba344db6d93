"""Describe and store what applications put in the queue."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass

import psycopg

from profidb.database.connections import Connections
from profidb.database.failures import is_transient
from profidb.database.runners import Runner
from profidb.database.steps import Operation, rows, value
from profidb.description import EXTRACTOR_VERSION
from profidb.errors import DatabaseError, PermissionDeniedError, ProfidbError
from profidb.ingest.extraction import Job
from profidb.ingest.extractor import BYTES_AHEAD, outcome_of
from profidb.ingest.pool import Pool
from profidb.loading.availability import Availability
from profidb.loading.idle import IdleWork
from profidb.loading.queries import Queries
from profidb.loading.writing import Classes, Refusal, Taught, storable, write_batch

OUTCOMES = ("added", "updated", "unchanged", "queries", "failed")

JOBS_PER_PROCESS = 32  # enough to keep it busy during a write
GATHER_SECONDS = 0.1  # how long finished images wait for slower ones to be written with
STOP_SECONDS = 2.0  # how long running images may delay a clean stop
LISTEN_SECONDS = 1.0  # how soon the listener notices a stop, or tries to connect again
LONGEST_PAUSE = 10.0  # between attempts to reconnect
DRAIN_ATTEMPTS = 8  # failed in a row before a draining worker gives up

_CLAIM = "SELECT id, key, content, words, subject FROM profidb._claim(%s) ORDER BY id"


@dataclass(frozen=True)
class _Claim:
    id: int
    key: str | None  # None for a query image
    size: int
    taught: Taught
    future: Future[bytes]


class Worker:
    """One of any number. It looks at the queue when notified, and every `poll` seconds in any case."""

    def __init__(
        self, connections: Connections, *, workers: int | None, poll: float, warn: Callable[[str], None]
    ) -> None:
        self._run = run = Runner(connections)
        run(rows("SELECT profidb._check_version(%s)", [EXTRACTOR_VERSION]))
        if not run(value("SELECT profidb._is_worker()")):
            raise PermissionDeniedError(
                "this role is no worker: the owner makes it one with profidb.grant_worker"
            )
        self.counts: Counter[str] = Counter()  # of OUTCOMES
        self._connections = connections
        self._poll = poll
        self._warn = warn
        self._classes = Classes(run)
        self._availability = Availability(run, warn)
        self._pool = Pool(workers)
        self._queries = Queries(workers)
        self._claims: dict[int, _Claim] = {}
        self._wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()  # unlike Event, signal-safe
        self._stopping = False
        self._idle = IdleWork(run, self._pool, self._availability, self._count_failure)

    def run(self, *, drain: bool = False) -> None:
        """Work until stopped or, with `drain`, until nothing is left to claim."""
        if not drain:
            threading.Thread(target=self._listen, name="profidb-listener", daemon=True).start()
        try:
            with self._pool, closing(self._queries):
                self._serve(drain)
                self._wind_down()
        finally:
            self._stopping = True
            with suppress(DatabaseError):  # a lost connection's claims lapse by themselves
                self._run(rows("SELECT profidb._release(%s::bigint[])", [list(self._claims)]))

    def stop(self) -> None:
        """Ask `run` to return soon, from another thread or a signal handler."""
        self._stopping = True
        self._wakeups.put(None)

    def _serve(self, drain: bool) -> None:
        failures = 0
        while not self._stopping:
            try:
                self._record_finished()
                self._claim()
                if self._claims:
                    wait([claim.future for claim in self._claims.values()], GATHER_SECONDS)
                elif drain:
                    self._idle.do_all(lambda: self._stopping)
                    return
                else:
                    self._idle.start_round(on_progress=lambda: self._wakeups.put(None))
                    self._sleep(self._poll)
                failures = 0
            except DatabaseError as error:
                failures += 1
                if not is_transient(error) or (drain and failures == DRAIN_ATTEMPTS):
                    raise
                self._warn(f"Trying again after a database error: {' '.join(str(error).split())}")
                self._sleep(min(0.1 * 2 ** min(failures, 10), LONGEST_PAUSE))

    def _wind_down(self) -> None:
        started = [claim.future for claim in self._claims.values() if not claim.future.cancel()]
        wait(started, STOP_SECONDS)
        with suppress(DatabaseError):
            self._record_finished()

    def _claim(self) -> None:
        # The jobs that these announce are committed already, so this claim will see them.
        while not self._wakeups.empty():
            self._wakeups.get()
        room = JOBS_PER_PROCESS * self._pool.workers - len(self._claims)
        if not room or sum(claim.size for claim in self._claims.values()) > BYTES_AHEAD:
            return
        taught = self._classes.taught
        wanted = self._availability.usable()
        self._pool.prepare(wanted)  # before claiming, so that a failed download costs no image an attempt
        for id, key, content, words, subject in self._run(rows(_CLAIM, [room])):
            if id in self._claims:  # after a lost connection, our own claims come round again
                continue
            job = Job(content or b"", taught.lessons, channels=wanted, words=words, urgent=key is None)
            future = (
                self._queries.submit(job, subject, self._availability.enabled)
                if key is None
                else self._pool.submit(job)
            )
            self._claims[id] = _Claim(id, key, len(job.content), taught, future)

    def _record_finished(self) -> None:
        described = []
        for claim in [c for c in self._claims.values() if c.future.done() and not c.future.cancelled()]:
            if isinstance(outcome := outcome_of(claim.future), ProfidbError):
                self._fail(claim, str(outcome))
            else:
                described.append(claim)
        for claim, result in write_batch(self._run, described, self._complete):
            if isinstance(result, Refusal):
                self._fail(claim, result.reason)
            elif result == "conflict":
                self._note_failure(claim, "the key already holds another image")
            else:
                del self._claims[claim.id]
                if result:  # without one, the job was cancelled meanwhile
                    self.counts["queries" if claim.key is None else result] += 1

    def _complete(self, claims: Sequence[_Claim]) -> Operation[list[str | None]]:
        yield from self._classes.hold()
        descriptions = [self._classes.current(c.future.result(), c.taught) for c in claims]
        completed = yield from rows(
            "SELECT id, outcome FROM profidb._complete(%b::bigint[], %b::text[]::json[])",
            [[claim.id for claim in claims], descriptions],
        )
        outcomes: dict[int, str] = dict(completed)
        return [outcomes.get(claim.id) for claim in claims]

    def _fail(self, claim: _Claim, reason: str) -> None:
        reason = storable(reason)
        self._run(rows("SELECT profidb._fail(%s, %s)", [claim.id, reason]))
        self._note_failure(claim, reason)

    def _note_failure(self, claim: _Claim, reason: str) -> None:
        del self._claims[claim.id]
        self._count_failure(claim.key or f"query {claim.id}", reason)

    def _count_failure(self, name: str, reason: str) -> None:
        self.counts["failed"] += 1
        self._warn(f"Failed {name}: {reason}")

    def _sleep(self, seconds: float) -> None:
        with suppress(queue.Empty):
            self._wakeups.get(timeout=seconds)

    def _listen(self) -> None:
        """Wake the worker on each notification. Polling covers any time without this connection."""
        while not self._stopping:
            with suppress(psycopg.Error), self._connections.borrow() as connection:
                backend = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
                if backend != (connection.info.backend_pid,):
                    return  # behind a pooler, LISTEN would stay in a session that other clients get
                connection.execute("LISTEN profidb_queue", prepare=False)
                self._wakeups.put(None)
                while not self._stopping:
                    for _ in connection.notifies(timeout=LISTEN_SECONDS):
                        self._wakeups.put(None)
                connection.execute("UNLISTEN profidb_queue", prepare=False)
            time.sleep(LISTEN_SECONDS)
