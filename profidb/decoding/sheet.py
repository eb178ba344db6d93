"""Sheet, the interface that each format's reader gives to a page or frame, and the checks that they share."""

import math
from typing import Any, Protocol

from numpy.typing import NDArray

from profidb.decoding.limits import MAX_PAGES, MAX_PIXELS
from profidb.description import Box
from profidb.errors import ImageError

# (rows, columns, 3) RGB, or (rows, columns, 4) with the colours multiplied by alpha, which wipes out
# whatever an editor left under transparent pixels.
Pixels = NDArray[Any]  # of bytes, but OpenCV's annotations do not say so

# A drawing keeps its own units as pixels unless they are too coarse or too fine to be useful.
_USEFUL_SIDES = (64, 20_000)
_DEFAULT_SIDE = 512


class Sheet(Protocol):
    """One upright page or frame. It may be used only until the next one is taken from its reader."""

    width: int
    height: int
    vector: bool  # it can be drawn at any resolution
    may_be_scan: bool  # so specks may be dust rather than part of the mark

    def render(self, box: Box, side: int) -> tuple[Pixels, Box]:
        """The box in at most `side` pixels a side, and the box as it was rounded."""


def fit(box: Box, side: int) -> tuple[int, int]:
    """The size of a box when its longer side has `side` pixels."""
    width, height = box[2] - box[0], box[3] - box[1]
    scale = side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def drawing_size(width: float, height: float) -> tuple[int, int]:
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise ImageError(f"the drawing has no usable size ({width:g} × {height:g})")
    side = max(width, height)
    useful = _USEFUL_SIDES[0] <= side <= _USEFUL_SIDES[1]
    return fit((0, 0, width, height), round(side) if useful else _DEFAULT_SIDE)


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width} × {height} pixels is more than the limit of {MAX_PIXELS // 10**6} million")


def check_total(pixels: int, limit: int) -> None:
    if pixels > limit:
        raise ImageError(f"its images together have more than the limit of {limit // 10**6} million pixels")


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise ImageError(f"it has more than the limit of {MAX_PAGES} pages; split the file")
