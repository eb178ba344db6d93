"""Finding the likely logos on a page, such as a letterhead or a screenshot.

Edges are joined into blocks. A logo is a compact block that stands out from the running text by its
height or its colour. Sizes are shares of the page's longer side unless they say otherwise.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from profidb.decoding import decode, preview
from profidb.description import Box
from profidb.picture import Page

MOST_LOGOS = 6
_MOST_PAGES = 4
_SHORT_SIDE, _LONGEST_SIDE = 800, 5000  # pixels that a page is looked at in
_EDGE = 28  # levels between neighbouring pixels; a page's pale panels have less
_RULE = 0.4  # of the page's width or height: a longer straight edge is a rule, or the side of a banner
_SMALL_PRINT = 0.03  # running text is lower than this
_LEAST_PRINT = (
    50  # small print of this many times its height in all, about a long line, makes a picture a page
)
_LEAST_SIDE = 0.025
_MOST_AREA = 0.16  # of the inked part of the page; a larger block is the picture's subject
_WIDEST_GAP = 0.014  # each piece reaches at most this far for its neighbours
_LEAST_PROMINENCE = 1.45  # running text has 1
_MARGIN = 3  # pixels


def logo_regions(data: bytes) -> list[Box]:
    """Crops around the likely logos, the likeliest first. A picture that is not a page has none."""
    found = [logo for page in _views(data) for logo in _logos(page)]
    return [box for _, box in sorted(found, key=lambda logo: -logo[0])[:MOST_LOGOS]]


def _views(data: bytes) -> tuple[Page, ...]:
    picture = decode(data)
    if len(picture.pages) > 1:
        return picture.pages[:_MOST_PAGES]
    # Decoding keeps enough pixels for one mark, and too few for small print.
    short, long = sorted((picture.width, picture.height))
    pixels = np.asarray(preview(data, min(_SHORT_SIDE * long // short, _LONGEST_SIDE)))
    return (Page(pixels, (0, 0, picture.width, picture.height)),)


def _side(rows: int, columns: int) -> float:
    """The longer side, or that of a screenful if the page is a whole web page."""
    return min(max(rows, columns), 1.8 * min(rows, columns))


def _logos(page: Page) -> Iterator[tuple[float, Box]]:
    """Each likely logo, with how much it stands out."""
    rows, columns = page.pixels.shape[:2]
    side = _side(rows, columns)
    edges = _edges(page.pixels)
    pieces = cv2.connectedComponentsWithStats(edges)[2][1:, :4]  # left, top, width, height
    pieces = pieces[pieces[:, 2:].max(axis=1) > 3]
    small = pieces[(pieces[:, 3] < _SMALL_PRINT * side) & (pieces[:, 3] > 3)]
    if (small[:, 2] / small[:, 3]).sum() < _LEAST_PRINT:
        return
    text_height = np.percentile(small[:, 3], 85)
    blocks = [(block, _around(block)) for block in _blocks(pieces, rows, columns)]
    inked = _area(_around(pieces))
    # In a logo with a slogan or a seal's lettering, one block of large shapes fills the picture.
    if any(_area(box) > 0.45 * inked and block[:, 3].max() > 0.3 * side for block, box in blocks):
        return

    scale = (page.box[2] - page.box[0]) / columns
    for block, (left, top, right, bottom) in blocks:
        width, height = right - left, bottom - top
        if (
            max(width, height) < _LEAST_SIDE * side
            or width * height > _MOST_AREA * inked
            or width > 14 * height
        ):
            continue
        pixels = page.pixels[top:bottom, left:right]
        colourful = np.mean(np.ptp(pixels[edges[top:bottom, left:right] > 0], axis=1) > 50)
        prominence = min(block[:, 3].max() / text_height, 4) * (1 + 0.35 * colourful)
        prominence *= min(1, 80 / len(block))  # a paragraph has many pieces
        if prominence >= _LEAST_PROMINENCE:
            at_head = 1.5 if top < 0.15 * side else 1
            corners = np.clip(
                (left - _MARGIN, top - _MARGIN, right + _MARGIN, bottom + _MARGIN), 0, (columns, rows) * 2
            )
            x0, y0, x1, y1 = (corners * scale + page.box[:2] * 2).round().tolist()
            yield float(prominence * at_head), (x0, y0, x1, y1)


def _edges(pixels: NDArray[Any]) -> NDArray[Any]:
    strength = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(axis=2)
    edges: NDArray[Any] = (strength > _EDGE).astype(np.uint8)
    rows, columns = edges.shape
    for shape in ((1, int(_RULE * columns) | 1), (int(_RULE * min(rows, _side(rows, columns))) | 1, 1)):
        edges -= cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8), borderValue=(0,))
    return edges


def _blocks(pieces: NDArray[Any], rows: int, columns: int) -> list[NDArray[Any]]:
    """Groups of pieces that lie within about a letter's height of each other."""
    side = _side(rows, columns)
    # A frame around a part of the page would join all that it holds.
    pieces = (
        pieces[pieces[:, 2] * pieces[:, 3] < _MOST_AREA * rows * columns] if _is_framed(pieces) else pieces
    )
    reached = np.zeros((rows, columns), np.uint8)
    for left, top, width, height in pieces.tolist():
        across, down = (round(min(share * height, _WIDEST_GAP * side)) for share in (0.45, 0.3))
        reached[max(0, top - down) : top + height + down, max(0, left - across) : left + width + across] = 1
    numbers = cv2.connectedComponents(reached)[1][pieces[:, 1], pieces[:, 0]]
    return [pieces[numbers == number] for number in np.unique(numbers)]


def _is_framed(pieces: NDArray[Any]) -> bool:
    """Whether there is so much text that a large shape is a frame or a photograph, and not a mark."""
    return len(pieces) > 120


def _around(pieces: NDArray[Any]) -> tuple[int, int, int, int]:
    left, top = pieces[:, :2].min(axis=0).tolist()
    right, bottom = (pieces[:, :2] + pieces[:, 2:]).max(axis=0).tolist()
    return left, top, right, bottom


def _area(box: tuple[int, int, int, int]) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])
