import click

from profidb.cli.common import db_option, given_url, open_database, say
from profidb.database.revision import REVISION


@click.command("migrate")
@db_option
@click.option("--sql", is_flag=True, help="Print a script that installs or upgrades, without connecting.")
def command(url: str | None, sql: bool) -> None:
    """Install or upgrade the schema, in one transaction. It needs no superuser once pgvector exists."""
    if sql:
        from profidb.database.migrate import script_for_any_database

        click.echo(f"BEGIN ISOLATION LEVEL READ COMMITTED;\n\n{script_for_any_database()}\nCOMMIT;".encode())
        return
    if not given_url(url):
        from profidb.database.embedded import Server

        Server().start(refresh=False)  # an upgrade needs no network
    with open_database(url, writes=True) as db:
        changed = db.migrate()
    say(f"The schema is {'now' if changed else 'already'} at {REVISION}.")
