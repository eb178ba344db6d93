"""The commands of `profidb watch` that list, judge and send hits."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, cast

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
from profidb.cli.options import report_option
from profidb.errors import UnknownKeyError
from profidb.models import VERDICTS

if TYPE_CHECKING:
    from profidb.client.clients import Client
    from profidb.client.hits import Hit, Hits
    from profidb.client.watch import Watch
    from profidb.description import Box

LEFT_OUT = "Marks that were stored before a watch began are not listed, nor are hits that have a verdict."

report = report_option("Also write the hits as a report: .pdf, .html, .xlsx or .csv.")
keys_argument = click.argument("keys", nargs=-1, required=True, metavar="KEY...")


@click.command()
@click.argument("name", required=False)
@report
@json_option
@db_option
def hits(name: str | None, report: Path | None, as_json: bool, url: str | None) -> None:
    """List the open hits, the nearest opposition deadline first. With NAME, only those of that watch."""
    with open_database(url) as db:
        found, watches = db.hits(name), db.watches()
        shown = names(watches)
        for hit in found:
            if as_json:
                echo_json(hit.to_json())
            else:
                watch = shown.get(hit.watch_id, hit.watch)
                line = f"{watch}  {hit.score:.3f}  {hit.added_at:%Y-%m-%d}  {hit.key}"
                click.echo(printable(line + _deadline(hit.deadline)))
        watches = [watch for watch in watches if name in (None, watch.name, watch.ref)]
        if watches:
            say(f"{counted(len(found), 'hit')}; watches checked: {len(watches):,}.")
        else:
            say("No watches: start one with `profidb watch add FILE`.")
        for notice in found.notices:
            say(f"Warning: {notice}")
        warn_of_backlog(db)
        if report:
            _write_report(db, report, watches, found)


@click.command()
@click.argument("name")
@keys_argument
@click.option(
    "--verdict", type=click.Choice(VERDICTS), default="seen", show_default=True, help="What was decided."
)
@click.option("--note", metavar="TEXT", help="Kept with the verdict.")
@click.option("--image-id", type=int, help="From hits --json: fail if the image has been replaced since.")
@db_option
def ack(
    name: str, keys: tuple[str, ...], verdict: str, note: str | None, image_id: int | None, url: str | None
) -> None:
    """Close hits of the watch NAME with a verdict. They are no longer listed."""
    if image_id is not None and len(keys) > 1:
        raise click.UsageError("--image-id goes with one KEY")
    with open_database(url, writes=True) as db:
        _for_each(
            keys,
            lambda key: db.acknowledge(name, key, image_id, verdict=verdict, note=note),
            "Acknowledged",
            "not acknowledged, since it has been replaced or removed",
        )


@click.command()
@click.argument("name")
@keys_argument
@db_option
def reopen(name: str, keys: tuple[str, ...], url: str | None) -> None:
    """Undo the verdicts on hits of the watch NAME. They are listed again."""
    with open_database(url, writes=True) as db:
        _for_each(keys, lambda key: db.reopen(name, key), "Reopened", "it has no verdict to undo")


@click.command()
@click.argument("name", required=False)
@click.option("--key", help="Only the verdicts on this mark.")
@json_option
@db_option
def verdicts(name: str | None, key: str | None, as_json: bool, url: str | None) -> None:
    """List every verdict, newest first. With NAME, only those of that watch."""
    with open_database(url) as db:
        found = db.verdicts(name, key)
    for given in found:
        if as_json:
            echo_json(given.to_json())
            continue
        state = "" if given.current else " (undone)" if given.undone_at else " (superseded)"
        cells = [f"{given.judged_at:%Y-%m-%d %H:%M}", given.judged_by, given.watch, given.key]
        click.echo(printable("  ".join([*cells, given.verdict + state, given.note or ""]).rstrip()))
    if not found:
        say("No verdicts.")


@click.command()
@db_option
def check(url: str | None) -> None:
    """Score what is new and record the hits, so that every caller lists them quickly."""
    with open_database(url, writes=True) as db:
        say(f"Watches with something new: {db.check_watches():,}.")


@click.command()
@click.argument("name", required=False)
@click.option(
    "--to",
    multiple=True,
    required=True,
    envvar="PROFIDB_NOTIFY",
    show_envvar=True,
    metavar="URL",
    help="A webhook, or an Apprise URL such as mailtos://USER:PASSWORD@HOST?to=ADDRESS. Repeatable.",
)
@db_option
def notify(name: str | None, to: tuple[str, ...], url: str | None) -> None:
    """Send each address a digest of the open hits that it has not had. With NAME, those of that watch."""
    with open_database(url, writes=True) as db:
        for notice in db.hits(name).notices:
            say(f"Warning: {notice}")
        warn_of_backlog(db)
        say(f"Sent {counted(db.notify(to, name), 'hit')}.")


COMMANDS = [hits, ack, reopen, verdicts, check, notify]


def names(watches: list[Watch]) -> dict[int, str]:
    """By id, what to call each watch in a command. Tenants may use the same name."""
    uses = Counter(watch.name for watch in watches)
    return {watch.id: watch.ref if uses[watch.name] > 1 else watch.name for watch in watches}


def settings(db: Client, watches: list[Watch]) -> dict[int, str]:
    """By id, each watch's settings in words."""
    filters = {json.dumps(watch.filter): watch.filter for watch in watches if watch.filter}
    conditions = {text: db.filter_in_words(filter) for text, filter in filters.items()}
    return {
        watch.id: "; ".join(
            [
                f"since {watch.created_at:%Y-%m-%d %H:%M}, minimum {watch.minimum:g}",
                *conditions.get(json.dumps(watch.filter), ()),
                *(f"leaves out {owner}" for owner in watch.owners),
            ]
        )
        for watch in watches
    }


def _deadline(deadline: date | None) -> str:
    if deadline is None:
        return ""
    return f"  oppose by {deadline}" if deadline >= date.today() else f"  opposition ended {deadline}"


def _for_each(keys: tuple[str, ...], change: Callable[[str], bool], done: str, refusal: str) -> None:
    keys, changed = tuple(dict.fromkeys(keys)), 0
    for key in keys:
        try:
            if change(key):
                changed += 1
            else:
                say(f"{key}: {refusal}")
        except UnknownKeyError as error:
            say(str(error))
    say(f"{done} {counted(changed, 'hit')}.")
    if changed < len(keys):
        raise SystemExit(1)


def _write_report(db: Client, path: Path, watches: list[Watch], found: Hits) -> None:
    from profidb.client.hits import Hits
    from profidb.report.results import Results

    by_watch: dict[int, list[Hit]] = defaultdict(list)
    for hit in found:
        by_watch[hit.watch_id].append(hit)
    shown, notes, results = names(watches), settings(db, watches), []
    urgency = {watch: place for place, watch in enumerate(by_watch)}
    for watch in sorted(watches, key=lambda watch: urgency.get(watch.id, len(urgency))):
        results.append(
            Results(
                shown[watch.id],
                db.watched(watch.ref).source,
                Hits(by_watch[watch.id], [LEFT_OUT, *found.notices]),
                note=f"Watched {notes[watch.id]}",
                crop=cast("Box", tuple(watch.crop)) if watch.crop else None,
                words=watch.words,
            )
        )
    db.save_report(path, results, title="Watch report")
    say(f"Saved {path}")
