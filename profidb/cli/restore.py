"""profidb restore"""

from pathlib import Path

import click

from profidb.cli.common import db_option, echo_json, json_option, open_database, say, workers_option


@click.command("restore")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Overwrite keys that hold other images.")
@workers_option
@json_option
@db_option
def command(folder: Path, replace: bool, workers: int | None, as_json: bool, url: str | None) -> None:
    """Bring back all that `profidb export` wrote to FOLDER. Running it again resumes."""
    with open_database(url, writes=True) as db:
        report = db.restore(folder, replace=replace, workers=workers, progress=True)
    for name in report.kept:
        say(f"Note: there is already a watch named {name!r}, which stays as it is.")
    for problem in report.failed:
        say(f"Failed {problem.path}: {problem.reason}")
    if as_json:
        echo_json(report.to_json())
    else:
        marks = report.marks
        click.echo(f"Marks: {marks.added:,} added, {marks.updated:,} updated, {marks.unchanged:,} unchanged.")
        click.echo(
            f"Taught classes: {report.classes:,}. Queued images: {report.queued:,}. "
            f"Watches: {report.watches:,}. Matters: {report.matters:,}. Failed: {len(report.failed):,}."
        )
    if report.failed:
        raise SystemExit(1)
