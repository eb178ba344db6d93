"""The page sends one query many times: for each filter, each Why and the report. It is extracted once."""

import copy
import hashlib
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from profidb.client.describing import read_and_describe
from profidb.ingest.pool import Pool

KEPT = 24
LARGEST = 8 * 2**20  # bytes; an extraction's result holds its file


class RecentExtractions:
    """Runs a client's computing in a pool, and keeps the latest descriptions in memory."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._kept: OrderedDict[bytes, Future[Any]] = OrderedDict()

    def run(self, work: Callable[[], Any]) -> Any:
        # The arguments are all that a description depends on, the channels and taught classes among them.
        if getattr(work, "func", None) is not read_and_describe or len(job := pickle.dumps(work)) > LARGEST:
            return self._pool.call(work).result()
        name = hashlib.sha256(job).digest()
        with self._lock:
            future = self._kept.pop(name, None)
            if future is None or (future.done() and future.exception()):
                future = self._pool.call(work)
            self._kept[name] = future
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return copy.deepcopy(future.result())
