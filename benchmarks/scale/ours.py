"""profidb with default settings, through the ways in that users have."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import psycopg

import profidb
from benchmarks.scale.timing import Search, process


def add(url: str, *arguments: object) -> dict[str, float]:
    """`profidb add` as a whole process, which ends when the images are searchable and indexed."""
    seconds, peak, output = process("-m", "profidb", "add", "--json", "--db", url, *arguments)
    report = json.loads(output[-1])
    return {
        "images_per_second": report["added"] / seconds,
        "added": report["added"],
        "failed": len(report["failed"]),
        "peak_mb": peak,
    }


@contextmanager
def by_file(url: str) -> Iterator[Search]:
    with profidb.connect(url) as db:
        yield db.search


@contextmanager
def by_key(url: str, mode: str) -> Iterator[Search]:
    with psycopg.connect(url, autocommit=True) as sql:
        yield lambda key: sql.execute(
            "SELECT * FROM profidb.search(%s, mode => %s)", [key, mode], prepare=True
        ).fetchall()


def overlap(url: str, files: Sequence[Path], filters: dict[str, dict[str, Any] | None]) -> dict[str, float]:
    """For each filter, the share of an exact search's ten keys that a default search returns."""
    with profidb.connect(url) as db, ThreadPoolExecutor(os.cpu_count()) as pool:
        queries = list(pool.map(db.describe, files))

        def share(filter: dict[str, Any] | None, query: profidb.Description) -> float:
            found, exact = (
                {match.key for match in db.search(description=query, filter=filter, exact=exact)}
                for exact in (False, True)
            )
            return len(found & exact) / len(exact)

        return {name: fmean(pool.map(partial(share, filter), queries)) for name, filter in filters.items()}


def bytes_per_image(url: str) -> dict[str, float]:
    """By table, with its indexes, leaving out the originals."""
    with psycopg.connect(url) as sql:
        sizes = sql.execute("""
            SELECT relname, pg_total_relation_size(oid)::float8 / (SELECT count(*) FROM profidb.images)
            FROM pg_class
            WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r' AND relname <> 'originals'
            ORDER BY 2 DESC""")
        return dict(sizes.fetchall())
