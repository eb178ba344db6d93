"""profidb search"""

import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from profidb.cli.common import (
    db_option,
    echo_json,
    json_option,
    open_database,
    printable,
    say,
    warn_of_backlog,
    workers_option,
)
from profidb.cli.hints import shortfall, unknown_classes
from profidb.cli.options import crop_option, filter_option, mode_option, objects_option, output_option
from profidb.cli.queries import Query, described, in_background, in_order
from profidb.description import Box, SuppliedObject
from profidb.ingest.pool import Pool
from profidb.models import MAX_MATCHES, Metadata

if TYPE_CHECKING:
    from profidb.client.clients import Client

METADATA_WIDTH = 70  # characters of a match's metadata that its line shows on a terminal
KEY_WIDTH = 60  # a longer key does not widen the column for the others


@click.command("search")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--key", help="Search by this stored image, which is left out of the result.")
@objects_option
@click.option(
    "-k", type=click.IntRange(1, MAX_MATCHES), default=10, show_default=True, help="How many matches."
)
@mode_option
@click.option(
    "--threshold",
    type=click.IntRange(min=0),
    metavar="N",
    help="Drop images that lack more than N of the query's objects of any one class. "
    "Default: 1 in objects mode, else off.",
)
@filter_option
@click.option("--exact", is_flag=True, help="Scan everything, with no approximate index.")
@crop_option
@json_option
@output_option("--report", "Also write a report with pictures: .html, or .csv for a table.")
@workers_option
@db_option
def command(
    paths: tuple[str, ...],
    key: str | None,
    objects: list[SuppliedObject] | None,
    crop: Box | None,
    as_json: bool,
    report: Path | None,
    workers: int | None,
    url: str | None,
    **options: Any,
) -> None:
    """Find look-alikes of files, of a stored image or of a list of objects.

    Each PATH is an image, a folder or zip archive of images, or - for standard input.
    """
    if bool(paths) + (key is not None) + (objects is not None) != 1:
        raise click.UsageError("Give exactly one of PATH..., --key and --objects.")

    with ExitStack() as stack:
        pool = stack.enter_context(Pool(workers))
        # Loading the extractor takes about as long as loading the driver and connecting: do both at once.
        pending = in_background(described(pool, paths, crop))
        db = stack.enter_context(open_database(url))
        warn_of_backlog(db)

        def answer(query: Query) -> Query:
            if query.description is not None:
                query.matches = db.search(description=query.description, **options)
            return query

        if paths:
            queries: Iterable[Query] = in_order(answer, pending, pool.workers)
        elif key is not None:
            matches = db.search(key=key, crop=crop, **options)
            queries = [Query(key, db.source(key) if report else None, matches=matches)]
        else:
            description = db.describe(objects=objects, crop=crop)
            for hint in unknown_classes(db, objects or []):
                say(hint)
            queries = [answer(Query("objects", description, description))]

        failed, kept = False, []
        for query in queries:
            failed |= query.error is not None
            _print(query, as_json, titled=len(paths) > 1 or any(path != query.name for path in paths))
            if query.error is None and (cause := shortfall(db, len(query.matches), key, options)):
                say(f"{query.name}: {cause}")
            if report:
                kept.append(query)
        if report:
            _save_report(report, db, kept, options | {"crop": crop})
    if failed:
        raise SystemExit(1)


def _print(query: Query, as_json: bool, titled: bool) -> None:
    if query.error is not None:
        say(f"Error: {query.name}: {query.error}")
    if as_json:
        error = {} if query.error is None else {"error": query.error}
        echo_json({"query": query.name, "matches": [match.to_json() for match in query.matches], **error})
    elif query.matches:
        keys = [printable(match.key) for match in query.matches]
        width = max((len(key) for key in keys if len(key) <= KEY_WIDTH), default=0)
        lines = [
            f"{rank:>4}  {match.score:.3f}  {key:<{width}}  {_brief(match.metadata)}".rstrip()
            for rank, (match, key) in enumerate(zip(query.matches, keys, strict=True), 1)
        ]
        click.echo(
            "\n".join([click.style(printable(query.name), bold=True), *lines, ""] if titled else lines)
        )


def _brief(metadata: Metadata) -> str:
    text = " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for name, value in metadata.items()
    )
    cut = len(text) > METADATA_WIDTH and sys.stdout.isatty()
    return printable(text[: METADATA_WIDTH - 3] + "..." if cut else text)


def _save_report(path: Path, db: "Client", queries: list[Query], settings: dict[str, Any]) -> None:
    from profidb.report.results import Results
    from profidb.report.save import save_report

    results = [Results(query.name, query.source, query.matches, query.error) for query in queries]
    save_report(path, results, db.source, settings)
    say(f"Wrote {path}")
