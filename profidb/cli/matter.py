"""profidb matter"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from profidb.cli import matter_output as output
from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, say, warn_of_backlog
from profidb.cli.options import crop_option, filter_option, mode_option, parse_fields, pass_to_subcommand
from profidb.client.matter_records import RISKS
from profidb.errors import UnknownKeyError
from profidb.models import MAX_MATCHES

if TYPE_CHECKING:
    from profidb.client.clients import Client

file_argument = click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
hide_option = click.option("--hide-judged", is_flag=True, help="Leave out the marks that have a risk.")


def field_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--set", "fields", multiple=True, metavar="FIELD=VALUE", help="Metadata for row-level security."
        ),
        click.option("--note", metavar="TEXT", help="A note on the matter."),
        click.option("--client", metavar="TEXT", help="Whom it is for."),
        click.option("--nice", metavar="CLASSES", help="The client's Nice classes, such as 9,42."),
        click.option("--words", metavar="TEXT", help="The mark's words."),
    ):
        function = option(function)
    return function


def _typed(db: Client, nice: str | None, fields: tuple[str, ...]) -> dict[str, Any]:
    return {
        "nice": None if nice is None else db.read_fields({"nice": nice}).get("nice", []),
        "metadata": parse_fields(fields, db.read_fields) or None,
    }


@click.group("matter", invoke_without_command=True)
@json_option
@db_option
@click.pass_context
def command(ctx: click.Context, **options: Any) -> None:
    """Keep a clearance's searches, shortlist and verdicts. With no subcommand, list the matters.

    NAME is a matter's name, or its id as '#12'.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_matters, **options)
    else:
        pass_to_subcommand(ctx, options)


@command.command()
@click.argument("name")
@file_argument
@click.option("--key", help="Take a stored mark in place of a file.")
@crop_option
@field_options
@json_option
@db_option
def create(
    name: str,
    file: Path | None,
    nice: str | None,
    fields: tuple[str, ...],
    as_json: bool,
    url: str | None,
    **mark: Any,
) -> None:
    """Open a matter for the mark in FILE, a stored mark, or words."""
    with open_database(url, writes=True) as db:
        output.matter(db.create_matter(name, file, **mark, **_typed(db, nice, fields)), as_json)


@command.command("list")
@json_option
@db_option
def list_matters(as_json: bool, url: str | None) -> None:
    """List the matters, newest first."""
    with open_database(url) as db:
        matters = db.matters()
    for matter in matters:
        output.matter(matter, as_json)
    if not matters:
        say("No matters: open one with `profidb matter create NAME FILE`.")


@command.command()
@click.argument("name")
@json_option
@db_option
def show(name: str, as_json: bool, url: str | None) -> None:
    """Print a matter with its shortlist and its log of searches."""
    with open_database(url) as db:
        matter = db.matter(name)
        output.whole_matter(matter, db.shortlist(matter), db.matter_searches(matter), as_json)


@command.command()
@click.argument("matter", metavar="NAME")
@click.option("--name", metavar="TEXT", help="A new name.")
@field_options
@json_option
@db_option
def update(
    matter: str, nice: str | None, fields: tuple[str, ...], as_json: bool, url: str | None, **changes: Any
) -> None:
    """Change what is given. An empty text clears a field."""
    with open_database(url, writes=True) as db:
        output.matter(db.update_matter(matter, **changes, **_typed(db, nice, fields)), as_json)


@command.command()
@click.argument("name")
@click.option(
    "-k", type=click.IntRange(1, MAX_MATCHES), default=50, show_default=True, help="Matches a search."
)
@filter_option
@json_option
@db_option
def start(name: str, as_json: bool, url: str | None, **options: Any) -> None:
    """Make the usual searches: whole mark, device alone, words, and subject with suggested Vienna codes."""
    with open_database(url, writes=True) as db:
        warn_of_backlog(db)
        searches = db.start_matter(name, **options)
    for entry in searches:
        output.search(entry, as_json)
    for notice in searches.notices:
        say(f"Note: {notice}")


@command.command()
@click.argument("name")
@file_argument
@click.option("--key", help="Search by this stored mark.")
@click.option("--words", metavar="TEXT", help="Search by these words.")
@click.option("--subject", metavar="TEXT", help="Search by what a mark shows.")
@click.option("--like", multiple=True, metavar="KEY", help="More like this stored mark. Repeatable.")
@click.option("--unlike", multiple=True, metavar="KEY", help="Less like this stored mark. Repeatable.")
@click.option(
    "-k", type=click.IntRange(1, MAX_MATCHES), default=10, show_default=True, help="How many matches."
)
@mode_option
@click.option("--threshold", type=click.IntRange(min=0), metavar="N", help="As for `profidb search`.")
@filter_option
@click.option("--exact", is_flag=True, help="Scan everything, with no approximate index.")
@crop_option
@click.option("--label", metavar="TEXT", help="A name for this search in the log.")
@hide_option
@json_option
@db_option
def search(name: str, file: Path | None, as_json: bool, url: str | None, **options: Any) -> None:
    """Search, and log it. With no FILE, --key, --words or --subject, the query is the matter's mark."""
    with open_database(url, writes=True) as db:
        warn_of_backlog(db)
        output.search(db.search_matter(name, file, **options), as_json)


@command.command()
@click.argument("name")
@click.argument("search", type=int)
@hide_option
@json_option
@db_option
def results(name: str, search: int, hide_judged: bool, as_json: bool, url: str | None) -> None:
    """Print again what the logged search with the id SEARCH found."""
    with open_database(url) as db:
        output.search(db.matter_search(name, search, hide_judged=hide_judged), as_json)


@command.command()
@click.argument("name")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@click.option("--risk", type=click.Choice(RISKS, case_sensitive=False), help="Your verdict.")
@click.option("--note", metavar="TEXT", help="Your reasons.")
@click.option("--search", type=int, metavar="ID", help="The logged search that found them.")
@json_option
@db_option
def judge(name: str, keys: tuple[str, ...], as_json: bool, url: str | None, **verdict: Any) -> None:
    """Put marks on the shortlist, and set their risk or note. What is not given stays."""
    failed = False
    with open_database(url, writes=True) as db:
        matter = db.matter(name)
        for key in dict.fromkeys(keys):
            try:
                output.shortlisted(db.judge(matter, key, **verdict), as_json)
            except UnknownKeyError as error:
                say(f"Error: {error}")
                failed = True
    if failed:
        raise SystemExit(1)


@command.command()
@click.argument("name")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@db_option
def unlist(name: str, keys: tuple[str, ...], url: str | None) -> None:
    """Take marks off the shortlist. `judge` puts one back as it was."""
    with open_database(url, writes=True) as db:
        missing = [key for key in dict.fromkeys(keys) if not db.unlist(name, key)]
    for key in missing:
        say(f"Error: {key!r} is not on the shortlist")
    say(f"Took {counted(len(set(keys)) - len(missing), 'mark')} off the shortlist.")
    if missing:
        raise SystemExit(1)


@command.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@db_option
def report(name: str, file: Path, url: str | None) -> None:
    """Write the report for the client to FILE: .pdf, .html, .xlsx or .csv."""
    with open_database(url) as db:
        db.save_matter_report(name, file)
    say(f"Wrote {file}")


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_option
@db_option
def remove(names: tuple[str, ...], as_json: bool, url: str | None) -> None:
    """Delete matters, with their searches and shortlists."""
    with open_database(url, writes=True) as db:
        missing = [name for name in dict.fromkeys(names) if not db.remove_matter(name)]
    for name in missing:
        say(f"Error: there is no matter {name!r}")
    removed = len(set(names)) - len(missing)
    if as_json:
        echo_json({"removed": removed, "missing": missing})
    else:
        click.echo(f"Removed {counted(removed, 'matter')}.")
    if missing:
        raise SystemExit(1)
