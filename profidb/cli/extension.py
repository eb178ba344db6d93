from pathlib import Path

import click

from profidb.cli.common import printable, say


@click.group("extension")
def command() -> None:
    """Files for CREATE EXTENSION profidb."""


@command.command()
@click.option("--pg-config", default="pg_config", metavar="PROGRAM", help="The server's pg_config.")
@click.option(
    "--to", "folder", type=click.Path(file_okay=False, path_type=Path), help="Write to this folder instead."
)
def install(pg_config: str, folder: Path | None) -> None:
    """Put the control file and scripts into a server's extension folder."""
    from profidb.database.extension import extension_folder, install_extension

    for path in install_extension(folder or extension_folder(pg_config)):
        click.echo(printable(str(path)))
    say("Now run, in the database: CREATE EXTENSION profidb CASCADE; or ALTER EXTENSION profidb UPDATE;")
