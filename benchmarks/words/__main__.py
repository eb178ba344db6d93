"""Store word marks, and compare `search_words` with pg_trgm and with an exact search."""

import argparse
import statistics
import time
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from benchmarks.words.names import english, invented
from profidb.database.embedded import Server
from profidb.database.migrate import migrate

BATCH = 1000
SHARES = (100, 30, 10, 3)  # the percentages of marks that the filters admit
OURS = "SELECT key FROM profidb.search_words(%s, filter => %s, exact => %s)"
# The first is pg_trgm's true top ten. The second may give fewer, since it drops what is less than 0.3 alike.
PEERS = {
    "GiST, nearest ten": (
        "gist (words gist_trgm_ops)",
        "SELECT key FROM peer ORDER BY words <-> %(words)s LIMIT 10",
    ),
    "GIN, best ten above 0.3": (
        "gin (words gin_trgm_ops)",
        "SELECT key FROM peer WHERE words %% %(words)s ORDER BY words <-> %(words)s LIMIT 10",
    ),
}

Connection = psycopg.Connection[Any]


def load(db: Connection, marks: list[str]) -> None:
    start = time.perf_counter()
    for batch in batched(enumerate(marks), BATCH, strict=False):
        db.execute(
            "SELECT count(*) FROM profidb.store_many_words(%s, %s, %s)",
            [[f"w{n}" for n, _ in batch], [w for _, w in batch], [Jsonb({"lot": n % 100}) for n, _ in batch]],
        )
    rate = len(marks) / (time.perf_counter() - start)
    db.execute("VACUUM ANALYZE")
    size = "SELECT pg_total_relation_size('profidb.words') + pg_total_relation_size('profidb.word_index')"
    [(used,)] = db.execute(size)
    print(f"Stored {len(marks):,} marks at {rate:,.0f} a second, in {used / len(marks):,.0f} bytes each")


def timed(db: Connection, statement: Any, arguments: list[Any]) -> tuple[float, list[set[Any]]]:
    """The median milliseconds of a second run, and the rows of each query."""
    results = [set(db.execute(statement, values)) for values in arguments]
    times = []
    for values in arguments:
        start = time.perf_counter()
        db.execute(statement, values).fetchall()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times), results


def search(db: Connection, queries: list[str], checked: int) -> float:
    """Prints the time and the overlap at each filter, and gives the time without one."""
    medians = []
    for share in SHARES:
        only = Jsonb({"lot": list(range(share))}) if share < 100 else None
        median, found = timed(db, OURS, [[words, only, False] for words in queries])
        exact = [set(db.execute(OURS, [words, only, True])) for words in queries[:checked]]
        overlap = statistics.mean(len(a & b) / len(b) for a, b in zip(found, exact, strict=False))
        print(f"search_words among {share}%: {median:.1f} ms, with {overlap:.3f} of the exact top ten")
        medians.append(median)
    return medians[0]


def compare(db: Connection, queries: list[str], ours: float) -> None:
    db.execute("CREATE EXTENSION pg_trgm")
    db.execute("CREATE TABLE peer AS SELECT key, metadata ->> 'words' AS words FROM profidb.images")
    for name, (index, statement) in PEERS.items():
        db.execute(f"CREATE INDEX trigrams ON peer USING {index}".encode())
        db.execute("VACUUM ANALYZE peer")
        median, found = timed(db, statement, [{"words": words} for words in queries])
        short = statistics.mean(len(rows) < 10 for rows in found)
        print(f"pg_trgm, {name}: {median:.1f} ms, {median / ours:.1f} times ours, {short:.0%} short lists")
        db.execute("DROP INDEX trigrams")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.words", description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="word marks to store")
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--checked", type=int, default=20, help="queries that are also searched exactly")
    parser.add_argument("--names", type=Path, help="a file of real names to imitate, one a line")
    options = parser.parse_args()
    names = options.names.read_text(encoding="utf-8").splitlines() if options.names else english()
    queries = invented(names, options.queries, seed=2)
    with TemporaryDirectory() as folder:
        server = Server(Path(folder, "home"))
        try:
            with psycopg.connect(server.start()) as db:
                migrate(db)
            with psycopg.connect(server.url(), autocommit=True) as db:
                load(db, invented(names, options.size, seed=1))
                compare(db, queries, search(db, queries, options.checked))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
