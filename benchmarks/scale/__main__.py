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
from benchmarks.scale.collection import SHARD, Collection
from benchmarks.scale.steps import STEPS, Run
from profidb.database.embedded import Server

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(
    help=f"Measure profidb beside DINOv2-small with pgvector.\n\nSTEPS, by default all: {', '.join(STEPS)}."
)
@click.argument("folder", type=FOLDER)
@click.argument("steps", nargs=-1, type=click.Choice(list(STEPS)), metavar="[STEPS]...")
@click.option("--size", default=100_000, show_default=True, help=f"Images to store, a multiple of {SHARD}.")
@click.option(
    "--queries", default=200, show_default=True, type=click.IntRange(1, 900), help="For each latency."
)
@click.option(
    "--retrieval", type=FOLDER, help="A retrieval benchmark's folder. Default: build one in FOLDER."
)
@click.option("--render-only", is_flag=True, help="Fill FOLDER with the drawings, and measure nothing.")
def main(
    folder: Path, steps: tuple[str, ...], size: int, queries: int, retrieval: Path | None, render_only: bool
) -> None:
    if size < SHARD or size % SHARD:
        raise click.BadParameter(f"must be a multiple of {SHARD}", param_hint="--size")
    Collection(folder / "drawings", size).render()
    if render_only:
        return

    saved = folder / f"results-{size}.json"
    results = json.loads(saved.read_text()) if steps and saved.exists() else {"size": size}
    server = Server(folder / f"server-{size}")
    run = Run(server, folder / "drawings", size, queries, retrieval or folder / "retrieval")
    try:
        results["machine"] = _machine(server.start())
        for name in steps or STEPS:
            start = time.monotonic()
            results[name] = STEPS[name](run)
            saved.write_text(json.dumps(results, indent=1))
            click.echo(
                f"{name} took {time.monotonic() - start:.0f} s: {json.dumps(results[name])[:400]}", err=True
            )
    finally:
        server.stop()
    report.plot(results, saved.with_suffix(".png"))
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
