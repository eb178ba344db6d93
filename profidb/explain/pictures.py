"""The picture of an explanation."""

from textwrap import shorten

import numpy as np
import shapely
from PIL import Image, ImageOps

from profidb.explain import outlines
from profidb.explain.comparison import Comparison
from profidb.explain.drawing import INK, PAPER, thumbnail
from profidb.explain.evidence import Evidence, contributions, matched_part
from profidb.explain.labels import place_labels
from profidb.explain.mark import Mark
from profidb.explain.panel import Panel
from profidb.explain.sheet import Captioned, for_template
from profidb.explain.typesetting import typeset_picture

SIDE = 360
MOST_NUMBERED = 16  # more would hide the drawing
LONGEST_NAME, LONGEST_SENTENCE = 120, 600  # letters
CLOSE_UP, SURROUNDINGS = 0.35, 0.25  # objects under this share of a mark's side are shown with that margin
UNPAIRED = "#aab2c0"


def panels(
    query: Mark, match: Mark, evidence: Evidence, comparison: Comparison, side: int
) -> list[Image.Image]:
    """The query, the match and, if their drawings fit, the query laid over the match."""
    if not (comparison.pairs and comparison.transform):
        return [_plain(query, side), _plain(match, side)]
    ours = {pair.query: pair.colour for pair in comparison.pairs}
    theirs = {pair.match: pair.colour for pair in comparison.pairs}
    a, b = outlines.regions_of(query.description), outlines.regions_of(match.description)
    aligned = outlines.moved_regions(a, comparison.transform.matrix)
    a_shown = _largest_first(aligned, [*ours, *query.part(evidence["query"])])
    b_shown = _largest_first(b, [*theirs, *match.part(evidence["match"])])
    overlaid = Panel(shapely.total_bounds(np.concatenate([aligned[a_shown], b[b_shown]])), side)
    for number in b_shown:
        overlaid.region(b[number], theirs.get(number, UNPAIRED), fill=0.28, width=0)
    for number in a_shown:
        overlaid.region(aligned[number], ours.get(number, UNPAIRED), width=2.5)
    return [
        _numbered(query, a, matched_part(evidence, "query"), ours, side),
        _numbered(match, b, matched_part(evidence, "match"), theirs, side),
        overlaid.finished(),
    ]


def draw_explanation(
    query: Mark, match: Mark, score: float, evidence: Evidence, comparison: Comparison, summary: list[str]
) -> Image.Image:
    pictures = panels(query, match, evidence, comparison, SIDE)
    framed = [bool(comparison.pairs and matched_part(evidence, side)) for side in ("query", "match")]
    captions = [
        (f"Query: {query.name[-LONGEST_NAME:]}", "the framed part was compared" if framed[0] else ""),
        (f"Match: {match.name[-LONGEST_NAME:]}", "the framed part was compared" if framed[1] else ""),
        ("Overlaid", "the query's outlines on the match's shapes"),
    ]
    captioned = [Captioned(picture, *caption) for picture, caption in zip(pictures, captions, strict=False)]
    files: dict[str, bytes] = {}
    data = {
        "side": SIDE,
        "score": f"{score:.2f}",
        "panels": for_template(captioned, files),
        "summary": [shorten(sentence, LONGEST_SENTENCE, placeholder="…") for sentence in summary],
        "channels": [item | {"shown": f"{item['adds']:.2f}"} for item in contributions(evidence, score)],
    }
    return typeset_picture("explanation.typ", data, files)


def _plain(mark: Mark, side: int) -> Image.Image:
    inner = round(0.9 * side)
    picture = ImageOps.pad(thumbnail(mark.source, inner), (inner, inner), color=PAPER)
    return ImageOps.expand(picture, (side - inner) // 2, PAPER)


def _numbered(
    mark: Mark, regions: outlines.Regions, part: Evidence | None, colours: dict[int, str], side: int
) -> Image.Image:
    """`colours` has the objects that have a counterpart, in the order of their numbers."""
    view = _view(regions, [*colours, *(mark.part(part) if part else ())])
    panel = Panel(view, side)
    panel.backdrop(mark.source, mark.description["width"], mark.description["height"], strength=0.45)
    for number in _largest_first(regions, list(colours)):
        hole = mark.description["objects"][number]["hole"]
        panel.region(regions[number], PAPER, fill=0.5, width=0)
        panel.region(regions[number], colours[number], fill=0.08 if hole else 0.35, width=2.5)
    if part:
        panel.frame(part["box"], INK)
    numbered = list(colours)[:MOST_NUMBERED]
    placed = enumerate(zip(numbered, place_labels(regions, numbered, view), strict=True), 1)
    panel.badges([(*places, number, colours[item]) for number, (item, places) in placed])
    return panel.finished()


def _view(regions: outlines.Regions, shown: list[int]) -> list[float]:
    """The whole mark, or a close-up where the objects to show would be too small to see."""
    whole, part = (shapely.total_bounds(some).reshape(2, 2) for some in (regions, regions[shown]))
    span = np.ptp(part, axis=0).max()
    if span >= CLOSE_UP * np.ptp(whole, axis=0).max():
        return whole.ravel().tolist()
    return (part + SURROUNDINGS * span * np.array([[-1], [1]])).ravel().tolist()


def _largest_first(regions: outlines.Regions, numbers: list[int]) -> list[int]:
    return sorted(set(numbers), key=lambda number: -shapely.area(regions[number]))
