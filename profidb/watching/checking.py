"""A check: score what is new to each watch once, and record the hits, so that listing them is quick."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from profidb.database.steps import Operation, Run, rows, value
from profidb.ingest.batches import batches

CHANGES_PER_STEP = 5000  # bounds the memory that a long backlog takes
WATCHES_PER_STATEMENT = 100  # a statement keeps others from removing the marks that it records
STATEMENTS_AT_ONCE = 2
FEW_PAIRS = 300  # SQL scores this many in less time than importing numpy takes

_NEXT = """
    SELECT watches, bases, numbers::text, marks, next_start
    FROM profidb._next_check(%s, %s, profidb._chosen_watches(%s))
"""
_RECORD = """
    SELECT count(*) FILTER (WHERE profidb._record_check(
        id, basis, %(numbers)s::int8multirange, %(marks)s::bigint[], candidates::bigint[]))
    FROM unnest(%(ids)s::bigint[], %(bases)s::bigint[], %(candidates)s::text[]) AS w (id, basis, candidates)
"""


def check(run: Run, name: str | None = None) -> int:
    """Check one watch or all, and return how many had something new. A role that may not, checks none."""
    checked, start = 0, 0
    while start is not None and (step := run(rows(_NEXT, [start, CHANGES_PER_STEP, name]))):
        [(watches, bases, numbers, marks, start)] = step
        due = zip(watches, bases, _candidates(run, watches, marks), strict=True)
        statements = [_record(batch, numbers, marks) for batch in batches(due, WATCHES_PER_STATEMENT)]
        with ThreadPoolExecutor(STATEMENTS_AT_ONCE) as threads:
            # None are queued ahead, since a process that is stopping would wait for them.
            checked = max(checked, sum(threads.map(run, statements, buffersize=STATEMENTS_AT_ONCE)))
    return checked


def _record(batch: list[tuple[int, int, list[int]]], numbers: str, marks: list[int]) -> Operation[int]:
    parameters = {
        "numbers": numbers,
        "marks": array_text(marks),
        "ids": [watch for watch, _, _ in batch],
        "bases": [basis for _, basis, _ in batch],
        # As text, since PostgreSQL has no arrays of arrays of different lengths.
        "candidates": [array_text(ids) for _, _, ids in batch],
    }
    return value(_RECORD, parameters)


def array_text(ids: Iterable[object]) -> str:
    return "{" + ",".join(map(str, ids)) + "}"


def _candidates(run: Run, watches: list[int], marks: list[int]) -> list[list[int]]:
    if len(watches) * len(marks) <= FEW_PAIRS:
        return [marks] * len(watches)
    from profidb.watching.screening import screen

    return screen(run, watches, marks)
