"""A region is a candidate part: some shapes with all inside them, perhaps cut off along a line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from profidb.channels.drawing.arrays import Numbers, Points, hull, resampled
from profidb.channels.drawing.segmentation.shapes import Shape

SPECK = 0.004  # share of a region's area below which a shape does not count towards its hull


@dataclass(eq=False)
class Region:
    kind: str
    outer: list[Shape]  # its outermost shapes; all that lies inside them belongs to it too
    clip: tuple[int, int, int, int] | None = None  # left, top, right, bottom
    trust: float = 1.0  # how likely a person is to see it as a thing of its own, 0 to 1
    share: float = 1.0  # of the mark's outlines, lettering and frames counting little
    lettering: float = 0.0  # the share of its own outlines that is lettering
    margin: float = 0.0  # share of its size that a plain frame adds around its contents
    character: bool = False  # one character, or a piece of one, in a line of writing
    flat: bool = False  # read as if printed in one ink, so that shading and colours leave no edges

    @cached_property
    def shapes(self) -> list[Shape]:
        shapes = [member for top in self.outer for member in top.family]
        if self.clip is None:
            return shapes
        left, top, right, bottom = self.clip
        return [
            s for s in shapes if s.box[0] < right and s.box[2] > left and s.box[1] < bottom and s.box[3] > top
        ]

    @cached_property
    def hull(self) -> Points:
        least = SPECK * sum(top.area for top in self.outer)
        outer = [top for top in self.outer if top.area >= least]
        if self.clip is None:
            return hull(np.concatenate([top.hull for top in outer]))
        # Long straight sides have no corner near the cut, so the outlines are walked in small steps.
        steps = np.concatenate([resampled(top.outline, int(top.length / 2) + 3) for top in outer])
        kept = self.holds(steps)
        return hull(
            np.column_stack([steps.real, steps.imag])[kept if kept.any() else ...].round().astype(np.int32)
        )

    def holds(self, points: Numbers) -> Numbers:
        """Which complex points lie on the kept side of the cut."""
        left, top, right, bottom = self.clip or self.box
        return (
            (points.real >= left - 1)
            & (points.real < right)
            & (points.imag >= top - 1)
            & (points.imag < bottom)
        )

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        (left, top), (right, bottom) = self.hull.min(axis=0).tolist(), self.hull.max(axis=0).tolist()
        return left, top, right + 1, bottom + 1

    @cached_property
    def length(self) -> float:
        return sum(shape.length for shape in self.shapes)

    @cached_property
    def is_arrangement(self) -> bool:
        """Whether it is several separate, compact, simple pieces of comparable size."""
        pieces = self.pieces
        return (
            self.clip is None
            and len(pieces) >= 3
            and pieces[-1].area > pieces[0].area / 12
            and all(not shape.contents and shape.compact for shape in pieces)
        )

    @cached_property
    def pieces(self) -> list[Shape]:
        """The outer shapes without specks, largest first."""
        outer = sorted(self.outer, key=lambda shape: -shape.area)
        return [shape for shape in outer if shape.area > 0.13 * outer[len(outer) // 2].area]

    @property
    def span(self) -> float:
        left, top, right, bottom = self.box
        return max(right - left, bottom - top)

    @property
    def size(self) -> float:
        left, top, right, bottom = self.box
        return ((right - left) * (bottom - top)) ** 0.5
