"""Why two marks match. The score and its reasons come from SQL; this adds what a person looks for."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from PIL.Image import Image

from profidb.explain.comparison import Comparison, Pair, Relation, compare_drawings
from profidb.explain.drawing import data_uri, jpeg
from profidb.explain.evidence import (
    ALIKE,
    WORTH_A_LOOK,
    Evidence,
    channels,
    contributions,
    drawing_score,
    gave,
    grounds,
    has_drawings,
)
from profidb.explain.mark import Mark
from profidb.explain.pictures import MOST_NUMBERED, draw_explanation
from profidb.explain.transform import Transform

MOST_RELATIONS = 8  # in the text; the JSON has them all


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it, call `to_json()` or `picture()`, or leave it as the value of a notebook cell."""

    query: Mark
    match: Mark
    score: float
    evidence: Evidence
    comparison: Comparison

    @property
    def transform(self) -> Transform | None:
        return self.comparison.transform

    @property
    def pairs(self) -> list[Pair]:
        return self.comparison.pairs

    @property
    def relations(self) -> list[Relation]:
        return self.comparison.relations

    def summary(self) -> list[str]:
        """For someone who knows nothing of the method."""
        sentences = [grounds(self.evidence, self.score)]
        if self.score < WORTH_A_LOOK:
            sentences.append("Unrelated marks score like this.")
        elif (
            self.pairs
            and self.transform
            and drawing_score(self.evidence) >= ALIKE
            and self.transform.changes()
        ):
            sentences.append(
                f"Compared with the query, the drawing is {' and '.join(self.transform.changes())}."
            )
        return sentences

    def details(self) -> list[str]:
        """How the two drawings fit. Every pair is accounted for: those of the matched part, then the rest."""
        if not self.pairs:
            return ["The drawings do not fit on each other."] if self.transform else []
        side = self.evidence["query"]
        within = [pair for pair in self.pairs if pair.in_part]
        other = sum(not pair.alike and pair.query_class != pair.match_class for pair in within)
        whose = "query's part" if side["part"] else "query"
        total = len(self.query.part(side))
        sentences = [
            f"Against the query, the match is {self.transform}.",
            f"Objects of the {whose} with a counterpart: "
            f"{total - len(self.comparison.unmatched)} of {total}"
            + (f", {other} of them of another type." if other else "."),
        ]
        if outside := len(self.pairs) - len(within):
            more = "1 more object coincides" if outside == 1 else f"{outside} more objects coincide"
            sentences.append(f"Outside that part, {more}.")
        return sentences

    def notable_relations(self) -> list[Relation]:
        """Among the numbered objects, disagreements first. Being apart goes without saying."""
        notable = (
            relation
            for relation in self.relations
            if {relation.query, relation.match} != {"disjoint"} and max(relation.pairs) < MOST_NUMBERED
        )
        return sorted(notable, key=lambda relation: relation.agree)

    def to_json(self) -> dict[str, Any]:
        return {
            "query": self.query.name,
            "match": self.match.name,
            "score": self.score,
            "evidence": self.evidence,
            "summary": self.summary(),
            "channels": channels(self.evidence),
            "details": self.details(),
            "gave": gave(self.evidence),
            "transform": self.transform and self.transform.to_json(),
            "pairs": [asdict(pair) for pair in self.pairs],
            "unmatched": self.comparison.unmatched,
            "relations": [
                asdict(item) | {"pairs": list(item.pairs), "agree": item.agree, "text": str(item)}
                for item in self.relations
            ],
        }

    def picture(self) -> Image:
        """The marks side by side and, if they fit, overlaid. Corresponding objects share a colour."""
        return draw_explanation(
            self.query, self.match, self.score, self.evidence, self.comparison, self.summary()
        )

    def lines(self) -> Iterator[str]:
        yield from (f"Query  {self.query.name}", f"Match  {self.match.name}", f"Score  {self.score:.3f}", "")
        yield from self.summary()
        by_channel = [
            f"{'*' if item['carried'] else ' '} {item['label']:<10}{item['adds']:.2f}  {item['reason']}"
            for item in contributions(self.evidence, self.score)
        ]
        yield from _section("What each kind of evidence adds (* carried the match)", by_channel)
        measures = [
            f"{'*' if item['carried'] else ' '} {item['label']:<14}{item['value']:.2f}  {item['text']}"
            for item in gave(self.evidence)
            if item["value"] is not None
        ]
        yield from _section("Technical detail of the drawings", [*self.details(), *measures])
        pairs = [
            f"{number:>2}  {pair.query_class}"
            + ("" if pair.alike else f" -> {pair.match_class}, overlap {pair.overlap:.0%}")
            + ("" if pair.in_part else " (outside the part)")
            for number, pair in enumerate(self.pairs, 1)
        ]
        yield from _section("Corresponding objects", pairs, MOST_NUMBERED)
        yield from _section("How they lie", [*map(str, self.notable_relations())], MOST_RELATIONS)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return f"<Explanation {self.query.name!r} and {self.match.name!r}: {self.score:.3f}>"

    def _repr_html_(self) -> str:
        words = escape(" ".join(self.summary()))
        return f'<img src="{data_uri(jpeg(self.picture()))}" alt="{words}" style="max-width: 100%">'


def explain(query: Mark, match: Mark, score: float, evidence: Evidence) -> Explanation:
    """Explain the `score` and `evidence` that SQL gave for two marks."""
    comparison = compare_drawings(query, match, evidence) if has_drawings(evidence) else Comparison()
    return Explanation(query, match, score, evidence, comparison)


def _section(title: str, lines: list[str], most: int | None = None) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in lines[:most]))
    if most and len(lines) > most:
        yield f"  and {len(lines) - most} more"
