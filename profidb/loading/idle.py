"""What a worker does while its queue is empty: pending channels, watch checks, indexes and statistics."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from profidb.database.steps import Run, value
from profidb.ingest.extractor import Extractor
from profidb.loading.availability import Availability
from profidb.loading.pending import Filler, pending_after
from profidb.loading.writing import finish_load
from profidb.watching.checking import check

IMAGES_PER_PROCESS = 8  # in one round; an image that is enqueued meanwhile waits behind them
WATCH_SECONDS = 10.0
STATISTICS_SECONDS = 60.0

_SWITCH = "SELECT profidb._switch_channels()"


class IdleWork:
    """Works in rounds, in a thread, so that the worker stays free for newly enqueued images."""

    def __init__(
        self, run: Run, extractor: Extractor, availability: Availability, failed: Callable[[str, str], object]
    ) -> None:
        self._run = run
        self._availability = availability
        self._round_size = IMAGES_PER_PROCESS * extractor.workers
        self._filler = Filler(run, extractor, failed)
        self._round: Future[None] | None = None
        self._last_done: dict[Callable[[], Any], float] = {}

    def start_round(self, on_progress: Callable[[], object]) -> None:
        """Start one unless one is running, or raise the error of the last."""
        if self._round is not None:
            if not self._round.done():
                return
            last, self._round = self._round, None
            last.result()
        self._round = future = Future[None]()

        def work() -> None:
            try:
                more = self._one_round()
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(None)
                if more:
                    on_progress()

        # A daemon, since a long watch check or index build must not delay a stop.
        threading.Thread(target=work, name="profidb-idle", daemon=True).start()

    def do_all(self, stopping: Callable[[], bool]) -> None:
        """All of it, in this thread."""
        while self._fill_some():
            if stopping():
                return
        self._check_watches()
        self._finish_loads()

    def _one_round(self) -> bool:
        filled = self._fill_some()
        for chore, seconds in (
            (self._check_watches, WATCH_SECONDS),
            (self._finish_loads, STATISTICS_SECONDS),
        ):
            if chore not in self._last_done or time.monotonic() >= self._last_done[chore] + seconds:
                chore()
                self._last_done[chore] = time.monotonic()
        return filled

    def _fill_some(self) -> bool:
        """Describe a few pending images, and say whether any was completed or given up."""
        # Workers do not claim these. Each round starts at a random place, so that two seldom do the same.
        start = random.randrange(self._run(value("SELECT max(image_id) FROM profidb.pending")) or 1)
        for after in (start, 0):
            if pending := self._run(pending_after(after, self._round_size, self._availability.left_out)):
                written = list(self._filler.images(pending))
                if sum(written) or not written:  # with nothing written, all were given up
                    return True
        return False

    def _check_watches(self) -> None:
        # First, so that a watch has a channel by the time that it counts.
        self._filler.watches(retry=False, left_out=self._availability.left_out)
        self._run(value(_SWITCH))
        check(self._run)

    def _finish_loads(self) -> None:
        """Refresh statistics, and build the indexes that a killed load left deferred."""
        self._run(finish_load(abandoned_only=True))
