"""Ruling out the pairs of a watch and a mark that cannot reach the watch's minimum.

SQL alone decides what is a hit, but it would take minutes over the two million pairs of a large portfolio and
a day's filings. So each channel gives a ceiling on its weight for every pair, and SQL scores only the pairs
whose ceilings add up to enough. A channel's module may work them out with matrices, in `ceilings`. For any
other channel SQL gives the exact weights. With LOOSE_CEILINGS it does so wherever the ceiling is not 0.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profidb.channels import channel
from profidb.database.steps import Run, json_text, rows, value
from profidb.watching.checking import array_text

NEGLIGIBLE = 1e-3  # smaller weights are not fetched, and count as this much
ROUNDING = 1e-4
WATCHES_AT_ONCE = 1000

_WATCHES = """
    SELECT id, w.minimum, w.drawing_minimum, profidb._watch_query(d.description)
    FROM unnest(%s::bigint[]) AS id
    JOIN profidb.watches w USING (id) JOIN profidb.watch_descriptions d ON d.watch_id = id
"""
_STORED = """
    SELECT place - 1, stored -> %(name)s
    FROM unnest(%(marks)s::bigint[]) WITH ORDINALITY AS mark (id, place),
        profidb._stored_channels(id, ARRAY[%(name)s]) AS stored
    WHERE stored <> '{}'
"""
_WEIGHTS = """
    SELECT string_agg(int8send(image_id) || float8send(weight), '')
    FROM profidb._channel_weights(%s::jsonb, %s::bigint[]) WHERE weight > %s
"""

Matrix = NDArray[np.float32]


def screen(run: Run, watches: list[int], marks: list[int]) -> list[list[int]]:
    """For each watch, the marks that may be its hits. Both are given by id."""
    ceilings, found = Ceilings(run, marks), {}
    for start in range(0, len(watches), WATCHES_AT_ONCE):
        listed = run(rows(_WATCHES, [watches[start : start + WATCHES_AT_ONCE]]))
        queries = [query for *_, query in listed]
        names = {name for query in queries for name in query}
        with ThreadPoolExecutor() as threads:  # the server works on some while numpy does on others
            by_channel = dict(
                zip(names, threads.map(partial(ceilings.of, queries=queries), names), strict=True)
            )
        for row, (watch, minimum, drawing_minimum, query) in enumerate(listed):
            overall = 1 - np.prod([1 - by_channel[name][row] for name in query], axis=0)
            possible = np.broadcast_to(overall + ROUNDING >= minimum, len(marks))
            if drawing_minimum is not None:  # the drawing's weight is its score, so one ceiling bounds both
                possible = possible | (by_channel["drawing"][row] + ROUNDING >= drawing_minimum)
            found[watch] = ceilings.marks[possible].tolist()
    return [found.get(watch, []) for watch in watches]


class Ceilings:
    """The most that each channel can weigh, for any queries and these marks."""

    def __init__(self, run: Run, marks: list[int]) -> None:
        self._run = run
        self.marks = np.sort(marks)
        self._ids = array_text(self.marks)

    def of(self, name: str, queries: list[dict[str, Any]]) -> Matrix:
        """A row for each query, and a column for each mark. It is 0 where either lacks the channel."""
        holders = [row for row, query in enumerate(queries) if name in query]
        parts = [queries[row][name] for row in holders]
        matrix = np.zeros((len(queries), len(self.marks)), np.float32)
        module = channel(name)
        if not hasattr(module, "ceilings"):
            matrix[holders] = self.from_sql(name, parts, np.ones_like(matrix[holders]))
        elif getattr(module, "LOOSE_CEILINGS", False):
            matrix[holders] = self.from_sql(name, parts, self.from_module(name, parts))
        else:
            matrix[holders] = self.from_module(name, parts)
        return np.clip(np.nan_to_num(matrix, nan=1), 0, 1)

    def from_module(self, name: str, parts: list[Any]) -> Matrix:
        module = channel(name)
        matrix = np.zeros((len(parts), len(self.marks)), np.float32)
        stored: dict[int, Any] = dict(self._run(rows(_STORED, {"name": name, "marks": self._ids})))
        if stored and parts:
            asked = getattr(module, "CEILING_CONSTANTS", None)
            constants = [self._run(value(asked))] if asked else []
            matrix[:, list(stored)] = module.ceilings(parts, list(stored.values()), *constants)
        return matrix

    def from_sql(self, name: str, parts: list[Any], loose: Matrix) -> Matrix:
        matrix = np.minimum(loose, NEGLIGIBLE)
        for row, part, asked in zip(matrix, parts, loose > NEGLIGIBLE, strict=True):
            if not asked.any():
                continue
            ids = self._ids if asked.all() else array_text(self.marks[asked])
            packed = self._run(value(_WEIGHTS, [json_text({name: part}), ids, NEGLIGIBLE]))
            found = np.frombuffer(packed or b"", [("id", ">i8"), ("weight", ">f8")])
            row[np.searchsorted(self.marks, found["id"])] = found["weight"]
        return matrix
