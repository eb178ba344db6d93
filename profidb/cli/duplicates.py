"""profidb duplicates"""

import click

from profidb.cli.common import (
    counted,
    db_option,
    echo_json,
    json_option,
    open_database,
    printable,
    say,
    warn_of_backlog,
)


@click.command()
@json_option
@db_option
def command(as_json: bool, url: str | None) -> None:
    """List groups of stored marks that are the same picture, also if re-encoded or resized.

    Word marks with the same words are a group too. It prints a group a line, with tabs between the keys.
    """
    with open_database(url) as db:
        groups = db.duplicates(progress=True)
        warn_of_backlog(db)
    for keys in groups:
        if as_json:
            echo_json({"keys": keys})
        else:
            click.echo("\t".join(map(printable, keys)))
    say(f"{counted(len(groups), 'group')} of copies, with {counted(sum(map(len, groups)), 'mark')}.")
