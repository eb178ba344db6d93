"""Halftones, grain and hatching stand for a tone. Old filings show each colour as a kind of hatching."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Pixels
from profidb.channels.drawing.segmentation.canvas import Canvas
from profidb.channels.drawing.segmentation.shapes import Piece, Shape

MOST_PIECES = 300  # more than this is a halftone or grain, not a drawing
FEWEST_LINES = 12  # of hatching; marks that are meant to be striped have fewer or broader ones
WIDEST_LINE, WIDEST_GAP = 5, 11  # canvas pixels


def removed(canvas: Canvas, mask: Mask, pieces: list[Piece]) -> Pixels | None:
    """The pixels with dotted or hatched areas smoothed to one tone, or None if there are none."""
    shapes = [shape for piece, holes in pieces for shape in (piece, *holes)]
    if len(shapes) > MOST_PIECES:
        return cv2.GaussianBlur(canvas.pixels, (0, 0), 2)
    if len(shapes) < FEWEST_LINES:
        return None
    slivers = [
        shape for shape in shapes if shape.length > 28 and 2 * shape.area < _widest(shape) * shape.length
    ]
    if len(slivers) < FEWEST_LINES:
        return None
    lines = []
    for shape in slivers:
        _, (width, height), degrees = cv2.minAreaRect(shape.outline)
        if min(width, height) < min(_widest(shape) + 1, max(width, height) / 2.5):
            lines.append((shape, np.exp(2j * np.radians(degrees + 90 * (height > width)))))
    common = sum(direction for _, direction in lines)
    parallel = [
        shape for shape, direction in lines if (direction * np.conj(common)).real > 0.98 * abs(common)
    ]
    if len(parallel) < FEWEST_LINES:
        return None

    # Only where the lines lie side by side: the upright strokes of a word do not stack like that.
    drawn = cv2.drawContours(np.zeros_like(mask), [shape.outline for shape in parallel], -1, 1, cv2.FILLED)
    reach = max(WIDEST_LINE - 1, round(float(np.median([s.area / s.length for s in parallel]))) + 3)
    across = np.exp(0.5j * np.angle(common)) * 1j
    area = cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, _stroke(across, WIDEST_LINE), borderValue=0)
    if cv2.countNonZero(cv2.erode(area, _stroke(across, 3 * WIDEST_LINE))) < mask.size / 100:
        return None
    hatched = cv2.dilate(area, _stroke(across, 2 * reach + 2))
    closing = cv2.MORPH_OPEN if canvas.paper.mean() > 127 else cv2.MORPH_CLOSE
    even = cv2.morphologyEx(canvas.pixels, closing, _stroke(across, reach), borderValue=canvas.paper.tolist())
    return cv2.copyTo(cv2.GaussianBlur(even, (3, 3), 0), hatched, canvas.pixels.copy())


def _widest(shape: Shape) -> int:
    return WIDEST_GAP if shape.hole else WIDEST_LINE


def _stroke(direction: complex, reach: int) -> Mask:
    x, y = round(reach * direction.real), round(reach * direction.imag)
    return cv2.line(
        np.zeros((2 * reach + 1,) * 2, np.uint8), (reach - x, reach - y), (reach + x, reach + y), 1
    )
