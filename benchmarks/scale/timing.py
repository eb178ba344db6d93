"""Clocks: for single calls and for whole processes."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

WARM_UP = 10

Search = Callable[[Any], object]
Opener = Callable[[], AbstractContextManager[Search]]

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
