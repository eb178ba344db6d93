"""Results as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence

from profidb.explain.evidence import KINDS
from profidb.report.results import Results, as_text, encodable

BYTE_ORDER_MARK = "\ufeff"  # without it Excel takes the file for the local code page

# Where a spreadsheet would start a formula: at a cell's start, or after a separator of other locales.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])|^(?=[\t\r\n])")


def csv_report(results: Sequence[Results]) -> str:
    """A row for each match. A query with none gets a row too, so that it is not overlooked."""
    fields = sorted({field for result in results for match in result.matches for field in match.metadata})
    header = [
        "query",
        "rank",
        "key",
        "score",
        *KINDS,
        "region",
        *(f"metadata.{field}" for field in fields),
        "note",
    ]
    rows = [header]
    for result in results:
        if not result.matches:
            rows.append([result.name, *[""] * (len(header) - 2), result.error or "no matches"])
        for rank, match in result.ranked():
            values = [match.score, *(match.evidence.get(kind) for kind in KINDS)]
            numbers = ["" if value is None else f"{value:.4f}" for value in values]
            region = " ".join(str(max(0, round(edge))) for edge in match.evidence["match"]["box"])
            metadata = [as_text(match.metadata.get(field, "")) for field in fields]
            rows.append([result.name, str(rank), match.key, *numbers, region, *metadata, ""])

    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(
        [_FORMULA.sub("'", cell) for cell in row] for row in rows
    )
    return BYTE_ORDER_MARK + encodable(buffer.getvalue())
