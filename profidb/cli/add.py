"""profidb add"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click

from profidb.cli.common import (
    db_option,
    echo_json,
    json_option,
    open_database,
    say,
    scheduler_option,
    workers_option,
)
from profidb.cli.options import encoding_option
from profidb.loading.reports import AddReport

INTERRUPTED = "Interrupted. What was stored is kept; run the same command again to resume."


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--manifest",
    type=click.Path(exists=True, dir_okay=False),
    help="Keys and metadata, from CSV, TSV, JSON Lines or xlsx.",
)
@encoding_option
@click.option(
    "--coco",
    type=click.Path(exists=True, dir_okay=False),
    help="COCO annotations, whose labelled objects take the place of segmentation.",
)
@click.option("--replace", is_flag=True, help="Overwrite keys that hold other images.")
@workers_option
@scheduler_option
@json_option
@db_option
def command(
    paths: tuple[str, ...],
    manifest: str | None,
    encoding: str | None,
    coco: str | None,
    replace: bool,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    url: str | None,
) -> None:
    """Add files, folders and zip archives.

    A bad file is reported and the rest go on. Running it again resumes.
    With no PATH, the files are those that the manifest or the COCO file names,
    and rows with a key and words become word marks.
    """
    if not (paths or manifest or coco):
        raise click.UsageError("give a PATH, or --manifest or --coco")
    with open_database(url, writes=True) as db, _explaining():
        report = db.add_many(
            paths,
            manifest=manifest,
            coco=coco,
            encoding=encoding,
            replace=replace,
            workers=workers,
            scheduler=scheduler,
            progress=True,
        )
    show_report(report, as_json)


def totals(report: AddReport) -> str:
    return (
        f"{report.added:,} added, {report.updated:,} updated, {report.unchanged:,} unchanged, "
        f"{len(report.failed):,} failed, {len(report.skipped):,} skipped"
    )


def show_report(report: AddReport, as_json: bool) -> None:
    for label, problems in (("Skipped", report.skipped), ("Failed", report.failed)):
        for problem in problems:
            say(f"{label} {problem.path}: {problem.reason}")
    if as_json:
        echo_json(report.to_json())
    else:
        click.echo(totals(report))
    if report.failed:
        raise SystemExit(1)


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _explaining() -> Iterator[None]:
    """Tell how the manifest's columns were read, and what an interruption leaves."""
    log, handler = logging.getLogger("profidb.files"), _SayHandler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except KeyboardInterrupt:
        say(INTERRUPTED)
        raise SystemExit(1) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
