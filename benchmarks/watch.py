"""How long watches take to check a day's filings and to list their hits: python -m benchmarks.watch FOLDER"""

import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import click
import psycopg

import profidb
from profidb.evaluation.scratch import scratch_database

COPIED = 0.01  # the share of filings that copy a watched mark
LISTINGS = 9

_WATCH = "SELECT profidb.watch('watch ' || n, key) FROM unnest(%s::text[]) WITH ORDINALITY AS w (key, n)"
_FILE = """
    WITH sources AS MATERIALIZED (
        SELECT i.key, o.content, profidb.description(i.key)::json AS description
        FROM profidb.images i JOIN profidb.originals o ON o.image_id = i.id WHERE i.key = ANY (%(keys)s))
    SELECT count(*) FROM profidb._store(ARRAY(
        SELECT (%(day)s || '/' || n, '{}', s.content, s.description, false)::profidb._entry
        FROM unnest(%(keys)s::text[]) WITH ORDINALITY AS f (key, n) JOIN sources s USING (key)))
"""
_SEARCH = """
    SELECT s.key, s.score FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id,
        profidb.search_by(d.description, 10000, exact => true) s
    WHERE w.name = %s AND s.score >= w.minimum AND starts_with(s.key, 'day ')
"""


class Collection:
    """A third of the pictures are watched, and the rest are filed. Each is used as often as need be."""

    def __init__(self, db: profidb.Client, sql: psycopg.Connection[Any], pictures: list[Path]) -> None:
        self.sql, self.chance = sql, random.Random(0)
        db.add_many(pictures, progress=sys.stderr.isatty())
        keys = [key for (key,) in sql.execute("SELECT key FROM profidb.images ORDER BY key")]
        self.chance.shuffle(keys)
        self.ours, self.theirs = keys[: len(keys) // 3], keys[len(keys) // 3 :]

    def watch(self, count: int) -> None:
        self.sql.execute(_WATCH, [[self.ours[n % len(self.ours)] for n in range(count)]])

    def file(self, day: int, count: int) -> None:
        keys = [self.theirs[(day * count + n) % len(self.theirs)] for n in range(count)]
        copies = self.chance.choices(self.ours, k=round(COPIED * count))
        self.sql.execute(_FILE, {"day": f"day {day}", "keys": copies + keys[len(copies) :]})
        self.sql.execute("ANALYZE")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(pictures: list[Path], watches: int, filings: int, days: int, verified: int) -> dict[str, Any]:
    with (
        scratch_database() as url,
        profidb.connect(url) as db,
        psycopg.connect(url, autocommit=True) as sql,
    ):
        collection, checks = Collection(db, sql, pictures), []
        collection.watch(watches)
        for day in range(days):
            collection.file(day, filings)
            checks.append(round(seconds(db.check_watches), 2))
        listings = {
            "sql": lambda: sql.execute("SELECT * FROM profidb.watch_hits()"),
            "python": db.hits,
        }
        names = [f"watch {n + 1}" for n in range(min(verified, watches))]
        return {
            "channels": sql.execute("SELECT profidb._wanted_channels()").fetchall()[0][0],
            "watches": watches,
            "filings_a_day": filings,
            "check_seconds_by_day": checks,
            "open_hits": len(db.hits()),
            "listing_ms": {
                way: round(1000 * median(seconds(listing) for _ in range(LISTINGS)))
                for way, listing in listings.items()
            },
            "watches_compared_with_exact_search": len(names),
            "watches_that_differ": [
                name
                for name in names
                if {(hit.key, hit.score) for hit in db.hits(name)} != set(sql.execute(_SEARCH, [name]))
            ],
        }


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--watches", type=click.IntRange(min=1), default=1000)
@click.option("--filings", type=click.IntRange(min=1), default=2000, help="In a day.")
@click.option("--days", type=click.IntRange(min=1), default=1, help="Each is filed and then checked.")
@click.option(
    "--pictures",
    type=click.IntRange(min=3),
    default=300,
    help="How many to describe. Too few are repeated, which saves a check nothing.",
)
@click.option("--verified", type=click.IntRange(min=0), default=5, help="Watches to hold against a search.")
def main(folder: Path, pictures: int, **sizes: int) -> None:
    """Time watches with every channel on, using the marks in FOLDER. Prints JSON."""
    result = measure(sorted(folder.iterdir())[:pictures], **sizes)
    click.echo(json.dumps(result, indent=1))
    if result["watches_that_differ"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
