"""From searches' results to a report's content."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from profidb.explain.evidence import Evidence, grounds, has_drawings, matched_part
from profidb.models import Match
from profidb.report import wording
from profidb.report.document import Entry, Facts, Report, Search, Section, Shown
from profidb.report.results import Results

TITLE = "Trademark search report"


def report_of_results(
    results: Sequence[Results],
    settings: Mapping[str, Any],
    title: str | None = None,
    coverage: Mapping[str, Any] | None = None,
    notices: Iterable[str] = (),
) -> Report:
    """Queries that were all searched just now, with the same `settings`."""
    now = datetime.now().astimezone()
    matches = [match for result in results for match in result.matches]
    search = Search(
        results[0].name if len(results) == 1 else f"All {len(results):,} queries",
        now,
        wording.how(settings, channels_of(matches)),
        wording.among(coverage) if coverage else "",
        gaps=wording.gaps(coverage, notices) if coverage else "",
    )
    sections = [_section(result, settings, coverage) for result in results]
    return Report(title or TITLE, now, sections, [search] if results else [])


def channels_of(matches: Iterable[Match]) -> list[str]:
    """The channels that gave evidence, the drawing first."""
    names = {name for match in matches for name in match.evidence["channels"]}
    return sorted(names, key=lambda name: (name != "drawing", name))


def entry(match: Match, rank: int | None, query: Shown, partial: bool) -> Entry:
    """`partial` says that only some of the query was searched, so that its "whole" is that part."""
    evidence = match.evidence
    if has_drawings(evidence) and (matched_part(evidence, "query") or (partial and not query.box)):
        query = _at(query, evidence["query"], framed=True)
    elif has_drawings(evidence) and not partial and not evidence["query"]["part"]:
        query = _at(query, evidence["query"], framed=False)
    reason = grounds(evidence, match.score)
    if partial:
        reason += " Only a part of the query was searched."
    judged = {name: getattr(match, name, None) for name in ("risk", "note")}
    return Entry(match, rank, query, shown(match), reason, **judged)


def shown(match: Match) -> Shown:
    mark = Shown(key=match.key, words=wording.as_text(match.metadata.get("words")))
    if part := matched_part(match.evidence, "match"):
        return _at(mark, part, framed=True)
    if has_drawings(match.evidence) and not match.evidence["match"]["part"]:
        return _at(mark, match.evidence["match"], framed=False)
    return mark


def _at(mark: Shown, region: Evidence, framed: bool) -> Shown:
    return replace(mark, box=tuple(region["box"]), size=tuple(region["size"]), framed=framed)


def _section(result: Results, settings: Mapping[str, Any], coverage: Mapping[str, Any] | None) -> Section:
    crop = result.crop or settings.get("crop")
    typed = result.words or (result.subject and f"“{result.subject}”")
    query = Shown(result.source, words=typed, box=crop and tuple(crop), framed=bool(crop))
    entries = [entry(match, rank, query, partial=bool(crop)) for rank, match in result.ranked()]
    if result.ranks is not None:
        extent = f"{wording.counted(len(entries), 'mark')} that the searcher selected from the results."
    else:
        extent = wording.found(len(entries), settings.get("k"), coverage)
    facts: Facts = [
        ("Words", result.words or ""),
        ("Subject", result.subject or ""),
        ("Searched", "The part in the red frame." if crop else ""),
        ("Note", result.note or ""),
        ("Listed", "" if result.error else extent if entries else "No marks were found."),
    ]
    whole = next((found.query for found in entries if not found.query.framed), query)
    return Section(result.name, whole, [fact for fact in facts if fact[1]], entries, result.error)
