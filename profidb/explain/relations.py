"""Egenhofer's eight topological relations between regions."""

from itertools import combinations

import shapely

from profidb.explain import outlines
from profidb.explain.outlines import Regions

# Outlines traced from pixels never touch exactly: nearer than this share of the group's extent, they meet.
TOLERANCE = 0.018

# Each relation of a first object to a second, in everyday words.
RELATIONS = {
    "disjoint": "{0} is apart from {1}",
    "meet": "{0} touches {1}",
    "overlap": "{0} overlaps {1}",
    "equal": "{0} has the outline of {1}",
    "contains": "{1} is inside {0}",
    "inside": "{0} is inside {1}",
    "covers": "{1} is inside {0} at its edge",
    "covered by": "{0} is inside {1} at its edge",
}


def relations(regions: Regions) -> dict[tuple[int, int], str]:
    """The relation of region i to region j, for every i < j."""
    if len(regions) < 2:
        return {}
    tolerance = TOLERANCE * outlines.extent(regions)
    return {
        (i, j): relation(regions[i], regions[j], tolerance) for i, j in combinations(range(len(regions)), 2)
    }


def relation(a: shapely.Geometry, b: shapely.Geometry, tolerance: float) -> str:
    if not a.dwithin(b, tolerance):
        return "disjoint"
    # A thin region must keep an interior, and a speck beside another must not count as within it.
    depth = min(tolerance, *(region.area / region.length / 2 for region in (a, b)))
    if not a.buffer(-depth).intersects(b.buffer(-depth)):
        return "meet"
    a_within, b_within = b.buffer(tolerance).covers(a), a.buffer(tolerance).covers(b)
    if a_within and b_within:
        return "equal"
    touching = a.boundary.dwithin(b.boundary, tolerance)
    if a_within:
        return "covered by" if touching else "inside"
    if b_within:
        return "covers" if touching else "contains"
    return "overlap"
