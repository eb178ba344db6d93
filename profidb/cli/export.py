"""profidb export"""

import shlex
from pathlib import Path

import click

from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--visible", is_flag=True, help="Under row-level security, export the images that the role sees."
)
@json_option
@db_option
def command(folder: Path, visible: bool, as_json: bool, url: str | None) -> None:
    """Write the originals to FOLDER, with a manifest of keys, metadata and supplied objects."""
    with open_database(url) as db:
        written = db.export(folder, visible=visible, progress=True)
        backlog = db.backlog()
    manifest = folder / "manifest.jsonl"
    if left_out := backlog.queued + backlog.failed:
        say(f"Warning: not exported: {counted(left_out, 'image')} still queued or failed.")
    if as_json:
        echo_json({"exported": written, "manifest": str(manifest)})
    else:
        click.echo(f"Exported {counted(written, 'image')}.")
        say(
            "Read them back with: " + shlex.join(["profidb", "add", str(folder), "--manifest", str(manifest)])
        )
