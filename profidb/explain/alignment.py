"""Finding the transform between two groups of objects: by their outlines, or else by their arrangement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from profidb.explain import outlines
from profidb.explain.outlines import Array, Regions, affine, moved
from profidb.explain.transform import NOTICEABLE_ANGLE, Transform, fit_affine, fit_similarity, turn

# Distances are in radii of a group's hull. The limits were checked on redrawn and unrelated logos.
SAME_OUTLINES = 0.02  # mean gap between two renderings of one drawing
ALIKE_OUTLINES = 0.09  # beyond it, unrelated marks fit as well
STRAY = 0.25  # a point this far from the other outlines has no counterpart
NOISE = 0.008  # misfits below this say nothing about which transform is better
LAYOUT_REACH = 0.15  # how far an object may lie from its counterpart's place
ROUGH_REACH = 0.3  # the same where every object has a counterpart, as in a sketch from memory
LAYOUT_PAIRS = 4  # where the groups have as many: among five objects, some three fit by chance
LAYOUT_SHARE = 0.6  # of the objects that must find a counterpart
MOST_STRETCH = 2.2

# How much better a fit must be to be preferred to a plainer one.
TURN_COST, HALF_TURN_COST, MIRROR_COST, STRETCH_COST = 0.25, 0.2, 0.35, 1.0

ANGLES = range(0, 360, 5)
OUTLINE_POINTS, PROBE_STEP, ROUNDS = 1200, 6, 14
LAYOUT_OBJECTS, ANCHOR_PAIRS, LAYOUT_ROUNDS = 16, 12, 2


@dataclass(frozen=True)
class _Fit:
    transform: Transform
    misfit: float

    @property
    def cost(self) -> float:
        found = self.transform
        fuss = (
            TURN_COST * (abs(found.angle) >= NOTICEABLE_ANGLE)
            + HALF_TURN_COST * abs(found.angle) / 180
            + MIRROR_COST * found.mirrored
            + STRETCH_COST * math.log(found.stretch)
        )
        return (self.misfit + NOISE) * (1 + fuss)


class _Group:
    """Objects moved and scaled so that their hull is centred and as large as the unit disc."""

    def __init__(self, regions: Regions) -> None:
        radius = outlines.extent(regions) / 2
        centre = shapely.get_coordinates(outlines.hull(regions).centroid)[0]
        self.frame = affine(np.eye(2) / radius, -centre / radius)
        self.regions = outlines.moved_regions(regions, self.frame)
        self.points = outlines.points_along(self.regions, OUTLINE_POINTS)
        self.probes = self.points[::PROBE_STEP]
        self.tree = KDTree(self.points)

    def rounding(self) -> Array:
        """The stretch that makes the hull equally wide in every direction, and keeps its area."""
        rim = outlines.points_along(np.array([outlines.hull(self.regions)]), OUTLINE_POINTS // PROBE_STEP)
        # Each step along the rim stands for the triangle that it spans with the centre.
        spans = np.abs(np.linalg.det(np.stack([rim, np.roll(rim, 1, axis=0)], axis=1)))
        variances, axes = np.linalg.eigh(rim.T * spans @ rim)
        return affine(axes * (np.sqrt(variances.prod()) / variances) ** 0.5 @ axes.T)


def align(query: Regions, match: Regions) -> Transform:
    """The plainest transform that lays the query's objects on the match's."""
    a, b = _Group(query), _Group(match)
    by_shape = min(_outline_fits(a, b), key=lambda fit: fit.cost)
    by_layout = min(_layout_fits(a, b), key=lambda fit: fit.cost, default=None)
    if by_layout and by_shape.misfit > SAME_OUTLINES:
        found = by_layout.transform
    elif by_shape.misfit <= ALIKE_OUTLINES:
        found = by_shape.transform
    else:
        found = Transform(np.eye(3), "position")
    return Transform(np.linalg.inv(b.frame) @ found.matrix @ a.frame, found.basis)


def centred(query: Regions, match: Regions) -> Transform:
    """Centre on centre and at the same size, with no claim that they fit."""
    return Transform(np.linalg.inv(_Group(match).frame) @ _Group(query).frame, "position")


def _outline_fits(a: _Group, b: _Group) -> Iterator[_Fit]:
    """Try every turn, with and without mirroring and stretch, and refine those that promise most."""
    frames = {False: (np.eye(3), np.eye(3)), True: (a.rounding(), np.linalg.inv(b.rounding()))}
    for (stretched, (before, after)), mirrored in product(frames.items(), (False, True)):
        starts = [after @ turn(angle, mirrored) @ before for angle in ANGLES]
        misfits = np.array([_misfit(a, b, start) for start in starts])
        for start in (starts[n] for n in _promising(misfits)):
            found = Transform(_refine(a, b, start, mirrored, stretched), "shape")
            if found.stretch <= MOST_STRETCH:
                yield _Fit(found, _misfit(a, b, found.matrix))


def _promising(misfits: Array) -> list[int]:
    """Upright, the two deepest dips, and the least turned of the deep dips that a symmetric mark has."""
    dips = np.flatnonzero((misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1)))
    deep = dips[misfits[dips] <= misfits.min() + SAME_OUTLINES]
    least_turned = min(deep, key=lambda n: min(ANGLES[n], 360 - ANGLES[n]))
    return sorted({0, least_turned, *deep[np.argsort(misfits[deep])[:2]]})


def _nearest(a: _Group, b: _Group, matrix: Array) -> tuple[Array, Array, Array]:
    """Points of a, points of b and their gaps: each side's probes with their nearest on the other side."""
    forth, on_b = b.tree.query(moved(a.probes, matrix))
    back, on_a = a.tree.query(moved(b.probes, np.linalg.inv(matrix).astype(float)))
    return (
        np.vstack([a.probes, a.points[on_a]]),
        np.vstack([b.points[on_b], b.probes]),
        np.hstack([forth, back]),
    )


def _misfit(a: _Group, b: _Group, matrix: Array) -> float:
    return float(np.minimum(_nearest(a, b, matrix)[2], STRAY).mean())


def _refine(a: _Group, b: _Group, matrix: Array, mirrored: bool, stretched: bool) -> Array:
    """Iterative closest points, leaving out those with no counterpart."""
    for _ in range(ROUNDS):
        source, target, gaps = _nearest(a, b, matrix)
        close = gaps <= 3 * np.median(gaps) + NOISE
        source, target = source[close], target[close]
        better = fit_affine(source, target) if stretched else fit_similarity(source, target, mirrored)
        if not np.linalg.cond(better[:2, :2]) <= MOST_STRETCH:
            break
        matrix = better
    return matrix


def _layout_fits(a: _Group, b: _Group) -> Iterator[_Fit]:
    """Lay two objects on two others, in many ways, and refine those that pair off the rest too."""
    (z, z_radii), (w, w_radii) = _places(a), _places(b)
    anchors = sorted(_apart(z, combinations), key=lambda pair: -abs(z[pair[0]] - z[pair[1]]))[:ANCHOR_PAIRS]
    targets = _apart(w, permutations)
    needed = max(3, min(LAYOUT_PAIRS, len(z), len(w)), LAYOUT_SHARE * max(len(z), len(w)))
    if min(len(z), len(w)) < needed or not anchors or not targets:
        return
    i, j, k, m = np.array([anchor + target for anchor, target in product(anchors, targets)]).T

    # A sketch's shapes are seldom in scale with the gaps between them, so a common factor is forgiven.
    def unlikeness(places: Array, scale: Array, reach: float) -> Array:
        """(..., objects of a, objects of b): 0 for the same place and size, 1 for no counterpart."""
        gaps = np.abs(places[..., None] - w) / reach
        radii = scale * z_radii
        sizes = np.log((radii / outlines.bulk(radii, w_radii))[..., None] / w_radii) / math.log(2.5)
        return np.minimum(np.hypot(gaps, sizes), 1)

    def refined(cost: Array, mirrored: bool, reach: float, least: float) -> Iterator[_Fit]:
        """Fit to the objects that pair off, and again, since a better fit can bring in more."""
        for _ in range(LAYOUT_ROUNDS):
            rows, columns = linear_sum_assignment(cost)
            paired = cost[rows, columns] < 1
            if paired.sum() < 3:
                return
            matrix = fit_similarity(_points(z[rows[paired]]), _points(w[columns[paired]]), mirrored)
            found = Transform(matrix, "layout")
            places = moved(_points(z), matrix) @ [1, 1j]
            cost = unlikeness(places, np.array(found.scale), reach)
        if (cost[linear_sum_assignment(cost)] < 1).sum() >= least:
            # Squared, so that many objects nearly in place beat a few exactly in place.
            cost = unlikeness(places, np.array(found.scale), ROUGH_REACH) ** 2
            likeness = (1 - cost[linear_sum_assignment(cost)]).sum() / max(cost.shape)
            yield _Fit(found, LAYOUT_REACH * (1 - likeness))

    demands = [(LAYOUT_REACH, needed)]
    if len(z) == len(w):
        demands.append((ROUGH_REACH, len(z)))
    for (reach, least), mirrored in product(demands, (False, True)):
        flipped = -z.conj() if mirrored else z
        factors = ((w[m] - w[k]) / (flipped[j] - flipped[i]))[:, None]
        costs = unlikeness(w[k, None] + factors * (flipped - flipped[i, None]), np.abs(factors), reach)
        promise = costs.min(axis=2).mean(axis=1) + 0.05 * np.abs(np.angle(factors[:, 0]))
        for cost in costs[np.argsort(promise)[: 2 * ANCHOR_PAIRS]]:
            yield from refined(cost, mirrored, reach, least)


def _places(group: _Group) -> tuple[Array, Array]:
    """Centres, as complex numbers, and radii of the largest objects."""
    radii = outlines.radii(group.regions)
    largest = np.argsort(-radii, kind="stable")[:LAYOUT_OBJECTS]
    return outlines.centres(group.regions[largest]) @ [1, 1j], radii[largest]


def _apart(places: Array, pairs: type[combinations] | type[permutations]) -> list[tuple[int, ...]]:
    """Pairs of objects far enough apart to give a direction."""
    return [(i, j) for i, j in pairs(range(len(places)), 2) if abs(places[i] - places[j]) > 3 * LAYOUT_REACH]


def _points(places: Array) -> Array:
    return np.column_stack([places.real, places.imag])
