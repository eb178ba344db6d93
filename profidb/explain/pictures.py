"""The picture of an explanation."""

from __future__ import annotations

from textwrap import wrap
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import Image

from profidb.explain import outlines
from profidb.explain.correspondence import COLOURS
from profidb.explain.drawing import GREY, INK, PAPER
from profidb.explain.evidence import Evidence, gave, part_name
from profidb.explain.mark import Mark
from profidb.explain.panel import Panel, Sheet

if TYPE_CHECKING:
    from profidb.explain.explanation import Explanation

SIDE, GAP, LINE = 360, 28, 24
MOST_BADGES, MOST_RELATIONS = 16, 4
WRAP = 92  # letters
UNPAIRED = "#aab2c0"


def panels(explanation: Explanation, side: int) -> tuple[Image.Image, Image.Image, Image.Image]:
    """The query, the match, and the query laid over the match."""
    evidence, pairs = explanation.evidence, explanation.pairs
    query = {pair.query: pair.colour for pair in pairs}
    match = {pair.match: pair.colour for pair in pairs}
    return (
        _coloured(explanation.query, evidence["query"], query, side),
        _coloured(explanation.match, evidence["match"], match, side),
        _overlaid(explanation, query, match, side),
    )


def draw_explanation(explanation: Explanation) -> Image.Image:
    relations = [str(relation) for relation in explanation.notable_relations()[:MOST_RELATIONS]]
    lines = [line for sentence in explanation.summary() for line in wrap(sentence, WRAP)] + relations
    evidence = explanation.evidence
    values = gave(evidence)
    top = GAP + 46
    below = top + SIDE + 72
    sheet = Sheet(3 * SIDE + 4 * GAP, below + LINE * max(len(lines), len(values) + 1) + GAP)
    sheet.text(GAP, GAP - 4, f"Score {explanation.score:.2f}", SIDE, 26, bold=True)

    captions = (
        (f"Query: {explanation.query.name}", part_name(evidence["query"])),
        (f"Match: {explanation.match.name}", part_name(evidence["match"])),
        ("Overlaid", "the query's outlines on the match's shapes"),
    )
    for column, (picture, caption) in enumerate(zip(panels(explanation, SIDE), captions, strict=True)):
        sheet.panel(GAP + column * (SIDE + GAP), top, picture, *caption)

    for row, line in enumerate(lines):
        sheet.text(GAP + 20 * (line in relations), below + row * LINE, line, 2 * SIDE, 14)
    x = 3 * GAP + 2 * SIDE
    for row, item in enumerate(values):
        y, value = below + row * LINE, item["value"]
        sheet.text(x, y, item["label"], 110, 14, INK if item["carried"] else GREY)
        sheet.meter(x + 110, y + 5, SIDE - 160, value or 0, COLOURS[0] if item["carried"] else UNPAIRED)
        sheet.text(x + SIDE - 36, y, "none" if value is None else f"{value:.2f}", 50, 14, GREY)
    sheet.text(x, below + len(values) * LINE, "Blue carried the score; grey is secondary.", SIDE, 13, GREY)
    return sheet.image


def _coloured(mark: Mark, matched: Evidence, colours: dict[int, str], side: int) -> Image.Image:
    regions = outlines.regions_of(mark.description)
    panel = Panel(shapely.total_bounds(regions), side)
    panel.backdrop(mark.source, mark.description["width"], mark.description["height"], strength=0.3)
    for number in _largest_first(regions, list(colours)):
        hole = mark.description["objects"][number]["hole"]
        panel.region(regions[number], PAPER, fill=0.5, width=0)
        panel.region(regions[number], colours[number], fill=0.08 if hole else 0.35, width=2.5)
    if matched["part"]:
        panel.frame(matched["box"], INK)
    for label, (number, colour) in enumerate(list(colours.items())[:MOST_BADGES], 1):
        panel.badge(regions[number].point_on_surface().coords[0], str(label), colour)
    return panel.finished()


def _overlaid(
    explanation: Explanation, query: dict[int, str], match: dict[int, str], side: int
) -> Image.Image:
    a = outlines.moved_regions(
        outlines.regions_of(explanation.query.description), explanation.transform.matrix
    )
    b = outlines.regions_of(explanation.match.description)
    a_shown = _largest_first(a, [*query, *explanation.query.part(explanation.evidence["query"])])
    b_shown = _largest_first(b, [*match, *explanation.match.part(explanation.evidence["match"])])
    panel = Panel(shapely.total_bounds(np.concatenate([a[a_shown], b[b_shown]])), side)
    for number in b_shown:
        panel.region(b[number], match.get(number, UNPAIRED), fill=0.28, width=0)
    for number in a_shown:
        panel.region(a[number], query.get(number, UNPAIRED), width=2.5)
    return panel.finished()


def _largest_first(regions: outlines.Regions, numbers: list[int]) -> list[int]:
    return sorted(set(numbers), key=lambda number: -shapely.area(regions[number]))
