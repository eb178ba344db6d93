"""python -m benchmarks.scale"""

import json
import os
import platform
import re
import time
from pathlib import Path

import click
import psycopg

from benchmarks.scale import report
from benchmarks.scale.collection import BATCH, Collection
from benchmarks.scale.steps import PEERS, STEPS, Run
from profidb.database.embedded import Server

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(
    help="Measure profidb on a folder of real MARKS, beside a network with pgvector. FOLDER is for the work."
    f"\n\nSTEPS, by default all: {', '.join(STEPS)}."
)
@click.argument("marks", type=FOLDER)
@click.argument("folder", type=FOLDER)
@click.argument("steps", nargs=-1, type=click.Choice(list(STEPS)), metavar="[STEPS]...")
@click.option("--size", default=100_000, show_default=True, help=f"Marks to store, a multiple of {BATCH}.")
@click.option("--channels", type=click.Choice(list(PEERS)), default="all", show_default=True)
@click.option(
    "--queries", default=200, show_default=True, type=click.IntRange(1, 240), help="For each latency."
)
def main(marks: Path, folder: Path, steps: tuple[str, ...], size: int, channels: str, queries: int) -> None:
    if size < BATCH or size % BATCH:
        raise click.BadParameter(f"must be a multiple of {BATCH}", param_hint="--size")
    collection = Collection(folder / "marks", size)
    collection.fill(marks)

    saved = folder / f"results-{channels}-{size}.json"
    results = json.loads(saved.read_text()) if steps and saved.exists() else {}
    server = Server(folder / f"server-{channels}-{size}")
    run = Run(server, collection, channels, queries)
    try:
        results |= {"size": size, "peer": PEERS[channels].MODEL, "machine": _machine(server.start())}
        for name in steps or STEPS:
            start = time.monotonic()
            results[name] = STEPS[name](run)
            saved.write_text(json.dumps(results, indent=1))
            click.echo(
                f"{name} took {time.monotonic() - start:.0f} s: {json.dumps(results[name])[:400]}", err=True
            )
    finally:
        server.stop()
    click.echo(report.markdown(results))


def _machine(url: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    with psycopg.connect(url) as sql:
        [(postgres, pgvector)] = sql.execute(
            "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
        )
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, PostgreSQL {postgres}, pgvector {pgvector}"


if __name__ == "__main__":
    main()
