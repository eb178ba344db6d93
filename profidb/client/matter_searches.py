"""Searches within a matter, and their log."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from profidb.client.describing import extracted, naming, selected
from profidb.client.matter_records import JudgedMatch, LoggedSearch
from profidb.client.matters import Named, checked_texts, reference
from profidb.client.methods import Method
from profidb.client.searching import search
from profidb.client.session import Session
from profidb.database.steps import Operation, compute, json_text, rows, value
from profidb.decoding.sources import Source, to_bytes
from profidb.description import Box, Description
from profidb.errors import InvalidArgumentError
from profidb.files.tree import printable
from profidb.models import MAX_MATCHES, Filter, Match, Mode

_QUERIES = ("key", "description", "objects", "words", "subject")
_SEARCHES = """
    SELECT s.id, label, query, settings, coverage, notices, found, content IS NOT NULL,
        searched_at, searched_by
    FROM profidb._matter_id(%(matter)s) chosen JOIN profidb.matter_searches s ON s.matter_id = chosen
"""
_CHOSEN = "(SELECT profidb._search_id(profidb._matter_id(%(matter)s), %(search)s::bigint))"


def coverage(session: Session, filter: Filter | None = None) -> Operation[dict[str, Any]]:
    """How many marks a search with this filter covers, up to which filing date, and what it cannot find."""
    return (yield from value("SELECT profidb.coverage(%s::jsonb)", [json_text(filter)]))


def search_matter(
    session: Session,
    matter: Named,
    source: Source | None = None,
    *,
    label: str | None = None,
    hide_judged: bool = False,
    k: int = 10,
    mode: Mode = "overall",
    threshold: int | None = None,
    filter: Filter | None = None,
    exact: bool = False,
    **query: Any,
) -> Operation[LoggedSearch]:
    """`search`, logged in a matter. Each match shows its verdict; `hide_judged` leaves out those with a risk,
    and searches that much deeper.

    With no image, key, description, objects, words or subject, the query is the matter's own mark.
    """
    settings = {"k": k, "mode": mode, "threshold": threshold, "filter": filter, "exact": exact}
    if hide_judged and isinstance(k, Integral) and 0 < k < MAX_MATCHES:
        judged = "SELECT count(risk) FROM profidb.shortlist(%s)"
        settings["k"] = min(int(k) + (yield from value(judged, [reference(matter)])), MAX_MATCHES)
    query = {name: given for name, given in query.items() if not _is_empty(given)}
    logged, content = dict(query), None
    if source is not None:
        with naming(source):
            content = yield from compute(to_bytes, source)
        is_file = isinstance(source, str | os.PathLike)
        logged["file"] = printable(os.path.basename(source)) if is_file else "picture"  # type: ignore[arg-type]
    elif not query.keys() & _QUERIES:
        crop, select = query.pop("crop", None), query.pop("select", None)
        query["description"], own = yield from mark_query(session, matter, crop, select)
        logged |= own
    if "description" in logged:  # enough to tell two of them apart
        logged["description"] = hashlib.sha256(str(logged["description"]).encode()).hexdigest()
    entry = yield from search_and_log(session, matter, query, logged, settings, label, content)
    return _without_judged(entry, k) if hide_judged else entry


def _is_empty(given: Any) -> bool:
    return given is None or (isinstance(given, tuple) and not given)


def mark_query(
    session: Session, matter: Named, crop: Box | None = None, select: Sequence[int] | None = None
) -> Operation[tuple[Description, dict[str, Any]]]:
    """The matter's mark, or a part of it, as `search` takes it and as the log names it."""
    [(description, outdated, content, own_crop, words)] = yield from rows(
        """
        SELECT described, profidb._lacks(described) <> '{}', m.content, m.crop, m.words
        FROM profidb._matter_id(%(matter)s) chosen LEFT JOIN profidb.matters m ON m.id = chosen,
            profidb.matter_description(%(matter)s) described
        """,
        {"matter": reference(matter)},
    )
    left_out = {"except": description["except"]} if "except" in description else {}
    if crop is not None or select is not None:
        words = None  # they belong to the whole mark
    if crop is not None and not content:
        raise InvalidArgumentError("the matter's mark has no pixels, so it cannot be cropped")
    if crop is not None or (outdated and content and not description.get("supplied")):
        yield from session.refresh()
        _, description = yield from extracted(session, content, None, crop or own_crop, words)
    chosen: Any = yield from selected(description, select)
    return chosen | left_out, {"mark": True} | ({"words": words} if words else {})


def search_and_log(
    session: Session,
    matter: Named,
    query: dict[str, Any],
    logged: dict[str, Any],
    settings: dict[str, Any],
    label: str | None,
    content: bytes | None = None,
) -> Operation[LoggedSearch]:
    # Counted first, so that the log never claims a mark that arrived after the search.
    covered = yield from coverage(session, settings["filter"])
    matches = yield from search(session, content, **query, **settings)
    return (
        yield from log_search(
            session,
            matter,
            matches,
            label=label,
            query=logged,
            settings=settings,
            content=content,
            coverage=covered,
        )
    )


def log_search(
    session: Session,
    matter: Named,
    matches: Sequence[Match],
    *,
    label: str | None = None,
    query: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    content: bytes | None = None,
    coverage: dict[str, Any] | None = None,
) -> Operation[LoggedSearch]:
    """Log a search that has already run. `query` and `settings` are kept as given; `content` is its picture.

    Repeating a search on the same day, among the same marks, adds no entry.
    """
    given: dict[str, Any] = checked_texts(label=label) | {"matter": reference(matter)}
    found = [{"key": match.key, "score": match.score, "evidence": match.evidence} for match in matches]
    documents = {"matches": found, "query": query, "settings": settings, "coverage": coverage}
    given["search"] = yield from value(
        """
        SELECT profidb.log_search(%(matter)s, %(matches)s::jsonb, %(query)s::jsonb, %(settings)s::jsonb,
            %(label)s, %(content)b, %(notices)s::text[], %(coverage)s::jsonb)
        """,
        given
        | {name: json_text(document) for name, document in documents.items()}
        | {"content": content, "notices": list(getattr(matches, "notices", []))},
    )
    [row] = yield from rows(f"{_SEARCHES} WHERE s.id = {_CHOSEN}", given)
    listed = yield from rows("SELECT key, true, risk, note FROM profidb.shortlist(%(matter)s)", given)
    verdicts = {key: verdict for key, *verdict in listed}
    judged = [JudgedMatch(m.key, m.score, m.metadata, m.evidence, *verdicts.get(m.key, ())) for m in matches]
    return replace(LoggedSearch(*row), matches=judged)


def matter_searches(session: Session, matter: Named) -> Operation[list[LoggedSearch]]:
    """A matter's log, oldest first, without the matches."""
    found = yield from rows(f"{_SEARCHES} ORDER BY s.id", {"matter": reference(matter)})
    return [LoggedSearch(*row) for row in found]


def matter_search(
    session: Session, matter: Named, search: int, *, hide_judged: bool = False
) -> Operation[LoggedSearch]:
    """One logged search, with the matches that it found then and their verdicts of today."""
    given = {"matter": reference(matter), "search": search}
    found = yield from rows("SELECT * FROM profidb.search_results(%(matter)s, %(search)s::bigint)", given)
    [row] = yield from rows(f"{_SEARCHES} WHERE s.id = {_CHOSEN}", given)
    entry = replace(LoggedSearch(*row), matches=[JudgedMatch(*match) for match in found])
    return _without_judged(entry) if hide_judged else entry


def _without_judged(entry: LoggedSearch, most: int | None = None) -> LoggedSearch:
    return replace(entry, matches=[match for match in entry.matches if match.risk is None][:most])


def searched_picture(session: Session, matter: Named, search: int) -> Operation[bytes | None]:
    """The picture of a logged search, or None if it had none but the matter's."""
    return (
        yield from value(
            f"SELECT s.content FROM {_CHOSEN} chosen (id) LEFT JOIN profidb.matter_searches s USING (id)",
            {"matter": reference(matter), "search": search},
        )
    )


class Methods:
    coverage = Method(coverage)
    search_matter = Method(search_matter)
    log_search = Method(log_search)
    matter_searches = Method(matter_searches)
    matter_search = Method(matter_search)
    searched_picture = Method(searched_picture)
