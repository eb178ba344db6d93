"""profidb channels"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say
from profidb.cli.options import pass_to_subcommand
from profidb.models import Channel

if TYPE_CHECKING:
    from profidb.client.clients import Client


@click.group("channels", invoke_without_command=True)
@json_option
@db_option
@click.pass_context
def command(ctx: click.Context, **options: Any) -> None:
    """List the kinds of evidence that this database extracts and ranks by, or turn them on and off."""
    if ctx.invoked_subcommand is None:
        with open_database(options["url"]) as db:
            _show(db, options["as_json"])
    else:
        pass_to_subcommand(ctx, options)


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_option
@db_option
def enable(names: tuple[str, ...], as_json: bool, url: str | None) -> None:
    """Turn channels on. Each counts once `profidb reindex` or a worker has described the stored pictures."""
    with open_database(url, writes=True) as db:
        db.enable_channels(*names)
        _show(db, as_json)


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_option
@db_option
def disable(names: tuple[str, ...], as_json: bool, url: str | None) -> None:
    """Turn channels off. What they have stored is kept."""
    with open_database(url, writes=True) as db:
        db.disable_channels(*names)
        _show(db, as_json)


def state(channel: Channel) -> str:
    if not channel.enabled:
        return "off"
    counts = (
        (channel.pending, "pending"),
        (channel.outdated, "in an older version"),
        (channel.failed, "that it cannot describe (see profidb.pending)"),
    )
    notes = [f"{counted(number, 'picture')} {what}" for number, what in counts if number]
    return "; ".join(["on" if channel.counting else "on, but not counting yet", *notes])


def _show(db: Client, as_json: bool) -> None:
    channels = db.channels()
    for channel in channels:
        if as_json:
            echo_json(asdict(channel))
        else:
            click.echo(f"{channel.name:<10}{state(channel)}")
    if any(channel.enabled and (channel.pending or channel.outdated) for channel in channels):
        say("Run `profidb reindex` to describe the pictures that are pending.")
