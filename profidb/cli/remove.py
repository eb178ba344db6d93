"""profidb remove"""

import click

from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say


@click.command("remove")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@json_option
@db_option
def command(keys: tuple[str, ...], as_json: bool, url: str | None) -> None:
    """Remove stored images, with their originals. An unknown key is reported, and the rest go on."""
    with open_database(url, writes=True) as db:
        removed = set(db.remove(*keys))
    missing = [key for key in dict.fromkeys(keys) if key not in removed]
    for key in missing:
        say(f"Error: no image has the key {key!r}")
    if as_json:
        echo_json({"removed": len(removed), "missing": missing})
    else:
        click.echo(f"Removed {counted(len(removed), 'image')}.")
    if missing:
        raise SystemExit(1)
