"""profidb status"""

from collections.abc import Iterator
from typing import Any

import click

from profidb.cli.channels import state
from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, printable
from profidb.cli.options import mode_option
from profidb.database.revision import PGVECTOR_ADVISED, numbers
from profidb.models import Channel, Mode, Status


@click.command("status")
@click.option("--recall", is_flag=True, help="Also measure the index against exact search, on stored images.")
@click.option(
    "--queries", type=click.IntRange(min=1), default=30, show_default=True, help="How many, for --recall."
)
@mode_option
@json_option
@db_option
def command(recall: bool, queries: int, mode: Mode, as_json: bool, url: str | None) -> None:
    """Show versions, counts, sizes, the queue and the health of the indexes."""
    with open_database(url) as db:
        status = db.status()
        found = db.recall(queries, mode=mode) if recall else None

    if as_json:
        echo_json({"database": db.name, **status.to_json(), **({"recall": found} if recall else {})})
        return
    lines = [("Database", db.name), *_lines(status)]
    if recall and found is None:
        lines.append(("Recall", "not measured: there are too few images"))
    elif recall:
        sample = counted(min(queries, status.images), "stored image")
        lines.append(("Recall", f"{found:.3f} of the exact top ten in {mode} mode, searching by {sample}"))
    for label, text in lines:
        click.echo(f"{label:<10}{printable(text)}")


def _lines(status: Status) -> Iterator[tuple[str, str]]:
    versions, sizes, queue = status.versions, status.sizes, status.queue
    installed = "extension" if versions["extension"] else "schema"
    yield "Server", f"PostgreSQL {versions['postgresql']}, pgvector {versions['pgvector']}"
    if numbers(versions["pgvector_library"]) < numbers(PGVECTOR_ADVISED):
        fixes = f"pgvector {versions['pgvector_library']} lacks the index fixes of {PGVECTOR_ADVISED}"
        yield "", f"{fixes}: upgrade it (the embedded server: `profidb db refresh`)"
    yield "Versions", f"{installed} {versions['schema']}, extractor {versions['extractor']}"
    yield (
        "Images",
        f"{status.images:,}, with {counted(status.objects, 'object')} in {counted(status.parts, 'part')}",
    )
    if status.no_picture:
        yield "", f"{counted(status.no_picture, 'figurative mark')} without a picture"
    if status.waiting_pictures:
        yield "", f"{counted(status.waiting_pictures, 'imported picture')} waiting for a record"
    yield (
        "Size",
        f"{_size(sizes['total'])}: originals {_size(sizes['originals'])}, indexes {_size(sizes['indexes'])}",
    )
    oldest = f", the oldest since {queue['oldest']}" if queue["oldest"] else ""
    failures = " (see profidb.failures)" if queue["failed"] else ""
    yield "Queue", f"{queue['queued']:,} waiting{oldest}; {queue['failed']:,} failed{failures}"
    for number, channel in enumerate(status.channels):
        yield "" if number else "Channels", f"{channel['name']}: {state(Channel(**channel))}"
    if status.reindex["pending"]:
        yield "Reindex", f"{counted(status.reindex['pending'], 'picture')} to describe: run `profidb reindex`"
    if status.damaged:
        damaged = counted(status.damaged, "image")
        yield (
            "DAMAGED",
            f"{damaged} half written, as by a restore over existing tables: run `profidb reindex`",
        )
    for number, index in enumerate(status.indexes):
        yield "" if number else "Indexes", f"{index['name']}: {_health(index)}"
    if not status.indexes:
        yield "Indexes", "none, so every search scans the whole collection"


def _health(index: dict[str, Any]) -> str:
    if index["deferred"]:
        return "left until the first load ends; if that was interrupted, run `profidb add` again"
    return f"valid, {_size(index['bytes'])}" if index["valid"] else "INVALID: rebuild it with REINDEX"


def _size(size: float) -> str:
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size / 1000:,.1f} TB"
