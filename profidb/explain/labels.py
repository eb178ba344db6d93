"""Where to put an object's number, so that it is on the object and clear of the other numbers."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from profidb.explain.outlines import Array, Regions

Point = tuple[float, float]

RADIUS = 1 / 30  # of a label, in the mark's longer side
SPACING = 2.15  # between two labels' centres, in radii
CROWDED = 2  # objects with less than this many labels' area each would be hidden, so labels go around them
MOST_PLACED = 64  # all the objects that an image has, but users may supply thousands

# Places around a point, in radii, the nearest first: a sunflower's spiral.
_STEPS = np.arange(900)
_AROUND = 0.5 * np.sqrt(_STEPS) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * _STEPS)


def place_labels(
    regions: Regions, numbered: Sequence[int], view: Sequence[float] | None = None
) -> list[tuple[Point, Point]]:
    """For each numbered object, its label's centre and a point on it. They differ if it has no room.

    Labels are sized for the `view`, which by default holds all the objects.
    """
    left, top, right, bottom = view or shapely.total_bounds(regions)
    radius = RADIUS * max(right - left, bottom - top)
    tree, areas = shapely.STRtree(regions), shapely.area(regions)
    placed = {number: (_point(regions[number].point_on_surface()),) * 2 for number in numbered[MOST_PLACED:]}
    taken: list[complex] = []
    group = shapely.convex_hull(shapely.geometrycollections(regions[list(numbered)]))
    is_crowded = group.area < CROWDED * len(numbered) * math.pi * radius**2
    kept_clear = group.buffer(radius) if is_crowded else shapely.Polygon()
    # Small objects first, since large ones have more places to choose from.
    for number in sorted(numbered[:MOST_PLACED], key=lambda number: areas[number]):
        above = [n for n in tree.query(regions[number]) if areas[n] < areas[number]]
        visible = regions[number].difference(shapely.union_all(regions[above]))
        visible = visible if visible.area > 0.001 * areas[number] else regions[number]
        anchor = _point(shapely.get_point(shapely.maximum_inscribed_circle(visible, radius / 10), 0))
        places = complex(*anchor) + radius * _AROUND
        places = places[_is_free(places, taken, radius)]
        places = places[~shapely.contains_xy(kept_clear, places.real, places.imag)]
        on_it = places[shapely.contains_xy(visible, places.real, places.imag)]
        in_view = places[
            shapely.contains_xy(
                shapely.box(left, top, right, bottom).buffer(radius), places.real, places.imag
            )
        ]
        chosen = np.concatenate([on_it, in_view, places, [complex(*anchor)]])[0]
        taken.append(chosen)
        label = _point(shapely.Point(chosen.real, chosen.imag))
        placed[number] = label, label if len(on_it) else anchor
    return [placed[number] for number in numbered]


def _is_free(places: Array, taken: list[complex], radius: float) -> Array:
    return (np.abs(places[:, None] - np.array(taken, dtype=complex)) >= SPACING * radius).all(axis=1)


def _point(point: shapely.Point) -> Point:
    return float(point.x), float(point.y)
