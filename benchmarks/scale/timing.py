"""Clocks: for single calls, for whole processes and for many clients at once."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import cycle, islice
from typing import Any

import numpy as np

WARM_UP = 10
CLIENTS = (1, 4, 16)

Search = Callable[[Any], object]
Opener = Callable[[], AbstractContextManager[Search]]  # gives one client its own connection

# A child's peak counts from its parent's size, so a small process stands between them.
_PEAK_OF = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def latency(opener: Opener, queries: Sequence[Any]) -> dict[str, float]:
    """Each query is timed once, so that no cache has seen it. The first few only warm up."""
    times = []
    with opener() as search:
        for query in queries:
            start = time.perf_counter()
            search(query)
            times.append(1000 * (time.perf_counter() - start))
    median, p95 = np.percentile(times[WARM_UP:], [50, 95])
    return {"median_ms": float(median), "p95_ms": float(p95)}


def process(*arguments: object) -> tuple[float, float, list[str]]:
    """Run Python. Gives seconds, the peak megabytes of its largest process, and its lines of output."""
    python = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-Sc", _PEAK_OF, *python], stdout=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    *output, peak = done.stdout.splitlines()
    if done.returncode and not output:
        raise SystemExit(f"python {' '.join(python[1:4])} failed")
    return seconds, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6, output


def throughput(
    opener: Opener, queries: Sequence[Any], clients: int, seconds: float, *, threads: bool
) -> float:
    """Searches per second, with every client asking again as soon as it is answered."""
    context = multiprocessing.get_context("spawn")
    pool = ThreadPoolExecutor(clients) if threads else ProcessPoolExecutor(clients, context)
    with pool, context.Manager() as manager:
        ready = manager.Barrier(clients, timeout=120)
        shares = [queries[number::clients] for number in range(clients)]
        jobs = [pool.submit(_client, opener, share, ready, seconds) for share in shares]
        spans = [job.result() for job in jobs]
    return sum(count for count, _ in spans) / max(elapsed for _, elapsed in spans)


def _client(opener: Opener, queries: Sequence[Any], ready: Any, seconds: float) -> tuple[int, float]:
    with opener() as search:
        stream = cycle(queries)
        for query in islice(stream, 2):
            search(query)
        ready.wait()
        start, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            search(next(stream))
            count += 1
        return count, elapsed
