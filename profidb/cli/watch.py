"""`profidb watch`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from profidb.cli.options import crop_option, filter_option, objects_option, output_option
from profidb.errors import UnknownKeyError

if TYPE_CHECKING:
    from profidb.client.clients import Client
    from profidb.client.watch import Hit, Watch

report_option = output_option(
    "--report", "Also write the hits as an HTML report, or as CSV if FILE ends in .csv."
)


@click.group("watch", invoke_without_command=True)
@report_option
@json_option
@db_option
@click.pass_context
def command(ctx: click.Context, **options: Any) -> None:
    """Watch new filings for look-alikes of your marks. With no subcommand, list the hits."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(hits, **options)
    elif options["report"] and ctx.invoked_subcommand != "hits":
        raise click.UsageError("--report goes with hits")
    else:
        # Options before the subcommand count as its own: a --db there must not be dropped.
        given = {name: value for name, value in options.items() if value is not None}
        ctx.default_map = {ctx.invoked_subcommand: given}


@command.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--key", help="Watch a stored image in place of a file.")
@click.option("--name", help="Default: the file's name, or the key.")
@click.option("--minimum", type=click.FloatRange(0, 1), help="The lowest score that is a hit.")
@filter_option
@crop_option
@objects_option
@click.option("--replace", is_flag=True, help="Change the watch of that name. It keeps its start.")
@json_option
@db_option
def add(
    file: Path | None, key: str | None, name: str | None, as_json: bool, url: str | None, **options: Any
) -> None:
    """Watch FILE or a stored image from now on. Images that are already stored are for `search`."""
    if (file is None and options["objects"] is None) == (key is None):
        raise click.UsageError("give a FILE or --objects, or else --key")
    name = name or key or (printable(file.name) if file else None)
    if name is None:
        raise click.UsageError("a watch of objects needs a --name")
    with open_database(url, writes=True) as db:
        watch = db.watch(name, file, key=key, **options)
    if as_json:
        echo_json(watch.to_json())
    else:
        click.echo(printable(f"Watching {watch.name}: {_settings(watch)}"))


@command.command("list")
@json_option
@db_option
def list_watches(as_json: bool, url: str | None) -> None:
    """List the watches."""
    with open_database(url) as db:
        watches = db.watches()
    for watch in watches:
        if as_json:
            echo_json(watch.to_json())
        else:
            click.echo(printable(f"{watch.name}: {_settings(watch)}"))
    if not watches:
        say("No watches.")


@command.command()
@click.argument("name", required=False)
@report_option
@json_option
@db_option
def hits(name: str | None, report: Path | None, as_json: bool, url: str | None) -> None:
    """List unacknowledged hits. With NAME, only those of that watch."""
    with open_database(url) as db:
        found: dict[str, list[Hit]] = defaultdict(list)
        for hit in db.hits(name):
            found[hit.watch].append(hit)
            if as_json:
                echo_json(hit.to_json())
            else:
                click.echo(printable(f"{hit.watch}  {hit.score:.3f}  {hit.added_at:%Y-%m-%d}  {hit.key}"))
        watches = [watch for watch in db.watches() if name in (None, watch.name)]
        if watches:
            say(f"{counted(sum(map(len, found.values())), 'hit')}; watches checked: {len(watches)}.")
        else:
            say("No watches: start one with `profidb watch add FILE`.")
        warn_of_backlog(db)
        if report:
            _write_report(db, report, watches, found)


@command.command()
@click.argument("name")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@click.option("--image-id", type=int, help="From hits --json: fail if the image has been replaced since.")
@db_option
def ack(name: str, keys: tuple[str, ...], image_id: int | None, url: str | None) -> None:
    """Acknowledge hits of the watch NAME. They are no longer listed."""
    if image_id is not None and len(keys) > 1:
        raise click.UsageError("--image-id goes with one KEY")
    keys, done = tuple(dict.fromkeys(keys)), 0
    with open_database(url, writes=True) as db:
        for key in keys:
            try:
                if db.acknowledge(name, key, image_id):
                    done += 1
                else:
                    say(f"{key}: not acknowledged, since it has been replaced or removed")
            except UnknownKeyError as error:
                say(str(error))
    say(f"Acknowledged {counted(done, 'hit')}.")
    if done < len(keys):
        raise SystemExit(1)


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@db_option
def remove(names: tuple[str, ...], url: str | None) -> None:
    """End watches."""
    with open_database(url, writes=True) as db:
        missing = [name for name in dict.fromkeys(names) if not db.unwatch(name)]
    for name in dict.fromkeys(names):
        say(f"There is no watch named {name!r}." if name in missing else f"Removed {name}")
    if missing:
        raise SystemExit(1)


def _settings(watch: "Watch") -> str:
    filtered = f", filter {json.dumps(watch.filter, ensure_ascii=False)}" if watch.filter else ""
    return f"since {watch.created_at:%Y-%m-%d %H:%M}, minimum {watch.minimum:g}{filtered}"


def _write_report(db: "Client", path: Path, watches: list["Watch"], found: dict[str, list["Hit"]]) -> None:
    from profidb.report.results import Results
    from profidb.report.save import save_report

    results = [
        Results(
            watch.name, db.watched(watch.name).source, found[watch.name], note=f"Watched {_settings(watch)}"
        )
        for watch in watches
    ]
    save_report(path, results, db.source, {}, title="Watch report")
    say(f"Saved {path}")
