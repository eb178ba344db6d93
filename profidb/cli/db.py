import os

import click

from profidb.cli.common import say


@click.group("db")
def command() -> None:
    """The embedded server, whose data is under PROFIDB_HOME."""


@command.command()
def start() -> None:
    """Start it, creating it on first use."""
    from profidb.database.embedded import Server

    server = Server()
    server.start()
    say(f"The server in {server.home} is running.")


@command.command()
def stop() -> None:
    """Stop it. The next command that needs it starts it again."""
    from profidb.database.embedded import Server

    server = Server()
    say(f"The server in {server.home} {'has stopped' if server.stop() else 'was not running'}.")


@command.command()
def refresh() -> None:
    """Download the newest PostgreSQL 18 and pgvector, and restart it on them if it is running."""
    from profidb.database import programs
    from profidb.database.embedded import Server

    server = Server()
    newer = programs.refresh()
    if server.stop():  # even with nothing newer, since another home may have fetched it
        server.start()
    build = "PostgreSQL {postgresql} with pgvector {pgvector}".format(**programs.versions())
    say(f"The server now has {build}." if newer else f"The server has {build}, the channel's newest.")


@command.command()
def url() -> None:
    """Start it and print its libpq URL."""
    from profidb.database.embedded import Server

    click.echo(Server().start())


# -h is left to psql, along with all its other options.
@command.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def psql(arguments: tuple[str, ...]) -> None:
    """Start it and open psql on it. ARGUMENTS go to psql."""
    from profidb.database.embedded import Server
    from profidb.database.programs import program

    path = str(program("psql"))
    os.execv(path, [path, "--dbname", Server().start(), *arguments])
