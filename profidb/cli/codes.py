"""`profidb codes`."""

import click

from profidb.cli.common import db_option, echo_json, json_option, open_database, say
from profidb.cli.options import crop_option
from profidb.description import Box


@click.command("codes")
@click.argument("file", required=False)
@click.option("--key", help="Suggest codes for this stored mark.")
@click.option("--find", "words", metavar="WORDS", help="List the codes whose headings hold these words.")
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="Divisions to suggest.")
@crop_option
@json_option
@db_option
def command(
    file: str | None,
    key: str | None,
    words: str | None,
    k: int,
    crop: Box | None,
    as_json: bool,
    url: str | None,
) -> None:
    """Suggest Vienna codes for a mark, from their headings and from the codes of stored marks like it.

    With --find, look up Vienna and US design codes by a word instead.
    """
    if [file, key, words].count(None) != 2:
        raise click.UsageError("Give one of FILE, --key and --find.")
    if words is not None:
        _find(words, as_json, url)
        return
    with open_database(url) as db:
        divisions = db.suggest_codes(file, key=key, crop=crop, k=k)
    if as_json:
        echo_json({"query": key if file is None else file, "vienna": [each.to_json() for each in divisions]})
        return
    for division in divisions:
        click.echo(f"{division.score:.2f}  {division.code:<10}{division.heading}")
        for section in division.sections:
            click.echo(f"{section.score:.2f}    {section.code:<10}{section.heading}")


def _find(words: str, as_json: bool, url: str | None) -> None:
    with open_database(url) as db:
        codes = db.find_codes(words)
    if as_json:
        fields = {
            field: [{"code": each.code, "heading": each.heading} for each in codes if each.field == field]
            for field in ("vienna", "us_design")
        }
        echo_json({"query": words, **fields})
        return
    for code in codes:
        click.echo(f"{code.field:<11}{code.code:<10}{code.heading}")
    if not codes:
        say(f"No heading holds {words!r}.")
