"""profidb reindex"""

import click

from profidb.cli.common import (
    counted,
    db_option,
    echo_json,
    json_option,
    open_database,
    say,
    scheduler_option,
    workers_option,
)


@click.command()
@click.option("--force", is_flag=True, help="Describe everything again, also what is up to date.")
@workers_option
@scheduler_option
@json_option
@db_option
def command(force: bool, workers: int | None, scheduler: str | None, as_json: bool, url: str | None) -> None:
    """Describe stored pictures in the channels that are missing or out of date.

    Searches and adds go on meanwhile. A channel counts once it is complete. Running it again resumes.
    """
    with open_database(url, writes=True) as db:
        report = db.reindex(workers=workers, scheduler=scheduler, progress=True, force=force)
    for key, reason in report.failed.items():
        say(f"Failed {key}: {reason}")
    if as_json:
        echo_json(report.to_json())
    elif report.extracted or report.switched:
        counting = f"; searches now use {', '.join(report.channels)}" if report.channels else ""
        click.echo(f"Described {counted(report.extracted, 'image')}{counting}")
    elif not report.failed:
        click.echo("Nothing to do: every channel is up to date")
    if report.failed:
        say("Those stay stored, and are found by the channels that could describe them.")
        raise SystemExit(1)
