"""profidb search"""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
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
from profidb.cli.options import crop_option, filter_option, mode_option, objects_option, report_option
from profidb.cli.queries import Query, described, in_order
from profidb.description import Box, SuppliedObject
from profidb.errors import ImageError
from profidb.ingest.extraction import Job
from profidb.ingest.pool import Pool
from profidb.models import MAX_MATCHES, Metadata

if TYPE_CHECKING:
    from profidb.client.clients import Client

METADATA_WIDTH = 70  # characters of a match's metadata that its line shows on a terminal
FIELD_ORDER = {"words": -3, "owner": -2, "status": -1, "goods": 1}  # a cut line keeps what matters most
KEY_WIDTH = 60  # a longer key does not widen the column for the others


@click.command("search")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--key", help="Search by this stored image, which is left out of the result.")
@objects_option
@click.option("--words", multiple=True, metavar="TEXT", help="Search by these words. Repeatable.")
@click.option("--subject", multiple=True, metavar="TEXT", help="Search by what a mark shows. Repeatable.")
@click.option("--like", multiple=True, metavar="KEY", help="More like this stored mark. Repeatable.")
@click.option("--unlike", multiple=True, metavar="KEY", help="Less like this stored mark. Repeatable.")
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
@click.option("--why", is_flag=True, help="Give the reason under each match. A terminal always gets it.")
@json_option
@report_option("Also write a report: .pdf, .html, .xlsx or .csv.")
@workers_option
@db_option
def command(
    paths: tuple[str, ...],
    key: str | None,
    objects: list[SuppliedObject] | None,
    words: tuple[str, ...],
    subject: tuple[str, ...],
    crop: Box | None,
    why: bool,
    as_json: bool,
    report: Path | None,
    workers: int | None,
    url: str | None,
    **options: Any,
) -> None:
    """Find marks like a file, a stored mark, a list of objects, typed words or a typed subject.

    Each PATH is an image, a folder or zip archive of images, or - for standard input.
    Alone, each --words and each --subject is a query of its own. With one image, they join its query.
    """
    marks = bool(paths) + (key is not None) + (objects is not None)
    if marks > 1 or not (marks or words or subject or options["like"]):
        raise click.UsageError("Give exactly one of PATH..., --key and --objects; or --words or --subject.")
    if (words or subject) and (len(paths) > 1 or any(map(os.path.isdir, paths))):
        raise click.UsageError("--words and --subject join one image, not several.")
    if crop and not (paths or key or objects):
        raise click.UsageError("--crop needs an image.")
    texts = {"words": " ".join(words) if words else None, "subject": ", ".join(subject) if subject else None}

    with Pool(workers) as pool, open_database(url) as db:
        warn_of_backlog(db)
        for condition in db.filter_in_words(options["filter"]) if options["filter"] else ():
            if condition.startswith(("vienna ", "us_design ")):  # with the codes' headings
                say(f"Filter: {condition}")
        queries: Iterator[Query]
        if paths:
            names = db.run(db.session.known()).channels_for(options["mode"])
            alone = len(paths) == 1 and not os.path.isdir(paths[0])
            template = Job(b"", crop=crop, channels=names, words=texts["words"], urgent=alone)
            queries = (replace(query, arguments=texts) for query in described(pool, paths, template))
        elif key is not None:
            arguments = texts | {"key": key, "crop": crop}
            queries = iter([Query(key, db.source(key) if report else None, arguments=arguments)])
        elif objects is not None:
            description = db.describe(objects=objects, crop=crop)
            for hint in unknown_classes(db, objects):
                say(hint)
            queries = iter([Query("objects", description, description, texts)])
        else:
            typed = [Query(text, arguments={"words": text}) for text in words]
            typed += [Query(text, arguments={"subject": text}) for text in subject]
            queries = iter(typed or [Query(", ".join(options["like"]))])

        def answer(query: Query) -> Query:
            try:
                if query.error is None:
                    query.matches = db.search(description=query.description, **query.arguments, **options)
            except ImageError as error:
                query.error = str(error)
            return query

        failed, kept, said = False, [], set()
        for query in in_order(answer, queries, pool.workers):
            failed |= query.error is not None
            several = len(paths) > 1 or (not marks and len(words + subject) > 1)
            _print(
                query,
                as_json,
                why or sys.stdout.isatty(),
                titled=several or any(path != query.name for path in paths),
            )
            for notice in _notices(query):
                if notice not in said:
                    said.add(notice)
                    say(f"Note: {notice}")
            if query.error is None and (cause := shortfall(db, len(query.matches), key, options)):
                say(f"{query.name}: {cause}")
            if report:
                kept.append(query)
        if report:
            _save_report(report, db, kept, options | {"crop": crop})
    if failed:
        raise SystemExit(1)


def _notices(query: Query) -> list[str]:
    return getattr(query.matches, "notices", [])


def _print(query: Query, as_json: bool, why: bool, titled: bool) -> None:
    if query.error is not None:
        say(f"Error: {query.name}: {query.error}")
    if as_json:
        extras = {name: text for name, text in (("error", query.error), ("notices", _notices(query))) if text}
        echo_json({"query": query.name, "matches": [match.to_json() for match in query.matches], **extras})
    elif query.matches:
        keys = [printable(match.key) for match in query.matches]
        width = max((len(key) for key in keys if len(key) <= KEY_WIDTH), default=0)
        lines = [
            f"{rank:>4}  {match.score:.3f}  {key:<{width}}  {_brief(match.metadata)}".rstrip()
            + why * click.style(f"\n{'':13}{printable(match.evidence['reason'])}", dim=True)
            for rank, (match, key) in enumerate(zip(query.matches, keys, strict=True), 1)
        ]
        click.echo(
            "\n".join([click.style(printable(query.name), bold=True), *lines, ""] if titled else lines)
        )


def _brief(metadata: Metadata) -> str:
    text = " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for name, value in sorted(metadata.items(), key=lambda field: FIELD_ORDER.get(field[0], 0))
    )
    cut = len(text) > METADATA_WIDTH and sys.stdout.isatty()
    return printable(text[: METADATA_WIDTH - 3] + "..." if cut else text)


def _save_report(path: Path, db: Client, queries: list[Query], settings: dict[str, Any]) -> None:
    from profidb.report.results import Results

    results = [
        Results(
            query.name,
            query.source,
            query.matches,
            query.error,
            words=query.arguments.get("words"),
            subject=query.arguments.get("subject"),
        )
        for query in queries
    ]
    db.save_report(path, results, settings)
    say(f"Wrote {path}")
