import click

from profidb.cli.common import db_option, given_url, open_database, say
from profidb.database.revision import REVISION, needs_upgrade


@click.command("migrate")
@db_option
@click.option(
    "--sql",
    is_flag=True,
    help="Print the script and run nothing. With no URL, the one for an empty database.",
)
def command(url: str | None, sql: bool) -> None:
    """Install or upgrade the schema, in one transaction. It needs no superuser once pgvector exists."""
    if sql:
        return _print_script(given_url(url))
    with open_database(url, writes=True) as db:
        changed = db.migrate()
    say(f"The schema is {'now' if changed else 'already'} at {REVISION}.")


def _print_script(url: str | None) -> None:
    from profidb.client.failures import translated
    from profidb.database.migrate import installed_revision, upgrade_script

    installed = None
    if url:
        with open_database(url) as db, translated():
            installed = installed_revision(db.link().rows)
    if needs_upgrade(installed):
        click.echo(f"BEGIN;\n\n{upgrade_script(installed)}\nCOMMIT;".encode())
    else:
        say(f"The schema is already at {REVISION}.")
