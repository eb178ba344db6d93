"""A picture made of rows of smaller ones, each with a caption."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL.Image import Image

from profidb.explain.drawing import jpeg
from profidb.explain.typesetting import typeset_picture

GAP = 28  # pixels between pictures, as in sheet.typ


class Captioned(NamedTuple):
    picture: Image
    title: str
    note: str = ""


class Row(NamedTuple):
    """Pictures of one size. Those that do not fit the sheet's width go on further lines."""

    panels: Sequence[Captioned]
    heading: str = ""
    legend: Sequence[tuple[str, str]] = ()  # colours and their meanings


def draw_sheet(rows: Sequence[Row], width: int) -> Image:
    files: dict[str, bytes] = {}
    laid_out = [
        row._asdict()
        | {
            "panels": for_template(row.panels, files),
            "columns": (width + GAP) // (row.panels[0].picture.width + GAP),
        }
        for row in rows
    ]
    return typeset_picture("sheet.typ", {"width": width, "rows": laid_out}, files)


def for_template(panels: Sequence[Captioned], files: dict[str, bytes]) -> list[dict[str, object]]:
    """What `captioned` in style.typ takes. The pictures are added to `files`."""
    entries: list[dict[str, object]] = []
    for panel in panels:
        files[name := f"{len(files)}.jpg"] = jpeg(panel.picture)
        entries.append(panel._asdict() | {"picture": name, "side": panel.picture.width})
    return entries
