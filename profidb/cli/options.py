"""Options that several commands share: what to search for, and files to write."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from profidb.description import Box, SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.files.headings import field_name
from profidb.models import MODES, Filter, Metadata
from profidb.report.formats import format_of


def pass_to_subcommand(ctx: click.Context, options: dict[str, Any]) -> None:
    """Options before a subcommand count as its own: a --db there must not be dropped."""
    given = {name: value for name, value in options.items() if value is not None}
    ctx.default_map = {str(ctx.invoked_subcommand): given}


def parse_fields(texts: tuple[str, ...], read: Callable[[Metadata], Metadata]) -> Metadata:
    """Merge JSON objects and FIELD=VALUE pairs. `read` gives typed codes and dates their usual form."""
    fields: Metadata = {}
    for text in texts:
        for field, value in _parse_field(text.strip(), read).items():
            if field in fields:
                raise click.BadParameter(f"{field!r} is given twice; write {field}=A,B for several values")
            fields[field] = value
    return fields


def _parse_field(text: str, read: Callable[[Metadata], Metadata]) -> Metadata:
    if text.startswith("{"):
        return _loads(text)
    field, equals, value = (piece.strip() for piece in text.partition("="))
    if not (field and equals and value.strip(", ")):
        raise click.BadParameter(f"{text!r} is neither FIELD=VALUE nor a JSON object")
    name = field_name(field) or field
    if value.startswith(("[", '"')):
        return {name: _loads(value)}
    return read({name: value}) or {name: []}  # `nice=none` empties the list


def _loads(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"not valid JSON: {error}") from None


def _filter(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Filter | None:
    """The entries as typed. The database parses them, as it does for every caller."""
    return list(texts) or None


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


def _report(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    try:
        if path is not None:
            format_of(path)
    except InvalidArgumentError as error:
        raise click.BadParameter(str(error)) from None
    return _output(ctx, param, path)


def output_option(name: str, help: str, check: Callable[..., Path | None] = _output) -> Any:
    """A file to write, checked before the work is done."""
    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(name, type=kind, callback=check, help=help)


def report_option(help: str) -> Any:
    return output_option("--report", help, _report)


mode_option = click.option(
    "--mode", type=click.Choice(MODES), default="overall", show_default=True, help="Which evidence counts."
)
filter_option = click.option(
    "--filter",
    multiple=True,
    callback=_filter,
    metavar="FILTER",
    help="Only marks with this metadata: nice=9,42, vienna=26.01, 'filed>=2020', 'status!=dead', "
    "'owner~acme' or a JSON object. Repeatable.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The manifest's encoding if not UTF-8, such as cp1250."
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
