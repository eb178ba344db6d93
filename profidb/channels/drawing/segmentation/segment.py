"""Cut a canvas into filled shapes and holes: ink from paper, then colour from colour."""

from dataclasses import replace

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, filled, grown, hull, shrunk, strongest
from profidb.channels.drawing.segmentation import colours, halftones, overlaps
from profidb.channels.drawing.segmentation.canvas import MARGIN, Canvas, contrast, ink
from profidb.channels.drawing.segmentation.shapes import (
    SMALLEST_SHAPE,
    Scene,
    Shape,
    body_of,
    nest,
    pixel_area,
    trace,
)
from profidb.errors import NoShapesError

MOST_TOUCHING = 0.22  # share of a frame's inner side that its contents may touch


def segment(canvas: Canvas) -> tuple[Canvas, Scene]:
    """The canvas, smoothed if it had halftones or grain, and its scene."""
    mask = _ink(canvas)
    pieces = trace(mask, 0)
    if (pixels := halftones.removed(canvas, mask, pieces)) is not None:
        smooth = replace(canvas, pixels=pixels)
        if (smooth_mask := _ink(smooth)).any():
            canvas, mask, pieces = smooth, smooth_mask, trace(smooth_mask, 0)
    if not pieces:
        raise NoShapesError
    smallest = min(SMALLEST_SHAPE, max(piece.area for piece, _ in pieces))
    pieces = [(p, [h for h in holes if h.area >= smallest]) for p, holes in pieces if p.area >= smallest]

    shapes, pieces = overlaps.woven(pieces, mask)
    flat = colours.flat_ink(canvas.pixels, mask)
    for piece, holes in pieces:
        shapes += (
            overlaps.crossing(piece, holes, mask)
            or (flat is not None and colours.patches(piece, holes, canvas.pixels, mask, flat))
            or _parted_from_frame(piece, holes, mask)
            or [piece, *holes]
        )
    return canvas, nest(shapes, mask.shape)


def _ink(canvas: Canvas) -> Mask:
    mask = ink(contrast(canvas.pixels, canvas.paper), canvas.faintest)
    if canvas.paper.min() < 255 - canvas.faintest and canvas.paper.max() > canvas.faintest:
        mask |= _between_inks(canvas)
    rim = MARGIN - 1  # later steps look this far around a shape
    return cv2.copyMakeBorder(mask[rim:-rim, rim:-rim], rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=0)


def _between_inks(canvas: Canvas) -> Mask:
    """Where light ink meets dark. On mid-grey paper such an edge has the paper's colour, but is ink."""
    lighter = (canvas.pixels > (canvas.paper + canvas.faintest).clip(0, 255).astype(np.uint8)).view(np.uint8)
    darker = (canvas.pixels < (canvas.paper - canvas.faintest).clip(0, 255).astype(np.uint8)).view(np.uint8)
    # Shrinking first drops the ringing that JPEG leaves beside an edge.
    near = [grown(shrunk(side, 1), 4) for side in (lighter, darker)]
    return strongest(cv2.bitwise_and(*near))


def _parted_from_frame(piece: Shape, holes: list[Shape], mask: Mask) -> list[Shape]:
    """Part a ring or frame from what touches it on the inside; nothing if the piece is no such frame."""
    if not holes or piece.area < mask.size / 25:
        return []
    if not (central := piece.central(holes)):
        return []
    opening = hull(np.concatenate([hole.outline for hole in central]))
    area = pixel_area(opening, hole=True)
    if area < 0.55 * piece.area or max(hole.area for hole in holes) > 0.97 * area:
        return []
    inside = shrunk(filled(opening, mask.shape), 2)
    rim = cv2.subtract(inside, shrunk(inside, 1))
    if cv2.countNonZero(cv2.bitwise_and(rim, mask)) > MOST_TOUCHING * cv2.countNonZero(rim):
        return []
    body = inside & body_of(piece, holes, mask.shape)
    held = [shape for part, gaps in trace(body, SMALLEST_SHAPE) for shape in (part, *gaps)]
    return [piece, Shape(opening, area, hole=True), *held]
