"""Reports of searches and matters, as PDF, HTML, xlsx or CSV."""

import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from profidb.channels import typed_texts
from profidb.client import describing, filters, matters
from profidb.client.images import checked_keys
from profidb.client.matter_records import Matter
from profidb.client.methods import Method
from profidb.client.searching import search
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, Run, compute, json_text, rows, value
from profidb.decoding.sources import Source, to_bytes
from profidb.errors import UnknownKeyError
from profidb.models import Match, Path
from profidb.report.building import report_of_results
from profidb.report.document import Report, Shown
from profidb.report.formats import checked_format, format_of, render
from profidb.report.matters import report_of_matter
from profidb.report.results import Results

_DEFAULTS = {"k": 10, "mode": "overall", "exact": False}  # those of `search`
_QUERY = ("key", "objects", "crop", "select", "words", "subject")  # the arguments that `describe` shares


def search_report(
    session: Session,
    source: Source | None = None,
    *,
    format: str = "pdf",
    keys: Iterable[str] | None = None,
    name: str | None = None,
    title: str | None = None,
    **arguments: Any,
) -> Operation[bytes]:
    """Search, with the `arguments` of `search`, and return a report in the `format` pdf, html, xlsx or csv.

    With `keys`, it lists those marks and no others, whether or not they are among the `k` matches.
    `name` is what it calls the query.
    """
    checked_format(format)
    given = {argument: arguments.get(argument) for argument in _QUERY}
    if isinstance(source, str | os.PathLike):
        name = name or os.path.basename(source)
    with describing.naming(source):
        content = None if source is None else (yield from compute(to_bytes, source))
    found = yield from search(session, content, **arguments)

    picture = content or arguments.get("description")
    if given["key"] is not None:
        picture = yield from describing.source(session, given["key"])
    elif given["objects"] is not None and not content:
        picture = yield from describing.describe(session, objects=given["objects"])
    name = name or given["key"] or given["words"] or given["subject"] or "Query"
    results = Results(name, picture, found, words=given["words"], subject=given["subject"])

    ranks = {match.key: rank for rank, match in enumerate(found, 1)}
    wanted = None if keys is None else dict.fromkeys(checked_keys(keys))
    others = [key for key in wanted or () if key not in ranks]
    query: Any = None
    if others or given["select"] is not None:
        query = yield from _description(session, content, arguments.get("description"), given)
    if given["select"] is not None:
        results = replace(results, crop=tuple(query["parts"][0]["box"]))
    if wanted is not None:
        matches = [match for match in found if match.key in wanted]
        mode = arguments.get("mode", "overall")
        typed = typed_texts(given["words"], given["subject"])
        if mode == "overall" and len(typed) == 1 and picture is None:
            [mode] = typed  # as `search` ranks a text on its own
        matches += yield from _compared(query, others, mode)
        results = replace(results, matches=matches, ranks=[ranks.get(match.key) for match in matches])

    unsaid = {*_QUERY, "description"} - {"crop", "select"}
    settings = _DEFAULTS | {option: setting for option, setting in arguments.items() if option not in unsaid}
    report = yield from _of_results(session, [results], settings, title, found.notices)
    return (yield from _rendered(session, report, format))


def save_report(
    session: Session,
    path: Path,
    results: Sequence[Results],
    settings: Mapping[str, Any] | None = None,
    title: str | None = None,
) -> Operation[None]:
    """Write a report of searches just made with the same `settings`, in the format of the path's suffix."""
    format = format_of(path)
    notices = dict.fromkeys(text for result in results for text in getattr(result.matches, "notices", ()))
    report = yield from _of_results(session, results, settings or {}, title, notices)
    yield from _write(path, (yield from _rendered(session, report, format)))


def matter_report(session: Session, matter: Matter | str | int, format: str = "pdf") -> Operation[bytes]:
    """A matter's report for the client: its mark, the shortlist by risk, and what was searched."""
    from profidb.client import matter_searches

    checked_format(format)
    matter = yield from matters.matter(session, matter)
    crop: Any = tuple(matter.crop) if matter.crop else None
    own = yield from matters.matter_mark(session, matter)
    mark = Shown(own.source, words=matter.words, box=crop, framed=bool(crop))
    shortlist = yield from matters.shortlist(session, matter)
    searches, queries = [], {}
    for logged in (yield from matter_searches.matter_searches(session, matter)):
        settings = yield from _filter_in_words(session, logged.settings)
        searches.append(replace(logged, settings=settings))
        if logged.query.get("mark") or not any(judged.search == logged.id for judged in shortlist):
            continue
        if logged.has_picture:
            queries[logged.id] = Shown(
                (yield from matter_searches.searched_picture(session, matter, logged.id))
            )
        elif key := logged.query.get("key"):
            queries[logged.id] = Shown(key=key)
        elif text := logged.query.get("words") or logged.query.get("subject"):
            queries[logged.id] = Shown(words=text)
    return (
        yield from _rendered(session, report_of_matter(matter, mark, shortlist, searches, queries), format)
    )


def save_matter_report(session: Session, matter: Matter | str | int, path: Path) -> Operation[None]:
    """Write a matter's report, in the format of the path's suffix."""
    yield from _write(path, (yield from matter_report(session, matter, format_of(path))))


def _description(
    session: Session, content: bytes | None, ready: Any, given: dict[str, Any]
) -> Operation[Any]:
    """The query as `search` described it, or None for one that consists of liked marks alone."""
    if ready is not None:
        chosen = yield from describing.selected(ready, given["select"])
        return (yield from describing.typed(session, chosen, given["words"], given["subject"]))
    if content is None and all(argument is None for argument in given.values()):
        return None
    return (yield from describing.describe(session, content, **given))


def _compared(query: Any, keys: list[str], mode: str) -> Operation[list[Match]]:
    if not keys:
        return []
    found = yield from rows(
        """
        SELECT i.key, c.score, i.metadata, c.evidence
        FROM profidb.images i, profidb.compare(%s::jsonb, profidb.description(i.key), %s) c
        WHERE i.key = ANY (%s) ORDER BY c.score DESC, i.key
        """,
        [json_text(query or {"channels": {}}), mode, keys],
    )
    if missing := set(keys) - {key for key, *_ in found}:
        raise UnknownKeyError(f"no image has the key {min(missing)!r}: it may have been removed")
    return [Match(*row) for row in found]


def _of_results(
    session: Session,
    results: Sequence[Results],
    settings: Mapping[str, Any],
    title: str | None,
    notices: Iterable[str],
) -> Operation[Report]:
    coverage = yield from value("SELECT profidb.coverage(%s::jsonb)", [json_text(settings.get("filter"))])
    in_words = yield from _filter_in_words(session, settings)
    return report_of_results(results, in_words, title, coverage, notices)


def _filter_in_words(session: Session, settings: Mapping[str, Any]) -> Operation[dict[str, Any]]:
    if not settings.get("filter"):
        return dict(settings)
    return {**settings, "filter": (yield from filters.filter_in_words(session, settings["filter"]))}


def _rendered(session: Session, report: Report, format: str) -> Operation[bytes]:
    def work(run: Run) -> bytes:
        from profidb.report.figures import Figures

        figures = Figures(lambda key: run(describing.source(session, key)), lambda draw: run(compute(draw)))
        return render(report, format, figures)

    return (yield Bulk(work))


def _write(path: Path, content: bytes) -> Operation[None]:
    # Not a compute step, which may run in another process.
    yield Bulk(lambda _: pathlib.Path(path).write_bytes(content))


class Methods:
    search_report = Method(search_report)
    save_report = Method(save_report)
    matter_report = Method(matter_report)
    save_matter_report = Method(save_matter_report)
