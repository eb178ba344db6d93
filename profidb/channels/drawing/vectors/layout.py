"""The layout graph and its Hermitian spectrum, after van Leuken, Symonova and Veltkamp (2008).

Two things differ from the paper. Its phase, the plain angle at the barycentre, cancels out of the spectrum,
so ours is the sine of that angle. And its six-neighbour graph is complete up to seven objects, so ours joins
all pairs and lets the weight fade with distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Points, area_and_centroid

REACHES = (0.7, 1.5)  # how far edges reach, in units of the layout's spread; one spectrum each
NODES = 32  # each spectrum is padded to this; of more objects, the largest eigenvalues are kept
FEWEST_OBJECTS = 3  # fewer have no layout to speak of
SPECK = 0.25  # an object below this share of the median area weighs less
LEAST_SPREAD = 0.15  # of the mark's radius, so that noise does not set the layout of concentric objects
_RASTER = 96


@dataclass(frozen=True)
class Graph:
    """Objects as nodes. Positions are complex, from the barycentre, in units of the spread."""

    positions: Numbers  # (n,)
    sizes: Numbers  # (n,) radii, in the same units
    masses: Numbers  # (n,)
    intersections: Numbers  # (n, n)

    def magnitudes(self, reach: float) -> Numbers:
        distances = np.abs(self.positions[:, None] - self.positions)
        magnitudes = (
            self.intersections * np.exp(-((distances / reach) ** 2)) * np.outer(self.masses, self.masses)
        )
        np.fill_diagonal(magnitudes, 0)
        return magnitudes

    @property
    def weights(self) -> Numbers:
        """Edge magnitudes at the shorter reach, (n, n)."""
        return self.magnitudes(REACHES[0])

    def spectrum(self) -> Numbers:
        """Eigenvalues for each reach, largest first, zero-padded: (64,)."""
        phases = np.exp(1j * (self.positions.conj()[:, None] * self.positions).imag)
        magnitudes = np.stack([self.magnitudes(reach) for reach in REACHES])
        matrices = -magnitudes * phases
        nodes = np.arange(len(self.masses))
        matrices[:, nodes, nodes] = magnitudes.sum(axis=2)
        padded = np.zeros((len(REACHES), NODES))
        padded[:, : len(nodes)] = np.linalg.eigvalsh(matrices)[:, ::-1][:, :NODES]
        return padded.ravel()

    def sizing(self) -> Numbers:
        """How size goes with place, which the spectrum does not see: (6,), all zero for equal objects.

        The spread of log size; its covariance with radius and with crowding at each reach; and how far the
        larger objects lean to one side and to one axis.
        """
        shares = self.masses / self.masses.sum()
        logs = np.log(self.sizes)
        logs = np.clip(logs - shares @ logs, -1, 1)
        distances = np.abs(self.positions[:, None] - self.positions)
        crowding = [np.log(np.exp(-((distances / reach) ** 2)) @ self.masses + 1e-9) for reach in REACHES]
        places = np.stack([np.abs(self.positions), *crowding])
        pulls = shares * logs
        leans = 1.5 * abs(pulls @ self.positions), abs(pulls @ self.positions**2)
        return np.array([np.sqrt(pulls @ logs), *(2 * (places - (places @ shares)[:, None]) @ pulls), *leans])

    def fiedler_cut(self) -> tuple[Numbers, float]:
        """Which side of the weakest cut each object lies on, and the algebraic connectivity there."""
        weights = self.weights
        degrees = weights.sum(axis=1) + 1e-9
        values, vectors = np.linalg.eigh(np.eye(len(weights)) - weights / np.sqrt(np.outer(degrees, degrees)))
        return vectors[:, 1] > 0, float(values[1])


def graph_of(centres: Numbers, areas: Numbers, intersections: Numbers, sizes: Numbers | None = None) -> Graph:
    """From complex centroids, areas, intersection measures and radii (by default, those of discs)."""
    masses = np.minimum(1, areas / (SPECK * np.sort(areas)[len(areas) // 2])) ** 2
    offsets = centres - masses @ centres / masses.sum()
    sizes = np.sqrt(areas / np.pi) if sizes is None else sizes
    spread = np.sqrt(masses @ np.abs(offsets) ** 2 / masses.sum())
    spread = max(spread, LEAST_SPREAD * float((np.abs(offsets) * masses + sizes).max()))
    return Graph(offsets / spread, sizes / spread, masses, intersections)


def graph_of_outlines(outlines: Sequence[Points]) -> Graph:
    """The graph of filled polygons, each (n, 2), in the order given."""
    measured = [area_and_centroid(outline) for outline in outlines]
    areas, centres = (np.array(column) for column in zip(*measured, strict=True))
    return graph_of(centres, areas, intersection_measure(outlines))


def intersection_measure(outlines: Sequence[Points]) -> Numbers:
    """Area of each pair's union over the sum of their areas: 1 when apart, down to 0.5 (Figure 4)."""
    polygons = [np.asarray(outline, np.float64) for outline in outlines]
    areas = np.array([area_and_centroid(polygon)[0] for polygon in polygons])
    low, high = np.array([p.min(axis=0) for p in polygons]), np.array([p.max(axis=0) for p in polygons])
    starts, ends = np.maximum(low[:, None], low), np.minimum(high[:, None], high)
    shared = np.diag(areas)
    for a, b in zip(*np.nonzero(np.triu((ends > starts).all(axis=2), 1)), strict=True):
        shared[a, b] = shared[b, a] = _shared_area(polygons[a], polygons[b], starts[a, b], ends[a, b])
    return union_over_sum(areas, shared)


def union_over_sum(areas: Numbers, shared: Numbers) -> Numbers:
    return 1 - np.minimum(shared, np.minimum.outer(areas, areas)) / np.add.outer(areas, areas)


def _shared_area(first: Points, second: Points, start: Numbers, end: Numbers) -> float:
    scale = _RASTER / (end - start)
    both = np.ones((_RASTER, _RASTER), np.uint8)
    for polygon in first, second:
        corners = np.clip(((polygon - start) * scale - 0.5) * 16, -(2**30), 2**30).round().astype(np.int32)
        both[cv2.fillPoly(np.zeros_like(both), [corners], 1, shift=4) == 0] = 0
    return cv2.countNonZero(both) / float(scale.prod())
