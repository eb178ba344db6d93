"""Why two marks match. SQL scores them; `profidb.explain` puts that into words and pictures."""

from __future__ import annotations  # or inspect.signature would fail on Explanation, which is loaded late

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from profidb.channels import typed_texts
from profidb.client.describing import extracted, labelled, selected, typed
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

type Side = Source | Description | Match | Mark


def explain(
    session: Session,
    a: Side | None = None,
    b: Side | None = None,
    *,
    key: str | None = None,
    other_key: str | None = None,
    crop: Box | None = None,
    select: Sequence[int] | None = None,
    words: str | None = None,
    subject: str | None = None,
    mode: Mode = "overall",
) -> Operation[Explanation]:
    """Why the query `a` matches `b`. Each is an image, a description, a search's match or a stored key.

    A string that names both a file and a key means the file as `a` and the key as `b`. `key` and
    `other_key` stand in for them and are never taken for files. `crop`, `select`, `words` and `subject`
    apply to the query, as in `search`. With only one mark, the typed words or subject are the query.
    """
    sides = (a, False), (key, True), (b, False), (other_key, True)
    given = [(side, is_key) for side, is_key in sides if side is not None]
    texts = typed_texts(words, subject)
    if len(given) != 2 and not (len(given) == 1 and texts and crop is select is None):
        raise InvalidArgumentError("explain takes two marks, or one mark and typed words or a subject")
    if len(given) == len(texts) == 1 and mode == "overall":
        [mode] = texts  # as a search by that text alone does
    wanted = (yield from session.refresh()).channels_for(mode)

    if len(given) == 2:
        query = yield from _mark(session, *given[0], "query", wanted, crop, words)
        chosen = yield from selected(query.description, select)
        query = Mark(query.name, (yield from typed(session, chosen, words, subject)), query.content)
    else:
        description = yield from typed(session, None, words, subject)
        query = Mark(", ".join(texts.values()), description)
    match = yield from _mark(session, *given[-1], "match", wanted)
    [(score, evidence)] = yield from rows(
        "SELECT score, evidence FROM profidb.compare(%s::jsonb, %s::jsonb, %s)",
        [json_text(query.description), json_text(match.description), mode],
    )
    return (yield from compute(_explain, query, match, score, evidence))


def _explain(query: Mark, match: Mark, score: float, evidence: dict[str, Any]) -> Explanation:
    from profidb.explain.explanation import explain

    return explain(query, match, score, evidence)


def _mark(
    session: Session,
    side: Any,
    is_key: bool,
    role: str,
    wanted: tuple[str, ...],
    crop: Box | None = None,
    words: str | None = None,
) -> Operation[Mark]:
    lessons = session.state.examples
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
    content, description = yield from extracted(session, source, None, crop, words, wanted)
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
