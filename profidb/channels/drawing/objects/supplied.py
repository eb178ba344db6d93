"""Objects that users supply in place of pixels: check them, and draw them so that they have a shape too."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Points, area_and_centroid, filled
from profidb.channels.drawing.objects import classes, features
from profidb.channels.drawing.segmentation.canvas import FAINTEST_INK, MARGIN, Canvas, working_scale
from profidb.channels.drawing.segmentation.shapes import (
    LINING,
    MOST_SHAPES,
    SMALLEST_SHAPE,
    Scene,
    Shape,
    nest,
    pixel_area,
    trace,
)
from profidb.description import Object, SuppliedObject
from profidb.errors import InvalidArgumentError

MOST_OBJECTS = 2000
MOST_CORNERS = 10_000
LONGEST_CLASS = 200
LARGEST_COORDINATE = 1e7
FILL = features.FEATURE_NAMES.index("fill")


def checked(objects: Sequence[SuppliedObject]) -> list[Object]:
    """Supplied objects, measured like segmented ones and left in their order."""
    if not isinstance(objects, list | tuple) or not objects:
        raise InvalidArgumentError("objects must be a list of at least one object")
    if len(objects) > MOST_OBJECTS:
        raise InvalidArgumentError(f"{len(objects)} objects; the limit is {MOST_OBJECTS}")
    found = []
    for number, given in enumerate(objects):
        try:
            found.append(_measured(given))
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"object {number}: {error}") from None
    return found


def _measured(given: Mapping[str, Any]) -> Object:
    if not isinstance(given, Mapping):
        raise ValueError('expected {"class": ..., "box": ...} or {"class": ..., "outline": ...}')
    name, colour = given.get("class"), given.get("colour") or "#000000"
    if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_CLASS or not name.isprintable():
        raise ValueError(f'"class" must be a name of 1 to {LONGEST_CLASS} printable characters')
    if not re.fullmatch("#[0-9a-fA-F]{6}", str(colour)):
        raise ValueError('"colour" must look like "#1a2b3c"')
    hole, fill = given.get("hole") or False, 1 if given.get("fill") is None else given["fill"]
    if not isinstance(hole, bool) or not isinstance(fill, int | float) or not 0 < fill <= 1:
        raise ValueError('"hole" must be true or false, and "fill" a number above 0, up to 1')
    outline = _outline(given, name)
    # Measured at one size, since the user's units may be anything.
    corner, unit = outline.min(axis=0), np.ptp(outline, axis=0).max() / 200
    scaled = ((outline - corner) / (unit or 1)).astype(np.float32)
    area, centre = area_and_centroid(scaled)
    if area < 1e-3:
        raise ValueError("its outline encloses no area")
    measured = features.of_outlines([scaled])[0]
    lightness = sum(bytes.fromhex(colour[1:])) / 765
    return {
        "class": name.strip(),
        "geometry": classes.geometry(scaled, measured),
        "outline": outline.round(5).tolist(),
        "centroid": (corner + unit * np.array([centre.real, centre.imag])).round(5).tolist(),
        "area": float(area * unit**2),
        "colour": colour.lower(),
        "hole": hole,
        "features": np.array([*measured, fill, lightness, 0]).round(3).tolist(),
    }


def _outline(given: Mapping[str, Any], name: str) -> Points:
    if given.get("outline") is not None:
        outline = np.array(given["outline"], float)
        if outline.ndim != 2 or outline.shape[1] != 2 or not 3 <= len(outline) <= MOST_CORNERS:
            raise ValueError(f'"outline" must be 3 to {MOST_CORNERS} corners, each [x, y]')
    elif given.get("box") is not None:
        box = np.array(given["box"], float)
        if box.shape != (4,) or not (box[2:] > box[:2]).all():
            raise ValueError('"box" must be [left, top, right, bottom], with right > left and bottom > top')
        outline = box[:2] + classes.primitive(name) * (box[2:] - box[:2])
    else:
        raise ValueError('it needs a "box" or an "outline"')
    if not (np.abs(outline) < LARGEST_COORDINATE).all():
        raise ValueError(f"coordinates must be numbers below {LARGEST_COORDINATE:,.0f}")
    return outline


def draw(objects: list[Object]) -> tuple[Canvas, Scene, dict[Shape, int]]:
    """The objects on a canvas, their scene, and the object that each shape stands for."""
    outlines = [np.array(found["outline"]) for found in objects]
    corners = np.concatenate(outlines)
    corner, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    scale = working_scale(*extent)
    size = tuple(int(side * scale) + 2 * MARGIN + 2 for side in extent[::-1])

    numbers: dict[Shape, int] = {}
    masks: dict[Shape, Mask] = {}
    for number in sorted(range(len(objects)), key=lambda number: -objects[number]["area"])[:MOST_SHAPES]:
        outline = ((outlines[number] - corner) * scale + MARGIN).round().astype(np.int32)
        shape = Shape(outline, pixel_area(outline), hole=objects[number]["hole"], given=True)
        mask = filled(outline, size)
        for other in numbers:
            if 0.02 * shape.area < cv2.countNonZero(cv2.bitwise_and(mask, masks[other])) < 0.9 * shape.area:
                shape.crossing = other.crossing = True
        numbers[shape], masks[shape] = number, mask
    scene = nest(list(numbers), size)
    fills = {shape: objects[number]["features"][FILL] for shape, number in numbers.items()}
    if linings := [lining for shape in scene.shapes for lining in _lining(shape, masks[shape], fills[shape])]:
        numbers = {replace(shape, parent=None, children=[]): number for shape, number in numbers.items()}
        scene = nest([*numbers, *linings], size)

    shades = np.full(256, 255, np.uint8)
    for shape in scene.shapes:  # each contrasts with what it lies on, whatever their stated colours
        beneath = shades[shape.parent.label] if shape.parent else 255
        if not shape.hole:  # neighbours get unlike shades, so that a shared side is still an edge
            shades[shape.label] = 255 if beneath < 128 else 60 * (shape.label % 3)
    step = np.full(2, 1 / scale)
    canvas = Canvas(
        cv2.LUT(scene.labels, shades), np.array([255.0]), FAINTEST_INK, corner - (MARGIN + 0.5) * step, step
    )
    return canvas, scene, {shape: numbers[shape] for shape in scene.shapes if shape in numbers}


def _lining(shape: Shape, mask: Mask, fill: float) -> list[Shape]:
    """The inner side of a shape that is only an outline: its `fill` is too low for a solid."""
    if fill > 1 - LINING or shape.own_area / shape.area - fill < 0.1:
        return []
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    inside = (depth > np.quantile(depth[mask > 0], fill)).view(np.uint8)
    return [replace(piece, hole=True) for piece, _ in trace(inside, SMALLEST_SHAPE)]
