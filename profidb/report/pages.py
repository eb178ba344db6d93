"""A report as pages, in HTML or PDF, and matches in a notebook. Both templates lay out the same texts."""

from collections import Counter
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import jinja2

from profidb.explain.drawing import data_uri
from profidb.explain.evidence import band, grounds
from profidb.models import Match
from profidb.report import wording
from profidb.report.building import shown
from profidb.report.document import RISKS, Entry, Report, Search, Section, Shown
from profidb.report.figures import Figures
from profidb.report.results import SourceOf

SIDE = 360  # pixels; about 250 dots an inch in print
LARGE_SIDE = 560  # the mark at the head of a section
NOTEBOOK_SIDE = 200
NOTEBOOK_MATCHES = 24
LONGEST_CELL = 80  # letters in the summary table
LONG_ENTRY = 1200  # letters from which an entry may run over a page's end

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("profidb.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def html(report: Report, figures: Figures) -> bytes:
    """One file that loads nothing and has no scripts."""
    page = _templates.get_template("report.html").render(_Content(report, figures, data_uri).whole())
    return wording.encodable(page).encode()


def pdf(report: Report, figures: Figures) -> bytes:
    from profidb.explain.typesetting import typeset

    names: dict[bytes, str] = {}
    content = _Content(
        report, figures, lambda picture: names.setdefault(picture, f"{len(names)}.jpg")
    ).whole()
    return typeset("profidb.report", "report.typ", content, {n: p for p, n in names.items()}, "pdf")


def notebook_html(matches: Sequence[Match], source_of: SourceOf) -> str:
    """The first matches as pictures. Its styles are inline, since notebooks share one page between cells."""
    figures = Figures(source_of)
    first = [
        (match, grounds(match.evidence, match.score), _figure(figures, shown(match), NOTEBOOK_SIDE, data_uri))
        for match in matches[:NOTEBOOK_MATCHES]
    ]
    return _templates.get_template("notebook.html").render(shown=first, total=len(matches))


def _figure(figures: Figures, mark: Shown, side: int, address: Callable[[bytes], str]) -> dict[str, Any]:
    figure = figures.draw(mark, side)
    return vars(figure) | {"picture": figure.picture and address(figure.picture)}


class _Content:
    """A report as plain JSON. `address` gives what a template finds a picture by."""

    def __init__(self, report: Report, figures: Figures, address: Callable[[bytes], str]) -> None:
        self._report = report
        self._figure = lambda mark, side=SIDE: _figure(figures, mark, side, address)

    def whole(self) -> dict[str, Any]:
        report = self._report
        return {
            "title": report.title,
            "made": wording.moment(report.made),
            "made_iso": report.made.isoformat(timespec="seconds"),
            "version": version("profidb"),
            "is_matter": report.is_matter,
            "query_label": "Client's mark" if report.is_matter else "Query",
            "sections": [self._section(section) for section in report.sections],
            "searches": [self._search(search) for search in report.searches],
            "caveat": wording.CAVEAT,
        }

    def _section(self, section: Section) -> dict[str, Any]:
        risks = Counter(entry.risk for entry in section.entries)
        judged = self._report.is_matter or bool(risks.keys() - {None})
        return {
            "name": section.name,
            "figure": self._figure(section.mark, LARGE_SIDE),
            "facts": section.facts,
            "error": section.error,
            "risks": [
                {"risk": risk or "open", "label": label, "count": risks[risk]}
                for risk, label in RISKS.items()
                if judged and (risk or risks[risk])
            ],
            "entries": [self._entry(entry, section, judged) for entry in section.entries],
        }

    def _entry(self, entry: Entry, section: Section, judged: bool) -> dict[str, Any]:
        match = entry.match
        record = wording.record(match.metadata, self._report.classes)
        remarks = [("Why", entry.reason), ("Note", entry.note), ("Found by", entry.found_by)]
        cells = {
            name: wording.as_text(match.metadata.get(name)) for name in ("words", "owner", "status", "nice")
        }
        is_own = (entry.query.source, entry.query.key) == (section.mark.source, section.mark.key)
        figure = self._figure(entry.mark)
        # Its words are shown in the picture's place, where they would pass for a word mark.
        lacks_picture = (
            wording.as_text(match.metadata.get("kind")).lower() in ("figurative", "combined")
            and not figure["picture"]
            and "drawing" not in match.evidence.get("channels", {})
        )
        return {
            "rank": str(entry.rank or "–"),
            "key": match.key,
            "score": f"{match.score:.2f}",
            "band": band(match.score),
            "risk": (entry.risk or "open") if judged else None,
            "risk_label": RISKS[entry.risk] if judged else None,
            "query": self._figure(entry.query),
            "query_label": "Client's mark" if self._report.is_matter and is_own else "Query",
            "figure": figure,
            "record": record,
            "remarks": [remark for remark in remarks if remark[1]],
            "warning": entry.warning or (wording.NO_PICTURE if lacks_picture else None),
            "long": sum(len(text or "") + 60 * (1 + (text or "").count("\n")) for _, text in record + remarks)
            > LONG_ENTRY,
            **{name: text[:LONGEST_CELL] + "…" * (len(text) > LONGEST_CELL) for name, text in cells.items()},
        }

    @staticmethod
    def _search(search: Search) -> dict[str, Any]:
        facts = [
            ("When", wording.moment(search.when)),
            ("How", search.how),
            ("Among", search.among),
            ("Found", search.found),
            ("Not searched", search.gaps),
        ]
        return {"title": search.title, "facts": [fact for fact in facts if fact[1]]}
