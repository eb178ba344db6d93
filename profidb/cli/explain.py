"""`profidb explain`."""

from pathlib import Path

import click

from profidb.cli.common import db_option, echo_json, json_option, open_database, printable, say
from profidb.cli.options import crop_option, mode_option, output_option
from profidb.description import Box
from profidb.models import Mode


@click.command("explain")
@click.argument("a")
@click.argument("b", required=False)
@click.option("--words", metavar="TEXT", help="The query's words. With one mark, they are the whole query.")
@click.option("--subject", metavar="TEXT", help="What the query shows. With one mark, it is the whole query.")
@mode_option
@crop_option
@output_option("--draw", "Save a picture of the marks side by side and overlaid, such as why.png.")
@json_option
@db_option
def command(
    a: str,
    b: str | None,
    words: str | None,
    subject: str | None,
    mode: Mode,
    crop: Box | None,
    draw: Path | None,
    as_json: bool,
    url: str | None,
) -> None:
    """Show why the query A matches B. Each is a file or a stored key.

    A name that is both means the file as A and the key as B; ./NAME is the file. --crop applies to A.
    """
    with open_database(url) as db:
        explanation = db.explain(a, b, crop=crop, words=words, subject=subject, mode=mode)
    if draw:
        from profidb.explain.drawing import save_picture

        save_picture(explanation.picture(), draw)
        say(f"Saved {draw}")
    if as_json:
        echo_json(explanation.to_json())
    else:
        click.echo("\n".join(map(printable, explanation.lines())))
