"""How `profidb matter` prints matters, searches and shortlists."""

import json
from typing import Any

import click

from profidb.cli.common import counted, echo_json, printable, say
from profidb.client.matter_records import LoggedSearch, Matter, Shortlisted
from profidb.models import Match


def _line(*pieces: object) -> None:
    click.echo(printable("  ".join(str(piece) for piece in pieces if piece)))


def matter(shown: Matter, as_json: bool) -> None:
    if as_json:
        echo_json(shown.to_json())
        return
    _line(
        f"#{shown.id}",
        shown.name,
        shown.client and f"for {shown.client}",
        shown.words and f'"{shown.words}"',
        shown.nice and "classes " + ", ".join(map(str, shown.nice)),
        f"opened {shown.created_at:%Y-%m-%d}; searches: {shown.searches}; shortlisted: {shown.shortlisted}",
    )


def whole_matter(shown: Matter, marks: list[Shortlisted], log: list[LoggedSearch], as_json: bool) -> None:
    if as_json:
        lists = {"shortlist": [mark.to_json() for mark in marks], "log": [entry.to_json() for entry in log]}
        echo_json(shown.to_json() | lists)
        return
    matter(shown, as_json)
    for line in (shown.note or "").splitlines():
        _line(line)
    click.echo("\nShortlist" if marks else "\nThe shortlist is empty.")
    for mark in marks:
        shortlisted(mark, as_json)
    click.echo("\nSearches" if log else "\nNo searches yet.")
    for entry in log:
        _heading(entry)


def shortlisted(mark: Shortlisted, as_json: bool) -> None:
    if as_json:
        echo_json(mark.to_json())
        return
    _line(f"{mark.risk or '-':<6}", _record(mark), mark.state != "current" and f"({mark.state} since)")
    for line in (mark.note or "").splitlines():
        _line(" " * 13, line)


def search(entry: LoggedSearch, as_json: bool) -> None:
    if as_json:
        echo_json(entry.to_json())
    else:
        _heading(entry)
        for rank, match in enumerate(entry.matches, 1):
            _line(f"{rank:>4}", _record(match), match.shortlisted and f"[{match.risk or 'shortlisted'}]")
    for notice in entry.notices:
        say(f"Note: {notice}")


def _heading(entry: LoggedSearch) -> None:
    _line(
        f"Search {entry.id}",
        f"{entry.searched_at:%Y-%m-%d %H:%M}",
        entry.label or _brief(entry.query),
        _brief(entry.settings),
        f"{entry.found:,} listed of {counted(entry.coverage.get('eligible', 0), 'mark')}",
    )


def _brief(fields: dict[str, Any]) -> str:
    return " ".join(
        name if given is True else f"{name}={json.dumps(given, ensure_ascii=False)}"
        for name, given in fields.items()
        if given is not None and given is not False
    )


def _record(match: Match) -> str:
    known = (match.metadata.get(name) for name in ("words", "owner", "status"))
    texts = [
        ", ".join(map(str, given)) if isinstance(given, list) else str(given) for given in known if given
    ]
    return f"{match.score:.3f}  {match.key}  {'; '.join(texts)}".rstrip()
