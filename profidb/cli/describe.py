"""profidb describe"""

import json
import sys
from pathlib import Path

import click

from profidb.cli.common import db_option, echo_json, open_database, say
from profidb.cli.options import crop_option, objects_option, output_option
from profidb.description import CHANNELS, Box, Description, SuppliedObject, has_drawing


@click.command("describe")
@click.argument("file", required=False)
@click.option("--key", help="Describe this stored image.")
@objects_option
@crop_option
@output_option("--draw", "Also save a picture of the objects, the parts and the layout graph.")
@click.option("--taught", is_flag=True, help="Apply the classes that the database has been taught.")
@click.option(
    "--words", metavar="TEXT", help="The mark's words, in place of reading them; or alone, a query."
)
@click.option("--subject", metavar="TEXT", help="What a mark shows, as a query.")
@click.option(
    "--channel",
    "names",
    multiple=True,
    type=click.Choice(CHANNELS),
    help="Only the drawing and these. Default: all.",
)
@click.option("--json", "one_line", is_flag=True, help="Print the JSON on one line.")
@db_option
def command(
    file: str | None,
    key: str | None,
    objects: list[SuppliedObject] | None,
    crop: Box | None,
    draw: Path | None,
    taught: bool,
    words: str | None,
    subject: str | None,
    names: tuple[str, ...],
    one_line: bool,
    url: str | None,
) -> None:
    """Print what is extracted from an image, as the JSON that profidb.search_by takes.

    FILE may be - for standard input. No database is needed, except for --key and --taught.
    """
    from profidb import channels
    from profidb.client.describing import naming, read_and_describe
    from profidb.decoding import to_bytes

    marks = (key is not None) + (file is not None or objects is not None)
    if marks > 1 or not (marks or words or subject):
        raise click.UsageError("Give FILE or --objects, or else --key; or --words or --subject.")

    with naming(file):
        content = None if file is None else to_bytes(sys.stdin.buffer if file == "-" else file)
        if key is None and not taught and url is None:
            description = None
            if marks:
                wanted = ("drawing", *(names or CHANNELS)) if file else ("drawing",)
                _, description = read_and_describe(content, objects, crop, {}, wanted, words)
            if description is None or words or subject:
                description = channels.with_texts(description, {"words": words, "subject": subject})
        else:
            with open_database(url) as db:
                description = db.describe(
                    content, key=key, objects=objects, crop=crop, words=words, subject=subject
                )
                content = db.original(key) if key is not None and draw else content
    if names and "channels" in description:
        description["channels"] = {
            name: fields for name, fields in description["channels"].items() if name in names
        }

    if draw and not has_drawing(description):
        raise click.UsageError("--draw needs a mark with shapes.")
    if draw:
        _draw(description, content or None, draw)
    if one_line:
        echo_json(description)
    else:
        click.echo(_readable(description))


def _draw(description: Description, content: bytes | None, path: Path) -> None:
    from profidb.explain.analysis import draw_analysis

    try:
        draw_analysis(description, content).save(path)
    except ValueError as error:  # Pillow's word for a name that it knows no format for
        raise click.BadParameter(f"{error}; name it OUT.png", param_hint="--draw") from error
    say(f"Wrote {path}")


def _readable(description: Description) -> str:
    """JSON with a line for each field, object and part, where indenting would give one for each number."""
    fields = []
    for name, value in description.items():
        if name in ("objects", "parts") and isinstance(value, list):
            text = "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"
        else:
            text = json.dumps(value)
        fields.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(fields) + "\n}"
