"""From a matter to a report's content."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from profidb.report import wording
from profidb.report.building import entry
from profidb.report.document import Entry, Report, Search, Section, Shown

if TYPE_CHECKING:
    from profidb.client.matter_records import LoggedSearch, Matter, Shortlisted

TITLE = "Trademark clearance report"

WARNINGS = {
    "changed": "This mark's picture or words have changed since it was assessed. It is shown as it is today.",
    "removed": "This mark has since been removed from the collection. Its record is shown as it was.",
}


def report_of_matter(
    matter: Matter,
    mark: Shown,
    shortlist: Sequence[Shortlisted],
    searches: Sequence[LoggedSearch],
    queries: Mapping[int, Shown],
) -> Report:
    """`queries` has the picture of each search that was not made with the matter's own `mark`."""
    numbered = {search.id: (number, search) for number, search in enumerate(searches, 1)}
    entries = []
    for rank, judged in enumerate(shortlist, 1):
        number, search = numbered.get(judged.search or 0, (0, None))
        found = _entry(judged, rank, queries.get(judged.search or 0, mark), search)
        entries.append(replace(found, found_by=f"Search {number}: {_title(search)}" if search else None))
    facts = [
        ("Client", matter.client),
        ("Words", matter.words),
        ("Classes", wording.as_text(matter.nice)),
        ("Stored as", matter.key),
        ("Note", matter.note),
    ]
    return Report(
        TITLE,
        datetime.now().astimezone(),
        [Section(matter.name, mark, [(label, text) for label, text in facts if text], entries)],
        [_search(number, search) for number, search in numbered.values()],
        is_matter=True,
        classes=tuple(matter.nice),
    )


def _entry(judged: Shortlisted, rank: int, query: Shown, search: LoggedSearch | None) -> Entry:
    asked = search.query if search else {}
    if crop := asked.get("crop"):
        query = replace(query, box=tuple(crop), framed=True)
    found = entry(judged, rank, query, partial=bool(query.box or asked.get("select")))
    if judged.state == "current":
        return found
    # The evidence's box belongs to a picture that is gone.
    today = Shown(key=judged.key if judged.state == "changed" else None, words=found.mark.words)
    return replace(found, mark=today, warning=WARNINGS[judged.state])


def _title(search: LoggedSearch) -> str:
    return search.label or _asked(search)


def _asked(search: LoggedSearch) -> str:
    query = search.query
    parts = [
        query.get("mark") and search.settings.get("mode") != "words" and "the client's mark",
        query.get("key") and f"the mark {query['key']}",
        (query.get("file") or search.has_picture) and f"the picture {query.get('file') or 'given'}",
        query.get("words") and f"the words “{query['words']}”",
        query.get("subject") and f"the subject “{query['subject']}”",
    ]
    return wording.listed([part for part in parts if part] or ["the searcher's query"])


def _search(number: int, search: LoggedSearch) -> Search:
    query, coverage = search.query, search.coverage
    pictured = search.has_picture or any(query.get(name) for name in ("mark", "key", "file", "like"))
    typed = [name for name in ("words", "subject") if query.get(name)]
    channels = ["drawing", *typed] if query.get("select") else coverage["channels"] if pictured else typed
    settings = {name: search.settings.get(name) for name in ("mode", "threshold", "filter", "exact")}
    settings |= {name: query.get(name) for name in ("crop", "select", "like", "unlike")}
    return Search(
        f"Search {number}: {_title(search)}",
        search.searched_at.astimezone(),
        f"Searched for {_asked(search)}. {wording.how(settings, channels)}",
        wording.among(coverage),
        wording.found(search.found, search.settings.get("k"), coverage),
        wording.gaps(coverage, search.notices),
    )
