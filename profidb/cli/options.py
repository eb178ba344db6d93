"""Options that say what to search for."""

import json
import math
from pathlib import Path
from typing import Any

import click

from profidb.description import Box, SuppliedObject
from profidb.files.headings import field_name
from profidb.files.rows import CODE_READERS
from profidb.models import MODES, Filter


def parse_fields(texts: tuple[str, ...], *, lists: bool) -> dict[str, Any]:
    """Merge JSON objects and FIELD=VALUE pairs. With `lists`, commas separate several values."""
    fields: dict[str, Any] = {}
    for text in texts:
        for field, value in _parse_field(text.strip(), lists).items():
            if field in fields:
                raise click.BadParameter(f"{field!r} is given twice; write {field}=A,B for several values")
            fields[field] = value
    return fields


def _parse_field(text: str, lists: bool) -> dict[str, Any]:
    if text.startswith("{"):
        return _loads(text)
    field, equals, value = (piece.strip() for piece in text.partition("="))
    values = [None if item == "null" else item for item in map(str.strip, value.split(",")) if item]
    if not (field and equals and values):
        raise click.BadParameter(f"{text!r} is neither FIELD=VALUE nor a JSON object")
    name = field_name(field)
    if not lists:  # as from a manifest
        read = _loads if value.startswith(("[", '"')) else CODE_READERS.get(name, str)
        return {name or field: read(value)}
    if value.startswith(("[", '"')):
        return {field: _loads(value)}
    if name == "vienna":  # in one piece, since what a number means depends on the code before it
        codes = ", ".join(item for item in values if item)
        return {field: ([codes] if codes else []) + ([None] if None in values else [])}
    # "Acme, Inc." may be one value or two, and a filter that is too narrow hides conflicts: admit both.
    return {field: [*values, value] if "," in value and name not in CODE_READERS else values}


def _loads(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"not valid JSON: {error}") from None


def _filter(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Filter | None:
    return parse_fields(texts, lists=True) or None


def _crop(ctx: click.Context, param: click.Parameter, text: str | None) -> Box | None:
    if text is None:
        return None
    try:
        left, top, right, bottom = box = tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise click.BadParameter("give four numbers of pixels: LEFT,TOP,RIGHT,BOTTOM") from None
    if not (all(map(math.isfinite, box)) and left < right and top < bottom):
        raise click.BadParameter("LEFT must be less than RIGHT, and TOP less than BOTTOM")
    return left, top, right, bottom


def _objects(ctx: click.Context, param: click.Parameter, path: str | None) -> list[SuppliedObject] | None:
    if path is None:
        return None
    with click.open_file(path, "rb") as stream:
        document = _loads(stream.read())
    objects = document.get("objects") if isinstance(document, dict) else document
    if not isinstance(objects, list):
        raise click.BadParameter('expected a list such as [{"class": "roof", "box": [0, 0, 90, 40]}]')
    return objects


def _output(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


def output_option(name: str, help: str) -> Any:
    """A file to write, checked before the work is done."""
    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(name, type=kind, callback=_output, help=help)


mode_option = click.option(
    "--mode", type=click.Choice(MODES), default="overall", show_default=True, help="Which evidence counts."
)
filter_option = click.option(
    "--filter",
    multiple=True,
    callback=_filter,
    metavar="FILTER",
    help="Only images with this metadata: nice=9,42 or vienna='26.01.*' or a JSON object. Repeatable.",
)
crop_option = click.option(
    "--crop",
    callback=_crop,
    metavar="L,T,R,B",
    help="Use only this region: left, top, right, bottom, in pixels.",
)
objects_option = click.option(
    "--objects",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    callback=_objects,
    help="A JSON list of labelled objects to use in place of pixels.",
)
