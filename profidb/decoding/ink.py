"""Finding the inked part of a page. Edges count, not darkness, so tinted or shaded paper is no ink."""

import cv2
import numpy as np

from profidb.decoding.sheet import Pixels

_EDGE = 12  # levels between neighbouring pixels; a one-pixel line reduced 18 times (A4 at 1200 dpi) has 14
_NOISE = 3  # times the page's median edge strength
_MAX_EDGE = 48  # on a page that is all texture, the median is no measure of noise
_DUST_PIXELS = 4  # the edge around a speck of two pixels
_DUST_SPECKS = 1000  # more are a pattern
_SPECK_SIDE = 0.02  # of the page: 6 mm of A4
_SPECK_MASS = 0.1  # of the strongest shape's edges
_SHADOW_WIDTH = 0.05  # of the page: the dark strip that a scanner leaves along a side
_MARGIN = 0.08  # of the ink's longer side


def ink_box(pixels: Pixels, dusty: bool = True) -> tuple[int, int, int, int] | None:
    """The pixels that hold the ink, with a margin; None if the page is blank but for dust."""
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
    if not shadow.all():
        marks = ~shadow & ((extent >= _SPECK_SIDE * side) | (mass >= _SPECK_MASS * mass[~shadow].max()))
        spread = max(right[marks].max() - left[marks].min(), bottom[marks].max() - top[marks].min())
        # Beside a mark that fills half the page, dots and rules are part of it and cost no resolution.
        if spread < side / 2:
            keep = marks

    x0, y0, x1, y1 = left[keep].min(), top[keep].min(), right[keep].max(), bottom[keep].max()
    margin = 1 + int(_MARGIN * max(x1 - x0, y1 - y0))
    return (
        max(0, int(x0) - margin),
        max(0, int(y0) - margin),
        min(columns, int(x1) + margin),
        min(rows, int(y1) + margin),
    )
