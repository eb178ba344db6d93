"""What the commands share: choosing the database, and writing to a terminal."""

import json
import os
import re
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from profidb.client.clients import Client

db_option = click.option(
    "--db", "url", metavar="URL", help="The database. Default: PROFIDB_URL, else the embedded server."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Extraction processes. Default: one per core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Extract on this Dask cluster, such as tcp://host:8786."
)

# Control characters, line separators, overrides of the writing direction, and undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def given_url(url: str | None) -> str | None:
    """The server that the user chose, or None for the embedded one."""
    if url is not None and not url.strip():
        # Most likely an unset shell variable, and the embedded server is not what was meant.
        raise click.BadParameter("the URL is empty", param_hint="--db")
    return url or os.environ.get("PROFIDB_URL") or None


def open_database(url: str | None, *, writes: bool = False) -> Client:
    """A client on the chosen database. A command that writes says which that is."""
    import profidb

    url = given_url(url)
    db = profidb.connect(url) if url else profidb.embedded()
    if writes:
        say(f"Database: {db.name}")
    return db


def warn_of_backlog(db: Client) -> None:
    backlog = db.backlog()
    if backlog.queued:
        say(f"Warning: not searched: {counted(backlog.queued, 'image')} still queued for `profidb worker`.")
    if backlog.failed:
        say(f"Warning: not searched: {counted(backlog.failed, 'image')} that failed; see profidb.failures.")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or forge a line."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    """One line of progress or warning, on stderr."""
    click.echo(printable(message), err=True)


def echo_json(document: Any) -> None:
    """One line of JSON on stdout, in ASCII so that any file name survives any locale."""
    click.echo(json.dumps(document, default=str))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
