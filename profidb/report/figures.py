"""The pictures of a report."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import call

from profidb.decoding import decode
from profidb.description import Box
from profidb.errors import ImageError, UnknownKeyError
from profidb.explain.drawing import jpeg, text_of, thumbnail
from profidb.report.document import Shown
from profidb.report.results import SourceOf

# A small mark on a big page is shown close up. A part keeps enough around it to show the mark that it is in.
ROOM_AROUND_WHOLE, ROOM_AROUND_PART = 1.25, 5  # the view's side, in the matched region's
CLOSE_UP = 0.4  # of the picture's side: any larger view shows the whole picture
SPECK = 0.02  # of the picture's area: a smaller part is a logo on a page, and needs little around it
ROOM_AROUND_SPECK = 2
MOST_ENLARGED = 8  # bounds the pixels that are decoded
MOST_LETTERS = 120


@dataclass(frozen=True)
class Figure:
    """A picture, or a word mark's `words`, or with neither a mark that cannot be shown."""

    picture: bytes | None = None  # JPEG
    width: int = 1
    height: int = 1
    frame: Box | None = None  # the part that was compared, as percentages in from the four edges
    words: str | None = None


class Figures:
    """`compute` runs the decoding, which a server does in another process."""

    def __init__(self, source_of: SourceOf, compute: Callable[[Callable[[], Figure]], Figure] = call) -> None:
        self._source_of = source_of
        self._compute = compute
        self._drawn: dict[tuple[int, Shown, int], Figure] = {}  # a query appears beside each of its matches

    def draw(self, mark: Shown, side: int) -> Figure:
        """The report keeps each source alive, so its `id` names it."""
        name = id(mark.source), replace(mark, source=None), side
        if name not in self._drawn:
            self._drawn[name] = self._draw(mark, side)
        return self._drawn[name]

    def _draw(self, mark: Shown, side: int) -> Figure:
        try:
            source = mark.source or (self._source_of(mark.key) if mark.key is not None else None)
            if isinstance(source, bytes) or (source and source.get("objects")):
                return self._compute(partial(_picture, replace(mark, source=source), side))
        except UnknownKeyError, ImageError:  # removed or unreadable, and still to be reported
            return Figure()
        words = (mark.words or (text_of(source) if source else "")).strip()
        return Figure(words=words[:MOST_LETTERS] + "…" * (len(words) > MOST_LETTERS) or None)


def _picture(mark: Shown, side: int) -> Figure:
    assert mark.source
    region = _region(mark)
    left, top, right, bottom = view = _view(*region, mark.framed) if region else (0, 0, 1, 1)
    image = thumbnail(mark.source, round(side * min(1 / max(right - left, bottom - top), MOST_ENLARGED)))
    width, height = image.size
    image = image.crop(
        (int(left * width), int(top * height), math.ceil(right * width), math.ceil(bottom * height))
    )
    image.thumbnail((side, side))
    return Figure(jpeg(image), *image.size, _frame(*region, view) if region and mark.framed else None)


def _region(mark: Shown) -> tuple[Box, tuple[float, float]] | None:
    if mark.box is None or mark.source is None:
        return None
    if mark.size:
        return mark.box, mark.size
    if isinstance(mark.source, bytes):
        picture = decode(mark.source, mark.box)
        return mark.box, (picture.width, picture.height)
    return mark.box, (mark.source["width"], mark.source["height"])


def _view(box: Box, size: tuple[float, float], is_part: bool) -> Box:
    """What to show, in fractions of the picture."""
    (left, top, right, bottom), (width, height) = box, size
    speck = (right - left) * (bottom - top) < SPECK * width * height
    room = (ROOM_AROUND_SPECK if speck else ROOM_AROUND_PART) if is_part else ROOM_AROUND_WHOLE
    reach = room * max(right - left, bottom - top) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    if not (
        0 < 2 * reach < (1 if speck else CLOSE_UP) * max(width, height) and 0 < x < width and 0 < y < height
    ):
        return 0, 0, 1, 1
    return (
        max(0, (x - reach) / width),
        max(0, (y - reach) / height),
        min(1, (x + reach) / width),
        min(1, (y + reach) / height),
    )


def _frame(box: Box, size: tuple[float, float], view: Box) -> Box:
    left, top, right, bottom = (edge / length for edge, length in zip(box, 2 * size, strict=True))
    across, down = 100 / (view[2] - view[0]), 100 / (view[3] - view[1])
    return (
        max(0, left - view[0]) * across,
        max(0, top - view[1]) * down,
        max(0, view[2] - right) * across,
        max(0, view[3] - bottom) * down,
    )
