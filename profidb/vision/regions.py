"""A region is a candidate part: some shapes with all inside them, perhaps cut off along a line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from profidb.vision.arrays import Points, hull
from profidb.vision.shapes import Shape

SPECK = 0.004  # share of a region's area below which a shape does not stretch its frame


@dataclass(eq=False)
class Region:
    kind: str
    tops: list[Shape]
    clip: tuple[int, int, int, int] | None = None  # left, top, right, bottom
    trust: float = 1.0  # how plainly it stands apart, 0 to 1

    @cached_property
    def shapes(self) -> list[Shape]:
        shapes = [member for top in self.tops for member in top.family]
        if self.clip is None:
            return shapes
        left, top, right, bottom = self.clip
        return [
            s for s in shapes if s.box[0] < right and s.box[2] > left and s.box[1] < bottom and s.box[3] > top
        ]

    @cached_property
    def hull(self) -> Points:
        least = SPECK * sum(top.area for top in self.tops)
        tops = [top for top in self.tops if top.area >= least]
        if self.clip is None:
            return hull(np.concatenate([top.hull for top in tops]))
        points = np.concatenate([top.outline for top in tops])
        kept = ((points >= self.clip[:2]) & (points < self.clip[2:])).all(axis=1)
        # Long straight sides have no corner near the cut, so their crossings stand in for them.
        crossings = np.clip(points, self.clip[:2], self.clip[2:])[
            ~kept & (np.roll(kept, 1) | np.roll(kept, -1))
        ]
        points = np.concatenate([points[kept], crossings]) if kept.any() else points
        return hull(points.astype(np.int32))

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        (left, top), (right, bottom) = self.hull.min(axis=0).tolist(), self.hull.max(axis=0).tolist()
        return left, top, right + 1, bottom + 1

    @property
    def size(self) -> float:
        left, top, right, bottom = self.box
        return ((right - left) * (bottom - top)) ** 0.5
