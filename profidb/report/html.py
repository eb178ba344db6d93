"""Results as HTML: a self-contained report, and a fragment for notebooks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import Any

import jinja2

from profidb.explain import evidence
from profidb.models import Match
from profidb.report.figures import Figure, figure_of, figure_of_match
from profidb.report.results import Results, SourceOf, as_text, encodable

REPORT_SIDE = 320  # about 200 dots an inch in print
NOTEBOOK_SIDE = 200
INSET_SIDE = 100  # the query again, beside a match
NOTEBOOK_MATCHES = 24

SETTINGS = {"k": "matches asked for", "exact": "exact scan"}  # for readers who do not know the options

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("profidb.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"text": as_text, "grounds": evidence.grounds, "gave": evidence.gave}


def html_report(
    results: Sequence[Results],
    source_of: SourceOf,
    settings: Mapping[str, Any],
    title: str = "Figurative search report",
) -> str:
    """A dated page that loads nothing and prints well. Settings that are None are left out."""
    page = _templates.get_template("report.html").render(
        title=title,
        made=datetime.now().astimezone(),
        version=version("profidb"),
        settings={SETTINGS.get(name, name): value for name, value in settings.items() if value is not None},
        worth_a_look=evidence.WORTH_A_LOOK,
        kinds=evidence.KINDS.values(),
        results=results,
        query_figure=_query_figure,
        insets_of=lambda result: _insets(result, cropped=settings.get("crop") is not None),
        match_figure=lambda match: figure_of_match(source_of, match, REPORT_SIDE),
    )
    return encodable(page)


def notebook_html(matches: Sequence[Match], source_of: SourceOf) -> str:
    """The first matches as pictures. Its styles are inline, since notebooks share one page between cells."""
    shown = [
        (match, figure_of_match(source_of, match, NOTEBOOK_SIDE)) for match in matches[:NOTEBOOK_MATCHES]
    ]
    return _templates.get_template("notebook.html").render(shown=shown, total=len(matches))


def _query_figure(result: Results) -> Figure | None:
    whole = (match.evidence["query"] for match in result.matches if not match.evidence["query"]["part"])
    return figure_of(result.source, REPORT_SIDE, next(whole, None))


def _insets(result: Results, cropped: bool) -> dict[int, Figure | None]:
    """The query again, for each of its parts that matched, where a frame on it says something."""
    parts = {match.evidence["query"]["part"]: match.evidence["query"] for match in result.matches}
    return {
        part: figure_of(result.source, INSET_SIDE, matched)
        for part, matched in parts.items()
        if part or cropped
    }
