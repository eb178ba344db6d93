"""Writing a report without a client. `db.save_report` also says what the searches covered."""

import pathlib
from collections.abc import Mapping, Sequence
from typing import Any

from profidb.models import Path
from profidb.report.building import report_of_results
from profidb.report.figures import Figures
from profidb.report.formats import format_of, render
from profidb.report.results import Results, SourceOf


def save_report(
    path: Path,
    results: Sequence[Results],
    source_of: SourceOf,
    settings: Mapping[str, Any],
    title: str | None = None,
) -> None:
    """In the format that the name's suffix asks for."""
    written = render(report_of_results(results, settings, title), format_of(path), Figures(source_of))
    pathlib.Path(path).write_bytes(written)
