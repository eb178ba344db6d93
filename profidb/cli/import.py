"""profidb import"""

import click

from profidb.cli.add import INTERRUPTED, totals
from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say, workers_option

# An office sends a picture of each word mark, and each of those is skipped.
MOST_SKIPPED_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.option("--back-file", is_flag=True, help="These are old filings: they are no hits for watches.")
@workers_option
@json_option
@db_option
def command(
    paths: tuple[str, ...], back_file: bool, workers: int | None, as_json: bool, url: str | None
) -> None:
    """Import a trademark office's records and pictures from files, folders and zip archives.

    It reads WIPO ST.66 and ST.96, EUIPO's bulk files, and the USPTO's daily and annual XML.
    Records and pictures may come in any order, and in different runs.
    A bad record is reported and the rest go on. Running it again resumes.
    """
    with open_database(url, writes=True) as db:
        try:
            report = db.import_records(paths, back_file=back_file, workers=workers, progress=True)
        except KeyboardInterrupt:
            say(INTERRUPTED)
            raise SystemExit(1) from None
    for label, problems in (
        ("Skipped", report.skipped[:MOST_SKIPPED_SHOWN]),
        ("Warning", report.warnings),
        ("Failed", report.failed),
    ):
        for problem in problems:
            say(f"{label} {problem.path}: {problem.reason}")
    if len(report.skipped) > MOST_SKIPPED_SHOWN and not as_json:
        say(f"{counted(len(report.skipped) - MOST_SKIPPED_SHOWN, 'more file')} skipped; --json lists all.")
    if report.no_picture:
        say(f"Without a picture: {counted(report.no_picture, 'figurative mark')}, found by words and codes.")
    if report.waiting:
        say(f"Without a record: {counted(report.waiting, 'picture')}, kept until the records come.")
    if as_json:
        echo_json(report.to_json())
    else:
        click.echo(f"{totals(report)}; {counted(report.pictures, 'picture')} joined")
    if report.failed:
        raise SystemExit(1)
