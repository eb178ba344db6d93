"""The formats that a report can have. Their libraries are imported only when one is written."""

import pathlib
from typing import TYPE_CHECKING

from profidb.errors import InvalidArgumentError
from profidb.models import Path

if TYPE_CHECKING:
    from profidb.report.document import Report
    from profidb.report.figures import Figures

MEDIA_TYPES = {
    "pdf": "application/pdf",
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
}


def checked_format(format: str) -> str:
    if format not in MEDIA_TYPES:
        raise InvalidArgumentError(f"a report's format is pdf, html, xlsx or csv, not {format!r}")
    return format


def format_of(path: Path) -> str:
    suffix = pathlib.Path(path).suffix.lower().removeprefix(".")
    if (format := "html" if suffix == "htm" else suffix) not in MEDIA_TYPES:
        raise InvalidArgumentError(f"{path}: a report's name ends in .pdf, .html, .xlsx or .csv")
    return format


def render(report: Report, format: str, figures: Figures) -> bytes:
    from profidb.report import pages, table, workbook

    writers = {"pdf": pages.pdf, "html": pages.html, "xlsx": workbook.workbook, "csv": table.csv_table}
    return writers[checked_format(format)](report, figures)
