"""A report as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator

from profidb.explain.evidence import KINDS, has_drawings
from profidb.report.document import Entry, Report, Section
from profidb.report.figures import Figures
from profidb.report.wording import as_text, encodable

BYTE_ORDER_MARK = "\ufeff"  # without it Excel takes the file for the local code page

# Where a spreadsheet would start a formula: at a cell's start, or after a separator of other locales.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])|^(?=[\t\r\n])")


def csv_table(report: Report, figures: Figures) -> bytes:
    """A row for each mark. A query with none gets a row too, so that it is not overlooked.

    The date and settings are on every row, so that they survive sorting and the file stays one table.
    """
    entries = [entry for section in report.sections for entry in section.entries]
    fields = sorted({field for entry in entries for field in entry.match.metadata})
    header = ["query", "rank", "key", "score", *KINDS, "region", *(f"metadata.{field}" for field in fields)]
    header += ["note", "risk", "reason", "date", "settings", "coverage"]
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow([_FORMULA.sub("'", cell) for cell in header])
    for section in report.sections:
        for row in _rows(report, section):
            writer.writerow([_FORMULA.sub("'", row.get(column, "")) for column in header])
    return (BYTE_ORDER_MARK + encodable(buffer.getvalue())).encode()


def _rows(report: Report, section: Section) -> Iterator[dict[str, str]]:
    if not section.entries:
        yield _search(report, section, None) | {"note": section.error or "no matches"}
    for entry in section.entries:
        match, evidence = entry.match, entry.match.evidence
        numbers = {"score": match.score} | {kind: evidence.get(kind) for kind in KINDS}
        box = evidence["match"]["box"] if has_drawings(evidence) else ()
        yield {
            **_search(report, section, entry),
            "rank": str(entry.rank or ""),
            "key": match.key,
            **{name: f"{number:.4f}" for name, number in numbers.items() if number is not None},
            "region": " ".join(str(max(0, round(edge))) for edge in box),
            **{f"metadata.{field}": as_text(value) for field, value in match.metadata.items()},
            "note": entry.note or "",
            "risk": entry.risk or "",
            "reason": " ".join(filter(None, (entry.reason, entry.warning))),
        }


def _search(report: Report, section: Section, entry: Entry | None) -> dict[str, str]:
    """The columns that say where a row comes from."""
    found_by = entry and entry.found_by
    search = next((s for s in report.searches if not report.is_matter or s.title == found_by), None)
    columns = {
        "query": section.name,
        "date": (search.when if search else report.made).isoformat(" ", "seconds"),
    }
    if search:
        gaps = search.gaps and f"Not searched: {search.gaps}"
        extent = search.found or dict(section.facts).get("Listed")
        columns |= {"settings": search.how, "coverage": " ".join(filter(None, (search.among, extent, gaps)))}
    return columns
