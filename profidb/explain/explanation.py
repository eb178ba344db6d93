"""Why two marks match. The score and the matched parts come from SQL; this adds what a person looks for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import shapely

from profidb.explain import outlines
from profidb.explain.alignment import align
from profidb.explain.correspondence import Pair, colour, correspond
from profidb.explain.drawing import data_uri
from profidb.explain.evidence import WORTH_A_LOOK, Evidence, gave, grounds
from profidb.explain.mark import Mark
from profidb.explain.pictures import draw_explanation
from profidb.explain.relations import RELATIONS, relations
from profidb.explain.transform import Transform

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_LINES = 12  # of pairs, and of relations, in the text; the JSON has them all
MOST_RELATED = 64  # pairs whose relations are given: all that an image has, but users may supply thousands


@dataclass(frozen=True)
class Relation:
    """How two objects lie to each other in the query, and how their counterparts do in the match."""

    pairs: tuple[int, int]  # positions in the explanation's pairs
    query: str
    match: str

    @property
    def agree(self) -> bool:
        return self.query == self.match

    def __str__(self) -> str:
        first, second = (number + 1 for number in self.pairs)
        query, match = (f"{first} {RELATIONS[name]} {second}" for name in (self.query, self.match))
        return f"{query} in both" if self.agree else f"{query} in the query, but {match} in the match"


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it, call `to_json()` or `picture()`, or leave it as the value of a notebook cell."""

    query: Mark
    match: Mark
    score: float
    evidence: Evidence
    transform: Transform
    pairs: list[Pair]
    relations: list[Relation]

    def summary(self) -> list[str]:
        sentences = [grounds(self.evidence, self.score)]
        if self.score < WORTH_A_LOOK:
            sentences.append("Unrelated marks score like this, so what fits below may be chance.")
        sentences += [f"Against the query, the match is {self.transform}.", *self._counts()]
        if self.relations:
            agreeing = sum(relation.agree for relation in self.relations)
            sentences.append(f"Topological relations that agree: {agreeing} of {len(self.relations)}.")
        return sentences

    def _counts(self) -> Iterator[str]:
        """Every numbered pair is accounted for: those of the matched part, then the rest."""
        side = self.evidence["query"]
        within = [pair for pair in self.pairs if pair.in_part]
        other = sum(pair.query_class != pair.match_class for pair in within)
        whose = "the query's part" if side["part"] else "the query"
        yield (
            f"Objects of {whose} with a counterpart: {len(within)} of {len(self.query.part(side))}"
            + (f", {other} of them of another type." if other else ".")
        )
        first, last = len(within) + 1, len(self.pairs)
        if first == last:
            yield f"Outside that part, 1 more object coincides: number {last}."
        elif first < last:
            numbers = f"{first} {'and' if last == first + 1 else 'to'} {last}"
            yield f"Outside that part, {last - len(within)} more objects coincide: numbers {numbers}."

    def notable_relations(self) -> list[Relation]:
        """Disagreements first. Objects that are apart in both marks go without saying."""
        notable = (
            relation for relation in self.relations if {relation.query, relation.match} != {"disjoint"}
        )
        return sorted(notable, key=lambda relation: relation.agree)

    def to_json(self) -> dict[str, Any]:
        return {
            "query": self.query.name,
            "match": self.match.name,
            "score": self.score,
            "evidence": self.evidence,
            "summary": self.summary(),
            "gave": gave(self.evidence),
            "transform": self.transform.to_json(),
            "pairs": [asdict(pair) for pair in self.pairs],
            "relations": [
                {"pairs": list(item.pairs), "query": item.query, "match": item.match, "agree": item.agree}
                for item in self.relations
            ],
        }

    def picture(self) -> Image:
        """The marks side by side and overlaid, with corresponding objects in one colour."""
        return draw_explanation(self)

    def lines(self) -> Iterator[str]:
        yield from (f"Query  {self.query.name}", f"Match  {self.match.name}", f"Score  {self.score:.3f}", "")
        yield from self.summary()
        yield from ("", "Evidence (* carried the score; the rest is secondary)")
        for item in gave(self.evidence):
            value = "   -" if item["value"] is None else f"{item['value']:.2f}"
            yield f"{'*' if item['carried'] else ' '} {item['label']:<14}{value}  {item['text']}"
        pairs = [
            f"{number:>2}  {pair.query_class} -> {pair.match_class}, overlap {pair.overlap:.0%}"
            + ("" if pair.in_part else " (outside the part)")
            for number, pair in enumerate(self.pairs, 1)
        ]
        yield from _section("Corresponding objects", pairs)
        yield from _section("Relations", [str(relation) for relation in self.notable_relations()])

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return (
            f"<Explanation {self.query.name!r} and {self.match.name!r}: {self.score:.3f}, {self.transform}>"
        )

    def _repr_html_(self) -> str:
        words = escape(" ".join(self.summary()))
        return f'<img src="{data_uri(self.picture())}" alt="{words}" style="max-width: 100%">'


def explain(query: Mark, match: Mark, score: float, evidence: Evidence) -> Explanation:
    """Explain the `score` and `evidence` that SQL gave for two marks."""
    a, b = _regions(query, evidence["query"]), _regions(match, evidence["match"])
    a_part, b_part = query.part(evidence["query"]), match.part(evidence["match"])
    transform, found = _fitted(a, b, a_part, b_part)
    found.sort(key=lambda pair: pair[0] not in a_part)
    a_objects, b_objects = query.description["objects"], match.description["objects"]
    pairs = [
        Pair(i, j, a_objects[i]["class"], b_objects[j]["class"], overlap, colour(number), i in a_part)
        for number, (i, j, overlap) in enumerate(found)
    ]
    in_query = relations(a[[pair.query for pair in pairs[:MOST_RELATED]]])
    in_match = relations(b[[pair.match for pair in pairs[:MOST_RELATED]]])
    both = [Relation(numbers, name, in_match[numbers]) for numbers, name in in_query.items()]
    return Explanation(query, match, score, evidence, transform, pairs, both)


def _fitted(
    a: outlines.Regions, b: outlines.Regions, a_part: list[int], b_part: list[int]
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


def _regions(mark: Mark, matched: Evidence) -> outlines.Regions:
    """Objects, the matched ones cut to the part's box, since a device and a word may be one object."""
    regions = outlines.regions_of(mark.description)
    if matched["part"]:
        box = shapely.box(*matched["box"])
        for number in mark.part(matched):
            kept = regions[number].intersection(box).buffer(0)  # the buffer drops stray lines and points
            if not kept.is_empty:
                regions[number] = kept
    return regions


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in lines[:MOST_LINES]))
    if len(lines) > MOST_LINES:
        yield f"  and {len(lines) - MOST_LINES} more"
