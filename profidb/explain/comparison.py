"""Two drawings, object by object: how one lies on the other, what corresponds, and what visibly differs.

Two renderings of one drawing are seldom cut into exactly the same objects, or classed alike. So a difference
is reported only where the outlines themselves differ.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import shapely
from numpy.typing import NDArray

from profidb.explain import outlines
from profidb.explain.alignment import align, centred
from profidb.explain.correspondence import colour, correspond
from profidb.explain.evidence import ALIKE, VERY_ALIKE, WORTH_A_LOOK, Evidence, drawing_score
from profidb.explain.labels import Point, place_labels
from profidb.explain.mark import Mark
from profidb.explain.outlines import Regions
from profidb.explain.relations import RELATIONS, TOLERANCE, relation
from profidb.explain.transform import Transform

MOST_RELATED = 64  # pairs whose relations are given: all that an image has, but users may supply thousands

# Outlines coincide if this share of each lies within reach of the other.
COINCIDING = 0.9
REACH = 0.025  # of the matched part's extent, or two pixels of the coarser picture if that is more
OUTLINE_POINTS = 40


@dataclass(frozen=True)
class Pair:
    query: int  # positions in the descriptions' objects
    match: int
    query_class: str
    match_class: str
    overlap: float  # intersection over union, once aligned
    colour: str
    in_part: bool  # whether the query's object is in the part that matched
    alike: bool  # the two do not visibly differ
    query_label: Point  # where its number goes in each picture
    query_anchor: Point  # a point on the object, which is the label's own unless that found no room
    match_label: Point
    match_anchor: Point


@dataclass(frozen=True)
class Relation:
    """How two objects lie to each other in the query, and how their counterparts do in the match."""

    pairs: tuple[int, int]  # positions in the comparison's pairs
    query: str
    match: str

    @property
    def agree(self) -> bool:
        return self.query == self.match

    def __str__(self) -> str:
        first, second = (number + 1 for number in self.pairs)
        query, match = (RELATIONS[name].format(first, second) for name in (self.query, self.match))
        return f"{query} in both" if self.agree else f"{query} in the query, but {match} in the match"


@dataclass(frozen=True)
class Comparison:
    transform: Transform | None = None  # None unless two drawings were compared
    pairs: list[Pair] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    unmatched: list[int] = field(default_factory=list)  # objects of the query's part that the match lacks


def compare_drawings(query: Mark, match: Mark, evidence: Evidence) -> Comparison:
    a, b = _regions(query, evidence["query"]), _regions(match, evidence["match"])
    a_part, b_part = query.part(evidence["query"]), match.part(evidence["match"])
    score = drawing_score(evidence)
    if score >= WORTH_A_LOOK:
        transform, found = _fitted(a, b, a_part, b_part)
    # Some turn and size lay any two blobs on each other. A weak match is fitted only as the search found it.
    found_by = "layout" if evidence["by"] in ("layout", "objects") else "shape"
    if (
        score < WORTH_A_LOOK
        or transform.basis == "position"
        or (score < ALIKE and transform.basis != found_by)
    ):
        return Comparison(centred(a[a_part], b[b_part]))

    found.sort(key=lambda pair: pair[0] not in a_part)
    aligned = outlines.moved_regions(a, transform.matrix)
    reach = max(REACH * outlines.extent(b[b_part]), 2 * max(transform.scale, 1))
    is_copy = transform.basis == "shape" and (evidence["shape"] or 0) > VERY_ALIKE
    labelled = query.description["supplied"] or match.description["supplied"]
    a_labels = place_labels(a, [i for i, _, _ in found])
    b_labels = place_labels(b, [j for _, j, _ in found])

    pairs, in_place = [], []
    for number, (i, j, overlap) in enumerate(found):
        classes = query.description["objects"][i]["class"], match.description["objects"][j]["class"]
        in_place.append(is_copy or (_lies_on(aligned, i, b, reach) and _lies_on(b, j, aligned, reach)))
        alike = in_place[-1] and not (labelled and classes[0] != classes[1])
        places = (*a_labels[number], *b_labels[number])
        pairs.append(Pair(i, j, *classes, overlap, colour(number), i in a_part, alike, *places))
    unpaired = [] if is_copy else sorted(set(a_part) - {pair.query for pair in pairs})
    unmatched = [i for i in unpaired if not _lies_on(aligned, i, b, reach)]
    return Comparison(transform, pairs, _relations(a, b, pairs[:MOST_RELATED], in_place), unmatched)


def _lies_on(own: Regions, number: int, others: Regions, reach: float) -> bool:
    """Whether an object's outline is also in the other mark, whichever objects it belongs to there.

    One rendering may join two touching objects that the other keeps apart, so their seam need not be.
    """
    points = shapely.points(outlines.points_along(own[[number]], OUTLINE_POINTS))

    def near(geometries: Regions) -> NDArray[np.bool_]:
        close = geometries[shapely.dwithin(geometries, own[number], reach)]
        return shapely.dwithin(close[:, None], points, reach).any(axis=0)

    on_seam = near(shapely.boundary(np.delete(own, number))) & near(others)
    return bool((near(shapely.boundary(others)) | on_seam).mean() >= COINCIDING)


def _relations(a: Regions, b: Regions, pairs: list[Pair], in_place: list[bool]) -> list[Relation]:
    sides = a[[pair.query for pair in pairs]], b[[pair.match for pair in pairs]]
    tolerances = [TOLERANCE * outlines.extent(side) for side in sides]

    def names(i: int, j: int, leeway: float) -> list[str]:
        return [relation(side[i], side[j], leeway * t) for side, t in zip(sides, tolerances, strict=True)]

    found = []
    for i, j in combinations(range(len(pairs)), 2):
        ours, theirs = names(i, j, 1)
        # A gap that is just under the tolerance in one mark and just over it in the other is the same gap.
        if ours != theirs and (
            (in_place[i] and in_place[j]) or any(len({*names(i, j, x)}) == 1 for x in (0.5, 2))
        ):
            theirs = ours
        found.append(Relation((i, j), ours, theirs))
    return found


def _fitted(
    a: Regions, b: Regions, a_part: list[int], b_part: list[int]
) -> tuple[Transform, list[tuple[int, int, float]]]:
    """The fit of the matched parts, or of the whole marks if that pairs the parts as well and more besides.

    A part can fit in several ways, of which only one suits the rest of the mark.
    """

    def paired(transform: Transform) -> list[tuple[int, int, float]]:
        aligned = outlines.moved_regions(a, transform.matrix)
        return correspond(aligned, b, a_part, b_part, by_layout=transform.basis == "layout")

    def within(pairs: list[tuple[int, int, float]]) -> int:
        return sum(i in a_part and j in b_part for i, j, _ in pairs)

    of_parts = align(a[a_part], b[b_part])
    pairs = paired(of_parts)
    if len(pairs) < min(len(a), len(b)) and len(a_part) + len(b_part) < len(a) + len(b):
        of_wholes = align(a, b)
        more = paired(of_wholes) if of_wholes.basis != "position" else []
        if len(more) > len(pairs) and within(more) >= within(pairs):
            return of_wholes, more
    return of_parts, pairs


def _regions(mark: Mark, matched: Evidence) -> Regions:
    """Objects, the matched ones cut to the part's box, since a device and a word may be one object."""
    regions = outlines.regions_of(mark.description)
    if matched["part"]:
        box = shapely.box(*matched["box"])
        for number in mark.part(matched):
            kept = regions[number].intersection(box).buffer(0)  # the buffer drops stray lines and points
            if not kept.is_empty:
                regions[number] = kept
    return regions
