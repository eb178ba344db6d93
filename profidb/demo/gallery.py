"""The demo's picture: a row of matches for each search."""

from collections.abc import Mapping, Sequence

from PIL import Image

from profidb.demo.marks import SIDE as MARK_SIDE
from profidb.demo.marks import Search
from profidb.explain.drawing import ACCENT, lettering
from profidb.explain.evidence import band, matched_part
from profidb.explain.panel import Panel
from profidb.explain.sheet import GAP, Captioned, Row, draw_sheet
from profidb.models import Match

SIDE = 190


def draw_gallery(results: Mapping[Search, Sequence[Match]], originals: Mapping[str, bytes]) -> Image.Image:
    rows = []
    for search, matches in results.items():
        query = _picture(originals[search.key]) if search.key else lettering(search.name, SIDE)
        panels = [Captioned(query, search.name, f"query, {search.mode} mode")]
        panels += [_found(match, originals.get(match.key)) for match in matches]
        rows.append(Row(panels, search.caption))
    return draw_sheet(rows, max(len(row.panels) for row in rows) * (SIDE + GAP) - GAP)


def _found(match: Match, original: bytes | None) -> Captioned:
    part = matched_part(match.evidence, "match")
    picture = _picture(original, part["box"] if part else None) if original else None
    note = f"{match.score:.2f}, {band(match.score).lower()}"
    return Captioned(picture or lettering(match.metadata["words"], SIDE), match.key, note)


def _picture(original: bytes, framed: Sequence[float] | None = None) -> Image.Image:
    panel = Panel((0, 0, MARK_SIDE, MARK_SIDE), SIDE, margin=0)
    panel.backdrop(original, MARK_SIDE, MARK_SIDE)
    if framed:
        panel.frame(framed, ACCENT)
    return panel.finished()
