"""profidb export"""

import shlex
from pathlib import Path

import click

from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--visible", is_flag=True, help="Under row-level security, export what the role sees.")
@json_option
@db_option
def command(folder: Path, visible: bool, as_json: bool, url: str | None) -> None:
    """Write all your work to FOLDER: marks, taught classes, the queue, watches and matters."""
    with open_database(url) as db:
        written = db.export(folder, visible=visible, progress=True)
    if as_json:
        echo_json({"exported": written, "manifest": str(folder / "manifest.jsonl")})
    else:
        click.echo(f"Exported {counted(written, 'image')}, with any taught classes, watches and matters.")
        say("Read them back with: " + shlex.join(["profidb", "restore", str(folder)]))
