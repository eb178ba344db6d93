"""profidb watch: starting, listing and ending watches. The commands for their hits are in watch_hits.py."""

from pathlib import Path
from typing import Any

import click

from profidb.cli import watch_hits
from profidb.cli.add import show_report
from profidb.cli.common import (
    db_option,
    echo_json,
    json_option,
    open_database,
    printable,
    say,
    workers_option,
)
from profidb.cli.options import (
    crop_option,
    encoding_option,
    filter_option,
    objects_option,
    parse_fields,
    pass_to_subcommand,
)


@click.group("watch", invoke_without_command=True, commands=watch_hits.COMMANDS)
@watch_hits.report
@json_option
@db_option
@click.pass_context
def command(ctx: click.Context, **options: Any) -> None:
    """Watch new filings for look-alikes of your marks. With no subcommand, list the hits."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(watch_hits.hits, **options)
    elif options["report"] and ctx.invoked_subcommand != "hits":
        raise click.UsageError("--report goes with hits")
    else:
        pass_to_subcommand(ctx, options)


def _settings_options(function: Any) -> Any:
    options = [
        click.option("--minimum", type=click.FloatRange(0, 1), help="The lowest score that is a hit."),
        filter_option,
        click.option(
            "--unclassified/--no-unclassified",
            default=True,
            help="Whether a filing with no classes or codes passes a filter on them. Default: it does.",
        ),
        click.option(
            "--leave-out", "owners", multiple=True, metavar="OWNER", help="No hits of this owner. Repeatable."
        ),
        click.option(
            "--set",
            "fields",
            multiple=True,
            metavar="FIELD=VALUE",
            help="The watch's own metadata, such as its tenant. Repeatable.",
        ),
        click.option("--replace", is_flag=True, help="Change the watch of that name. It keeps its start."),
        json_option,
        db_option,
    ]
    for option in reversed(options):
        function = option(function)
    return function


@command.command()
@click.argument("file", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--key", help="Watch a stored mark in place of a file.")
@click.option("--words", metavar="TEXT", help="Watch a word mark, or state the words of the picture.")
@click.option("--name", help="Default: the file's name, the key or the words.")
@crop_option
@objects_option
@_settings_options
def add(
    file: Path | None,
    key: str | None,
    name: str | None,
    fields: tuple[str, ...],
    as_json: bool,
    url: str | None,
    **options: Any,
) -> None:
    """Watch FILE, a stored mark or words from now on. Marks that are already stored are for `search`."""
    pictured = file is not None or options["objects"] is not None
    if (pictured and key is not None) or not (pictured or key is not None or options["words"] is not None):
        raise click.UsageError("give a FILE or --objects, or else --key or --words")
    if file and file.is_dir():
        raise click.UsageError(f"{file} is a folder: watch all its marks with `profidb watch load`")
    name = name or key or (printable(file.name) if file else options["words"])
    if name is None:
        raise click.UsageError("a watch of objects needs a --name")
    with open_database(url, writes=True) as db:
        metadata = parse_fields(fields, db.read_fields) or None
        watch = db.watch(name, file, key=key, metadata=metadata, **options)
        for notice in watch.notices:
            say(f"Note: {notice}")
        if as_json:
            echo_json(watch.to_json())
        else:
            click.echo(printable(f"Watching {watch.name}: {watch_hits.settings(db, [watch])[watch.id]}"))


@command.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--manifest", type=click.Path(exists=True, dir_okay=False), help="Keys, words and owners, as for `add`."
)
@encoding_option
@click.option(
    "--stored",
    multiple=True,
    metavar="FILTER",
    help="Watch the stored marks that pass this filter, such as 'owner~acme'. Repeatable.",
)
@click.option("--own-filings", is_flag=True, help="Also list the filings of each mark's own owner.")
@workers_option
@_settings_options
def load(
    paths: tuple[str, ...],
    stored: tuple[str, ...],
    fields: tuple[str, ...],
    as_json: bool,
    url: str | None,
    **options: Any,
) -> None:
    """Watch a portfolio: files, folders, zip archives and a manifest, or stored marks.

    Each watch is named by its mark's key. A bad mark is reported and the rest go on.
    Running it again starts only the watches that are missing.
    """
    if bool(paths or options["manifest"]) == bool(stored):
        raise click.UsageError("give a PATH or --manifest, or else --stored")
    with open_database(url, writes=True) as db:
        metadata = parse_fields(fields, db.read_fields) or None
        report = db.watch_many(
            paths, stored=list(stored) or None, metadata=metadata, progress=True, **options
        )
    for notice in report.notices:
        say(f"Note: {notice}")
    show_report(report, as_json)


@command.command("list")
@json_option
@db_option
def list_watches(as_json: bool, url: str | None) -> None:
    """List the watches."""
    with open_database(url) as db:
        watches = db.watches()
        names, settings = watch_hits.names(watches), watch_hits.settings(db, watches)
    for watch in watches:
        if as_json:
            echo_json(watch.to_json())
        else:
            click.echo(printable(f"{names[watch.id]}: {settings[watch.id]}"))
    if not watches:
        say("No watches.")


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@db_option
def remove(names: tuple[str, ...], url: str | None) -> None:
    """End watches. Their verdicts go with them."""
    with open_database(url, writes=True) as db:
        missing = [name for name in dict.fromkeys(names) if not db.unwatch(name)]
    for name in dict.fromkeys(names):
        say(f"There is no watch named {name!r}." if name in missing else f"Removed {name}")
    if missing:
        raise SystemExit(1)
