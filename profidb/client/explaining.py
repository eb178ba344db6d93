"""Why two marks match. SQL scores them; `profidb.explain` puts that into words and pictures."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from profidb.client.describing import labelled, read_and_describe
from profidb.client.images import checked_key
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, compute, json_text, rows
from profidb.decoding.sources import Source
from profidb.description import Box, Description
from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.explain.mark import Mark
from profidb.models import Match, Mode

if TYPE_CHECKING:
    from profidb.explain.explanation import Explanation

Side: TypeAlias = "Source | Description | Match | Mark"


def explain(
    session: Session,
    a: Side | None = None,
    b: Side | None = None,
    *,
    key: str | None = None,
    other_key: str | None = None,
    crop: Box | None = None,
    mode: Mode = "overall",
) -> Operation[Explanation]:
    """Why the query `a` matches `b`. Each is an image, a description, a search's match or a stored key.

    A string that names both a file and a key means the file as `a` and the key as `b`. `key` and
    `other_key` stand in for them and are never taken for files. `crop` applies to the query.
    """
    sides = (a, False), (key, True), (b, False), (other_key, True)
    given = [(side, is_key) for side, is_key in sides if side is not None]
    if len(given) != 2:
        raise InvalidArgumentError("explain takes two marks")
    yield from session.refresh()
    query = yield from _mark(session, *given[0], role="query", crop=crop)
    match = yield from _mark(session, *given[1], role="match", crop=None)
    [(score, evidence)] = yield from rows(
        "SELECT score, evidence FROM profidb.compare(%s::jsonb, %s::jsonb, %s)",
        [json_text(query.description), json_text(match.description), mode],
    )
    return (yield from compute(_explain, query, match, score, evidence))


def _explain(query: Mark, match: Mark, score: float, evidence: dict[str, Any]) -> Explanation:
    from profidb.explain.explanation import explain

    return explain(query, match, score, evidence)


def _mark(session: Session, side: Any, is_key: bool, role: str, crop: Box | None) -> Operation[Mark]:
    lessons = session.lessons.examples
    if is_key or isinstance(side, Match):
        side = yield from _stored(side if is_key else side.key)
    elif isinstance(side, str):
        side = yield from _named(side, prefer_file=role == "query")
    elif isinstance(side, dict):
        side = Mark(role, side)  # type: ignore[arg-type]

    if not isinstance(side, Mark):
        name, source = os.fspath(side) if isinstance(side, os.PathLike) else role, side
    elif crop is None:
        return Mark(side.name, (yield from labelled(side.description, lessons)), side.content)
    elif side.content:
        name, source = side.name, side.content
    else:
        raise InvalidArgumentError("the query has no pixels, so it cannot be cropped")
    content, description = yield from compute(read_and_describe, source, None, crop, lessons)
    return Mark(name, description, content)


def _stored(key: str) -> Operation[Mark]:
    """In one statement, so that a replacement cannot come between the description and the pixels."""
    [row] = yield from rows(
        """
        SELECT profidb.description(%(key)s),
            (SELECT content FROM profidb.images JOIN profidb.originals ON image_id = id WHERE key = %(key)s)
        """,
        {"key": checked_key(key)},
    )
    return Mark(key, *row)


def _named(name: str, prefer_file: bool) -> Operation[Mark | Path]:
    path, is_file = Path(name), (yield from compute(os.path.isfile, name))
    # Asked first, since an error would abort a caller's transaction.
    if not (
        yield from rows("SELECT FROM profidb.images WHERE key = %s", [name.encode(errors="replace").decode()])
    ):
        if not is_file:
            raise UnknownKeyError(f"{name!r} is neither a file nor the key of a stored image")
        return path
    stored = yield from _stored(name)
    if not is_file or (yield from compute(_holds, path, stored.content or b"")):
        return stored
    return path if prefer_file else Mark(f"{name} (stored)", stored.description, stored.content)


def _holds(path: Path, content: bytes) -> bool:
    return path.stat().st_size == len(content) and path.read_bytes() == content


class Methods:
    explain = Method(explain)
