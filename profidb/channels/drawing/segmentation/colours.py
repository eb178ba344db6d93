"""Split a piece of ink into its patches of colour, keeping shaded areas whole."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Pixels, filled, grown, shrunk, strongest
from profidb.channels.drawing.segmentation.background import SAME_COLOUR
from profidb.channels.drawing.segmentation.canvas import contrast, ink
from profidb.channels.drawing.segmentation.shapes import SMALLEST_SHAPE, Shape, body_of, trace

COLOUR_EDGE = 26  # change over three pixels that ends a patch; shading changes far less
SMALLEST_PATCH = 40  # canvas pixels
MOST_COLOURS = 5


def flat_ink(pixels: Pixels, mask: Mask) -> Mask | None:
    """Ink away from any edge, or None if all ink has one colour."""
    change = strongest(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    flat = mask & (change <= COLOUR_EDGE).view(np.uint8)
    return flat if _has_inner_edges(mask, flat) or _varies(pixels, flat) else None


def patches(piece: Shape, holes: list[Shape], pixels: Pixels, mask: Mask, flat: Mask) -> list[Shape]:
    """The piece's patches, one colour at a time, the largest first. Empty if it has one colour."""
    if piece.area < 8 * SMALLEST_PATCH:
        return []
    left, top, right, bottom = piece.box
    corner = left - 3, top - 3
    window = np.s_[top - 3 : bottom + 3, left - 3 : right + 3]
    pixels, mask, flat = pixels[window], mask[window], flat[window]
    rest = body_of(piece, holes, mask.shape, corner)
    if not (_has_inner_edges(rest, flat) or _has_several_colours(pixels, rest & flat)):
        return []

    shapes: list[Shape] = []
    covered, inland = np.zeros_like(rest), shrunk(mask, 1)
    for _ in range(MOST_COLOURS):
        layer = _largest_colour(pixels, rest, flat)
        if layer is None:
            break
        # The blurred edge of another colour can match this one, and would join the patch as a thin line.
        layer &= inland | grown(shrunk(layer, 1), 1) | ~grown(shrunk(rest & ~layer, 1), 2)
        for patch, gaps in trace(layer, 2 * SMALLEST_SHAPE, corner):
            cv2.drawContours(covered, [patch.outline - corner], 0, 1, cv2.FILLED)
            for gap in gaps:
                gap.inlay = True
                gap.hole = cv2.mean(mask, filled(gap.outline - corner, mask.shape))[0] < 0.5
            shapes += [patch, *gaps]
        rest &= ~layer
        if not (_has_inner_edges(rest, flat) or _has_several_colours(pixels, rest & flat)):
            break
    if not shapes:
        return []
    leftovers = cv2.morphologyEx(
        cv2.subtract(rest, grown(covered, 1)), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)
    )
    return shapes + [
        s for patch, gaps in trace(leftovers, 2 * SMALLEST_SHAPE, corner) for s in (patch, *gaps)
    ]


def _has_inner_edges(mask: Mask, flat: Mask) -> bool:
    return cv2.countNonZero(cv2.subtract(shrunk(mask, 3), flat)) >= SMALLEST_PATCH


def _varies(pixels: Pixels, mask: Mask) -> bool:
    return bool(cv2.meanStdDev(pixels, mask=mask)[1].max() > COLOUR_EDGE)


def _has_several_colours(pixels: Pixels, flat: Mask) -> bool:
    """Whether evenly coloured areas differ. Those that touch only at a corner have no edge between them."""
    if not _varies(pixels, flat):
        return False
    cores = trace(flat, SMALLEST_PATCH)
    return 1 < len(cores) <= 2 * MOST_COLOURS and not any(
        cv2.meanStdDev(pixels, mask=body_of(*core, flat.shape))[1].max() > COLOUR_EDGE / 4 for core in cores
    )


def _largest_colour(pixels: Pixels, rest: Mask, flat: Mask) -> Mask | None:
    """The largest flat area, however shaded, with all else of its colour."""
    cores = trace(rest & flat, SMALLEST_PATCH)
    if not cores:
        return None
    cores.sort(key=lambda found: sum(hole.area for hole in found[1]) - found[0].area)
    bodies = [body_of(core, holes, rest.shape) for core, holes in cores[:8]]
    colour = np.array(cv2.mean(pixels, bodies[0])[: pixels.size // rest.size])
    layer: Mask = rest & ~ink(contrast(pixels, colour), SAME_COLOUR)
    # A flat area has no edge within it, so it goes wholly one way or the other.
    for index, body in enumerate(bodies):
        share = cv2.countNonZero(cv2.bitwise_and(body, layer)) / cv2.countNonZero(body)
        if (index == 0 or share > 0.5) and share < 0.97:
            layer |= grown(body, 1) & rest
        elif 0.03 < share <= 0.5:
            layer &= ~grown(body, 1)
    return layer
