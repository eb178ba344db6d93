"""Finding the inked part of a page. It goes by edges, not darkness, so that tinted paper is left out."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from profidb.decoding.sheet import Pixels

# An edge is a step between neighbouring pixels of _NOISE times the page's median step, within these bounds.
_EDGE = 12  # a one-pixel line on A4 at 1200 dpi still has 14 after the page is reduced
_NOISE = 3
_MAX_EDGE = 48  # on a page that is all texture, the median says nothing about noise
_DUST_PIXELS = 4  # the edge around a speck of two pixels
_DUST_SPECKS = 1000  # more specks than this are a printed pattern
# A shape is a speck if it is below both of these.
_SPECK_SIDE = 0.02  # of the page: 6 mm of A4
_SPECK_MASS = 0.1  # its summed edge strength, as a share of the strongest shape's
_SHADOW_WIDTH = 0.05  # of the page: the dark strip that a scanner leaves along a side
_HOLE_SIDES = (0.012, 0.034)  # of the page: punch holes have 5 to 8 mm, and their edges a little more
_HOLE_REACH = 0.12  # of the page's width: holes lie within 25 mm of a side
_HOLE_SPACING = 0.1  # of the page; the closest are 70 mm apart
_SMALL_MARK = 0.4  # of the page; around a bigger one, a frame or dots may be part of the design
_MARGIN = 0.08  # of the ink's longer side


def ink_box(pixels: Pixels, dusty: bool = True, paper: bool = False) -> tuple[int, int, int, int] | None:
    """The pixels that hold the ink, with a margin; None if the page is blank but for dust.

    With `paper`, they show a whole sheet, which may have punch holes and a scanner's strips on any sides.
    """
    rows, columns = pixels.shape[:2]
    side = max(rows, columns)
    red, green, blue = cv2.split(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    strength = cv2.max(cv2.max(red, green), blue)
    level = min(_MAX_EDGE, max(_EDGE, _NOISE * float(np.median(strength[::8, ::8]))))
    edges = cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]
    contours, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None

    left, top, width, height = np.array([cv2.boundingRect(contour) for contour in contours]).T
    right, bottom, extent = left + width, top + height, np.maximum(width, height)
    if dusty and extent.max() <= _DUST_PIXELS and len(contours) <= _DUST_SPECKS:
        return None
    band = _SHADOW_WIDTH * min(rows, columns)
    shadow = (height > rows / 2) & ((right < band) | (left > columns - band))
    shadow |= (width > columns / 2) & ((bottom < band) | (top > rows - band))
    total = cv2.integral(cv2.bitwise_and(strength, edges))
    mass = total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left]
    keep = np.ones(len(contours), bool)
    ignorable = [(shadow, side / 2)]
    if paper:
        boxes = np.stack([left, top, right, bottom], axis=1)
        traces = _strips(contours, extent, edges.shape, band) | _holes(contours, boxes, edges.shape)
        ignorable.append((shadow | traces, _SMALL_MARK * side))
    for ignored, widest in ignorable:
        if not ignored.all():
            marks = ~ignored & ((extent >= _SPECK_SIDE * side) | (mass >= _SPECK_MASS * mass[~ignored].max()))
            spread = max(right[marks].max() - left[marks].min(), bottom[marks].max() - top[marks].min())
            # Beside a mark that fills half the page, dots and rules are part of it and cost no resolution.
            if spread < widest:
                keep = marks

    x0, y0, x1, y1 = left[keep].min(), top[keep].min(), right[keep].max(), bottom[keep].max()
    margin = 1 + int(_MARGIN * max(x1 - x0, y1 - y0))
    return (
        max(0, int(x0) - margin),
        max(0, int(y0) - margin),
        min(columns, int(x1) + margin),
        min(rows, int(y1) + margin),
    )


def _strips(contours: Sequence[Any], extent: NDArray[Any], shape: Sequence[int], band: float) -> NDArray[Any]:
    """Which contours are a scanner's dark strips: long, and wholly within `band` of the page's sides."""
    strips = np.zeros(len(contours), bool)
    rim = int(band)
    for number in np.flatnonzero(extent > min(shape) / 2).tolist():
        drawn = cv2.drawContours(np.zeros(shape, np.uint8), [contours[number]], 0, (1,))
        strips[number] = not drawn[rim:-rim, rim:-rim].any()
    return strips


def _holes(contours: Sequence[Any], boxes: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Discs of a punch's size that stand in a row along a side, and the edges within them."""
    side, sizes, centres = max(shape), boxes[:, 2:] - boxes[:, :2], (boxes[:, 2:] + boxes[:, :2]) / 2
    sized = (sizes.min(axis=1) >= _HOLE_SIDES[0] * side) & (sizes.max(axis=1) <= _HOLE_SIDES[1] * side)
    holes = np.zeros(len(contours), bool)
    for axis, length in enumerate(shape[::-1]):
        near = np.minimum(centres[:, axis], length - centres[:, axis]) < _HOLE_REACH * min(shape)
        discs = [number for number in np.flatnonzero(sized & near).tolist() if _round(contours[number])]
        for number in discs:
            apart = np.abs(centres[discs] - centres[number])
            if ((apart[:, axis] < sizes[number, axis]) & (apart[:, 1 - axis] > _HOLE_SPACING * side)).any():
                holes |= ((boxes[:, :2] >= boxes[number, :2]) & (boxes[:, 2:] <= boxes[number, 2:])).all(
                    axis=1
                )
    return holes


def _round(contour: Any) -> bool:
    """A square fills 0.64 of the circle around it."""
    return bool(cv2.contourArea(contour) > 0.72 * np.pi * cv2.minEnclosingCircle(contour)[1] ** 2)
