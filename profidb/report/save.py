"""Writing a report to a file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from profidb.report.html import html_report
from profidb.report.results import Results, SourceOf
from profidb.report.table import csv_report


def save_report(
    path: str | PathLike[str],
    results: Sequence[Results],
    source_of: SourceOf,
    settings: Mapping[str, Any],
    **options: str,
) -> None:
    """CSV if the name ends in .csv, and otherwise HTML, with the `options` of `html_report`."""
    path = Path(path)
    is_table = path.suffix.lower() == ".csv"
    text = csv_report(results) if is_table else html_report(results, source_of, settings, **options)
    path.write_bytes(text.encode())
