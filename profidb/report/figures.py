"""The pictures of a report."""

import math
from dataclasses import dataclass

from profidb.description import Box
from profidb.errors import ImageError, UnknownKeyError
from profidb.explain.drawing import Drawable, data_uri, thumbnail
from profidb.explain.evidence import Evidence
from profidb.models import Match
from profidb.report.results import SourceOf

# A small mark on a big page is shown close up. A part keeps enough around it to show the mark that it is in.
ROOM_AROUND_WHOLE, ROOM_AROUND_PART = 1.25, 5  # the view's side, in the matched region's
CLOSE_UP = 0.4  # of the picture's side: any larger view shows the whole picture
MOST_ENLARGED = 8  # bounds the pixels that are decoded


@dataclass(frozen=True)
class Figure:
    uri: str
    width: int
    height: int
    frame: Box | None  # the matched region, as percentages in from the four edges


def figure_of(source: Drawable | None, side: int, matched: Evidence | None = None) -> Figure | None:
    """None where there is nothing to draw: the page says so, and still reports the match."""
    if not source:
        return None
    left, top, right, bottom = view = _view(matched) if matched else (0, 0, 1, 1)
    try:
        image = thumbnail(source, round(side * min(1 / max(right - left, bottom - top), MOST_ENLARGED)))
    except ImageError:
        return None
    width, height = image.size
    image = image.crop(
        (int(left * width), int(top * height), math.ceil(right * width), math.ceil(bottom * height))
    )
    image.thumbnail((side, side))
    return Figure(data_uri(image), *image.size, _frame(matched, view) if matched else None)


def figure_of_match(source_of: SourceOf, match: Match, side: int) -> Figure | None:
    try:
        return figure_of(source_of(match.key), side, match.evidence["match"])
    except UnknownKeyError:
        return None  # removed since the search


def _view(matched: Evidence) -> Box:
    """What to show, in fractions of the picture."""
    (left, top, right, bottom), (width, height) = matched["box"], matched["size"]
    room = ROOM_AROUND_WHOLE if matched["kind"] == "whole" else ROOM_AROUND_PART
    reach = room * max(right - left, bottom - top) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    if not (0 < 2 * reach < CLOSE_UP * max(width, height) and 0 < x < width and 0 < y < height):
        return 0, 0, 1, 1
    return (
        max(0, (x - reach) / width),
        max(0, (y - reach) / height),
        min(1, (x + reach) / width),
        min(1, (y + reach) / height),
    )


def _frame(matched: Evidence, view: Box) -> Box:
    left, top, right, bottom = (
        edge / size for edge, size in zip(matched["box"], 2 * matched["size"], strict=True)
    )
    across, down = 100 / (view[2] - view[0]), 100 / (view[3] - view[1])
    return (
        (left - view[0]) * across,
        (top - view[1]) * down,
        (view[2] - right) * across,
        (view[3] - bottom) * down,
    )
