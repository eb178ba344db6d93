"""Objects' outlines as geometry, and affine maps as 3×3 matrices."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from profidb.description import Description

Array = NDArray[np.float64]
Regions = NDArray[np.object_]  # of shapely geometries

HAIR = 1e-3  # of an outline's length: the width given to one that encloses nothing
MOST_BULK = 2.5  # objects that differ more in size are not the same ones drawn heavier


def regions_of(description: Description) -> Regions:
    """Every object as a valid filled region, also where simplifying made its outline cross itself."""
    return np.array([region(item["outline"]) for item in description["objects"]], dtype=object)


def region(outline: Sequence[Sequence[float]]) -> shapely.Geometry:
    ring = shapely.LineString([*outline, *[outline[0]] * 3])  # a polygon needs four corners
    filled = shapely.make_valid(shapely.Polygon(ring.coords), method="structure", keep_collapsed=False)
    return filled if filled.area > 0 else ring.buffer(HAIR * ring.length or HAIR)


def centres(regions: Regions) -> Array:
    return shapely.get_coordinates(shapely.centroid(regions))


def radii(regions: Regions) -> Array:
    """Radii of discs as large as the convex hulls, so that a star and the disc it replaces come out alike."""
    return np.sqrt(shapely.area(shapely.convex_hull(regions)) / np.pi)


def bulk(these: Array, those: Array) -> Array:
    """How much larger these radii are than those, by and large. The last axis is kept, with one entry."""
    return np.clip(np.median(these, axis=-1, keepdims=True) / np.median(those), 1 / MOST_BULK, MOST_BULK)


def extent(regions: Regions) -> float:
    """The diameter of a disc as large as the hull of all the regions."""
    return 2 * float(np.sqrt(hull(regions).area / np.pi))


def hull(regions: Regions) -> shapely.Polygon:
    return shapely.convex_hull(shapely.geometrycollections(regions))


def points_along(regions: Regions, count: int) -> Array:
    """(count, 2) points, evenly spaced over all the outlines."""
    lines = shapely.multilinestrings(shapely.get_parts(shapely.boundary(regions)))
    shares = (np.arange(count) + 0.5) / count
    return shapely.get_coordinates(shapely.line_interpolate_point(lines, shares, normalized=True))


def affine(linear: Array, shift: Array | float = 0.0) -> Array:
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = linear, shift
    return matrix


def moved(points: Array, matrix: Array) -> Array:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def moved_regions(regions: Regions, matrix: Array) -> Regions:
    return shapely.transform(regions, lambda points: moved(points, matrix))
