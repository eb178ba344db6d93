"""Which object of one mark answers to which of the other."""

import colorsys
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from profidb.explain import outlines
from profidb.explain.alignment import ROUGH_REACH
from profidb.explain.outlines import Regions

LEAST_LIKENESS = 0.35  # inside the matched parts: a star in a disc's place has about 0.6
LEAST_LIKENESS_BY_LAYOUT = 0.2  # small objects in the same arrangement need not overlap at all
LEAST_LIKENESS_ELSEWHERE = 0.75  # outside them, only what plainly coincides
CANDIDATES = 8  # objects whose overlap with each one is measured; users may supply thousands

# Dark enough for white numbers, and unlike their neighbours in the list.
COLOURS = ("#1f6fd6", "#e8590c", "#12925a", "#c2298a", "#7048c8", "#b58500", "#0b93a8", "#d12f2f", "#66850f")
GOLDEN_TURN = 0.381966


def colour(number: int) -> str:
    if number < len(COLOURS):
        return COLOURS[number]
    channels = colorsys.hsv_to_rgb(number * GOLDEN_TURN % 1, 0.7, 0.55 + 0.1 * (number % 3))
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def correspond(
    query: Regions,
    match: Regions,
    query_part: Sequence[int],
    match_part: Sequence[int],
    by_layout: bool = False,
) -> list[tuple[int, int, float]]:
    """(query object, match object, overlap) for aligned regions, one to one, the largest first.

    Place and size count as much as overlap, so that other shapes in the same arrangement correspond.
    Parts that were aligned `by_layout` get the leeway in place and size that the alignment gave them.
    """
    a, b = outlines.radii(query)[:, None], outlines.radii(match)
    gaps = cdist(outlines.centres(query), outlines.centres(match))
    nearness = np.exp(-((2 * gaps / (a + b)) ** 2)) * np.minimum(a, b) / np.maximum(a, b)
    within = np.ix_(query_part, match_part)
    if by_layout:
        a, b = a[list(query_part)], b[list(match_part)]
        a = a / outlines.bulk(a[:, 0], b)
        reach = np.maximum((a + b) / 2, ROUGH_REACH * outlines.extent(match[list(match_part)]) / 2)
        roughly = np.exp(-((gaps[within] / reach) ** 2)) * np.minimum(a, b) / np.maximum(a, b)
        nearness[within] = np.maximum(nearness[within], roughly)

    nearest = np.argsort(-nearness, axis=1)[:, :CANDIDATES]
    shared = shapely.area(shapely.intersection(query[:, None], match[nearest]))
    united = shapely.area(query)[:, None] + shapely.area(match)[nearest] - shared
    overlaps = np.zeros_like(nearness)
    np.put_along_axis(overlaps, nearest, shared / united, axis=1)
    likeness = (overlaps + nearness) / 2

    least = np.full(likeness.shape, LEAST_LIKENESS_ELSEWHERE)
    least[within] = LEAST_LIKENESS_BY_LAYOUT if by_layout else LEAST_LIKENESS
    likeness[likeness < least] = 0
    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    found = [(int(i), int(j), round(float(overlaps[i, j]), 3)) for i, j in pairs if likeness[i, j]]
    return sorted(found, key=lambda pair: -query[pair[0]].area)
