"""Shapes, and the tree in which they nest."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Pixels, Points, area_and_centroid, hull

SMALLEST_SHAPE = 10  # canvas pixels
MOST_SHAPES = 160  # the largest are kept; a label fits one byte
LINING = 0.45  # a hole with this share of its shape's area makes the shape an outline


@dataclass(eq=False)
class Shape:
    """A filled outline, in canvas pixels."""

    outline: Points
    area: float
    hole: bool = False
    crossing: bool = False  # one of several overlapping shapes, so it nests in none of them
    inlay: bool = False  # traced as a gap in a patch of colour, and not from its own pixels
    given: bool = False  # supplied by a user, so never dropped
    label: int = 0
    parent: Shape | None = None
    children: list[Shape] = field(default_factory=list)

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        left, top, width, height = cv2.boundingRect(self.outline)
        return left, top, left + width, top + height

    @cached_property
    def length(self) -> float:
        return cv2.arcLength(self.outline, True) + 1

    @cached_property
    def centroid(self) -> complex:
        return area_and_centroid(self.outline)[1]

    @cached_property
    def hull(self) -> Points:
        return hull(self.outline)

    @cached_property
    def hull_area(self) -> float:
        return pixel_area(self.hull)

    @cached_property
    def compact(self) -> bool:
        """True of discs, polygons, stars and crosses; not of strokes, nor of most letters."""
        return self.area > 0.55 * self.hull_area and self.length**2 < 48 * self.area

    @cached_property
    def own_area(self) -> float:
        """The area that no child covers."""
        return max(self.area - sum(child.area for child in self.children), 0.05 * self.area)

    @cached_property
    def lining(self) -> bool:
        """Whether this is only the inner side of its parent's stroke, and so no object of its own."""
        if not self.hole or self.given or self.parent is None:
            return False
        return self.parent.crossing or self.area > LINING * self.parent.area

    @cached_property
    def family(self) -> list[Shape]:
        """This shape and all inside it."""
        return [self, *(member for child in self.children for member in child.family)]

    @cached_property
    def contents(self) -> list[Shape]:
        """What is drawn directly inside. A lining is skipped, and its own contents count instead."""
        return [inner for child in self.children for inner in (child.contents if child.lining else [child])]

    def central(self, shapes: list[Shape]) -> list[Shape]:
        """Those in the main body. A letter that touches a badge is part of it, and its hole lies outside."""
        moments = cv2.moments(self.outline)
        xx, xy, yy = (4 * moments[name] / max(moments["m00"], 1) for name in ("mu20", "mu11", "mu02"))

        def within(shape: Shape) -> bool:
            at = shape.centroid - self.centroid
            return yy * at.real**2 - 2 * xy * at.real * at.imag + xx * at.imag**2 < 0.92 * (xx * yy - xy**2)

        return [shape for shape in shapes if shape.area > 0.03 * self.area or within(shape)]


Piece = tuple[Shape, list[Shape]]  # connected ink, and its holes


@dataclass(frozen=True)
class Scene:
    """All shapes of a page, largest first. A shape's label is its position plus one."""

    shapes: list[Shape]
    labels: Pixels  # the innermost shape at each pixel, 0 on paper

    @property
    def roots(self) -> list[Shape]:
        return [shape for shape in self.shapes if shape.parent is None]


def pixel_area(outline: Points, hole: bool = False) -> float:
    """Pixels covered. A contour runs through the centres of the ink's outermost pixels."""
    rim = cv2.arcLength(outline, True) / 2
    return cv2.contourArea(outline) + (1 - rim if hole else 1 + rim)


def trace(mask: Mask, smallest: float, offset: tuple[int, int] = (0, 0)) -> list[Piece]:
    """Each connected piece of a mask with its holes, leaving out those under `smallest` pixels."""
    outlines, links = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=offset)
    if links is None:
        return []
    pieces: dict[int, Piece] = {}
    for index, (outline, owner) in enumerate(zip(outlines, links[0, :, 3].tolist(), strict=True)):
        area = pixel_area(outline, hole=owner >= 0)
        if area < smallest:
            continue
        if owner < 0:
            pieces[index] = Shape(outline[:, 0], area), []
        elif owner in pieces:
            pieces[owner][1].append(Shape(outline[:, 0], area, hole=True))
    return list(pieces.values())


def body_of(
    piece: Shape, holes: list[Shape], size: tuple[int, ...], corner: tuple[int, int] = (0, 0)
) -> Mask:
    """The ink of one traced piece, in a window whose top left is `corner`."""
    outlines = [shape.outline for shape in (piece, *holes)]
    offset = -corner[0], -corner[1]
    return cv2.drawContours(np.zeros(size[:2], np.uint8), outlines, -1, 1, cv2.FILLED, offset=offset)


def nest(shapes: list[Shape], size: tuple[int, ...]) -> Scene:
    """Paint shapes from the largest down; each one's parent is what it is painted on."""
    labels = np.zeros(size[:2], np.uint8)
    kept: list[Shape] = []
    for shape in sorted(shapes, key=lambda shape: -shape.area)[:MOST_SHAPES]:
        probes = shape.outline[:: max(len(shape.outline) // 7, 1)]
        beneath = sorted(labels[probes[:, 1], probes[:, 0]].tolist())
        under = beneath[len(beneath) // (2 if shape.hole else 4)]
        parent = kept[under - 1] if under else None
        while shape.crossing and parent and parent.crossing:
            parent = parent.parent
        if parent and _repeats(shape, parent):
            continue
        if parent:
            shape.parent = parent
            parent.children.append(shape)
        kept.append(shape)
        shape.label = len(kept)
        cv2.drawContours(labels, [shape.outline], 0, shape.label, cv2.FILLED)
    return Scene(kept, labels)


def _repeats(shape: Shape, parent: Shape) -> bool:
    """Whether a shape is its parent's outline again, as when two colours trace the border they share."""
    if shape.given or (shape.hole and not parent.inlay):
        return False
    rim = 2.6 if parent.inlay and parent.hole == shape.hole else 1.3
    return parent.area - shape.area < rim * shape.length and shape.area > 0.4 * parent.area
