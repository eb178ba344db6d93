import click

from profidb.cli.common import db_option, open_database, say
from profidb.database.revision import REVISION


@click.command("migrate")
@db_option
@click.option("--sql", is_flag=True, help="Print the install script for review, without connecting.")
def command(url: str | None, sql: bool) -> None:
    """Install or upgrade the schema, in one transaction. It needs no superuser once pgvector exists."""
    if sql:
        from profidb.database.migrate import upgrade_scripts

        click.echo("\n".join(["BEGIN;\n", *upgrade_scripts(), "COMMIT;"]).encode())
        return
    with open_database(url, writes=True) as db:
        changed = db.migrate()
    say(f"The schema is {'now' if changed else 'already'} at {REVISION}.")
