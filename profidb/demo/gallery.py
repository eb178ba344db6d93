"""The demo's picture: a row of matches for each search."""

from collections.abc import Mapping, Sequence

from PIL import Image

from profidb.demo.marks import SIDE as MARK_SIDE
from profidb.demo.marks import Search
from profidb.explain.correspondence import COLOURS
from profidb.explain.drawing import ACCENT, GREY, INK, RULE, thumbnail
from profidb.explain.evidence import WORTH_A_LOOK
from profidb.explain.panel import Panel, Sheet
from profidb.models import Match

SIDE, GAP, MARGIN, ARROW, HEADER = 190, 18, 36, 46, 104
ROW = 36 + SIDE + 84


def draw_gallery(rows: Mapping[Search, Sequence[Match]], originals: Mapping[str, bytes]) -> Image.Image:
    width = 2 * MARGIN + SIDE + ARROW + max(map(len, rows.values())) * (SIDE + GAP)
    sheet = Sheet(width, HEADER + len(rows) * ROW)
    sheet.text(MARGIN, 26, "profidb", width, 28, bold=True)
    subtitle = (
        f"The closest of {len(originals)} sample marks. "
        f"A frame shows the closest part. Scores below {WORTH_A_LOOK} mean little likeness."
    )
    sheet.text(MARGIN + 140, 38, subtitle, width, 15, GREY)

    for row, (search, matches) in enumerate(rows.items()):
        top = HEADER + row * ROW
        sheet.pen.line((MARGIN, top - 16, width - MARGIN, top - 16), RULE)
        sheet.text(MARGIN, top, search.caption, width, 18, bold=True)
        top += 36
        sheet.panel(
            MARGIN, top, thumbnail(originals[search.key], SIDE), search.key, f"query, {search.mode} mode"
        )
        x, y = MARGIN + SIDE + (ARROW + GAP) // 2, top + SIDE // 2
        sheet.pen.line([(x - 6, y - 12), (x + 6, y), (x - 6, y + 12)], GREY, 3, "curve")
        for column, match in enumerate(matches):
            x = MARGIN + SIDE + ARROW + GAP + column * (SIDE + GAP)
            sheet.panel(x, top, _marked(originals[match.key], match), match.key)
            sheet.meter(x, top + SIDE + 33, SIDE - 42, match.score, COLOURS[0])
            sheet.text(x + SIDE - 32, top + SIDE + 28, f"{match.score:.2f}", SIDE, 13, INK)
    return sheet.image


def _marked(original: bytes, match: Match) -> Image.Image:
    panel = Panel((0, 0, MARK_SIDE, MARK_SIDE), SIDE, margin=0)
    panel.backdrop(original, MARK_SIDE, MARK_SIDE)
    if match.evidence["match"]["part"]:
        panel.frame(match.evidence["match"]["box"], ACCENT)
    return panel.finished()
