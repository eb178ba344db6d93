"""profidb update"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

import click

from profidb.cli.common import db_option, echo_json, json_option, open_database, say
from profidb.cli.options import encoding_option, parse_fields
from profidb.files.headings import field_name
from profidb.models import Metadata

BATCH = 1000  # images a statement, so that none stays locked for long


@click.command("update")
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.option(
    "--set", "given", multiple=True, metavar="FIELD=VALUE", help="A field, or a JSON object. Repeatable."
)
@click.option("--unset", multiple=True, metavar="FIELD", help="A field to remove. Repeatable.")
@click.option(
    "--manifest",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take keys and fields from a CSV, TSV, JSON Lines or xlsx file.",
)
@encoding_option
@click.option("--replace", is_flag=True, help="Also remove every field that is not given.")
@json_option
@db_option
def command(
    keys: tuple[str, ...],
    given: tuple[str, ...],
    unset: tuple[str, ...],
    manifest: Path | None,
    encoding: str | None,
    replace: bool,
    as_json: bool,
    url: str | None,
) -> None:
    """Change the metadata of stored images, without extracting them again.

    Fields that are not mentioned stay as they are.
    """
    problems: list[str] = []
    by_key = keys and not manifest and (given or unset or replace)
    if not by_key and not (manifest and not (keys or given or unset)):
        raise click.UsageError("Give KEY... with --set or --unset, or else --manifest.")

    outcomes: Counter[str] = Counter()
    with open_database(url, writes=True) as db:
        if manifest:
            changes = _read(manifest, encoding, db.read_fields, problems)
        else:
            fields = parse_fields(given, db.read_fields) | ({} if replace else dict.fromkeys(unset))
            changes = [(key, fields) for key in dict.fromkeys(keys)]
        for start in range(0, len(changes), BATCH):
            done = db.update_many(
                dict(changes[start : start + BATCH]), merge=not replace, fold=None if replace else field_name
            )
            outcomes.update(done.values())
            problems += [f"no image has the key {key!r}" for key in done if done[key] == "missing"]

    for problem in problems:
        say(f"Error: {problem}")
    if as_json:
        echo_json({"updated": outcomes["updated"], "unchanged": outcomes["unchanged"], "failed": problems})
    else:
        click.echo(
            f"{outcomes['updated']:,} updated, {outcomes['unchanged']:,} unchanged, {len(problems):,} failed."
        )
    if problems:
        raise SystemExit(1)


def _read(
    manifest: Path, encoding: str | None, read_fields: Callable[[Metadata], Metadata], problems: list[str]
) -> list[tuple[str, Metadata]]:
    from profidb.files import read_manifest

    changes: dict[str, Metadata] = {}
    read_codes = cache(lambda field, cell: read_fields({field: cell}).get(field, []))
    for row in read_manifest(manifest, encoding, read_codes):
        key = row.key or row.file
        if row.problem or not key:
            problems.append(f"{row.where}: {row.problem or 'no key'}")
        elif changes.setdefault(key, row.metadata or {}) != (row.metadata or {}):
            problems.append(f"{row.where}: an earlier row has the key {key!r} with other metadata")
    return list(changes.items())
