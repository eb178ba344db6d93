"""profidb describe"""

import json
import sys
from pathlib import Path

import click

from profidb.cli.common import db_option, echo_json, open_database, say
from profidb.cli.options import crop_option, objects_option, output_option
from profidb.description import Box, Description, SuppliedObject


@click.command("describe")
@click.argument("file", required=False)
@click.option("--key", help="Describe this stored image.")
@objects_option
@crop_option
@output_option("--draw", "Also save a picture of the objects, the parts and the layout graph.")
@click.option("--taught", is_flag=True, help="Apply the classes that the database has been taught.")
@click.option("--json", "one_line", is_flag=True, help="Print the JSON on one line.")
@db_option
def command(
    file: str | None,
    key: str | None,
    objects: list[SuppliedObject] | None,
    crop: Box | None,
    draw: Path | None,
    taught: bool,
    one_line: bool,
    url: str | None,
) -> None:
    """Print what is extracted from an image, as the JSON that profidb.search_by takes.

    FILE may be - for standard input. No database is needed, except for --key and --taught.
    """
    from profidb.client.describing import naming, read_and_describe
    from profidb.decoding import to_bytes

    if (key is None) == (file is None and objects is None):
        raise click.UsageError("Give FILE or --objects, or else --key.")

    with naming(file):
        content = None if file is None else to_bytes(sys.stdin.buffer if file == "-" else file)
        if key is None and not taught and url is None:
            _, description = read_and_describe(content, objects, crop, {})
        else:
            with open_database(url) as db:
                description = db.describe(content, key=key, objects=objects, crop=crop)
                content = db.original(key) if key is not None and draw else content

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
