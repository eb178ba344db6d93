"""Search. The ranking is SQL's; this only describes the query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any

from profidb.client.describing import describe_query, labelled, selected
from profidb.client.images import checked_key
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, json_text, rows
from profidb.decoding.sources import Source
from profidb.description import Box, Description, SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.models import MAX_MATCHES, MODES, Filter, Match, Mode

_OPTIONS = "%(k)s::int, %(mode)s, %(threshold)s::int, %(filter)s::jsonb, %(exact)s"

_BY_KEY = f"SELECT key, score, metadata, evidence FROM profidb.search(%(key)s, {_OPTIONS})"

# The stamp comes back with the matches, even if there are none. So a query that was labelled with
# outdated lessons is noticed without a round trip of its own.
_STAMPED = """
    SELECT stamp, found.key, found.score, found.metadata, found.evidence
    FROM profidb._lessons_stamp() stamp LEFT JOIN {} WITH ORDINALITY found ON true
    ORDER BY found.ordinality
"""
_BY_DESCRIPTION = _STAMPED.format(f"profidb.search_by(%(description)s::jsonb, {_OPTIONS})")



class Matches(list[Match]):
    """Matches, best first. A notebook shows them as pictures."""

    def __init__(self, matches: Iterable[Match], draw: Callable[[Sequence[Match]], str | None]) -> None:
        super().__init__(matches)
        self._draw = draw

    def _repr_html_(self) -> str | None:
        return self._draw(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # a pickle must not take the connection along


def search(
    session: Session,
    source: Source | None = None,
    *,
    key: str | None = None,
    description: Description | None = None,
    objects: Sequence[SuppliedObject] | None = None,
    crop: Box | None = None,
    select: Sequence[int] | None = None,
    k: int = 10,
    mode: Mode = "overall",
    threshold: int | None = None,
    filter: Filter | None = None,
    exact: bool = False,
) -> Operation[Matches]:
    """The `k` stored images that look most like the query, best first.

    The query is an image, a stored image's `key` (which is left out of the result), a `description`,
    or labelled `objects`. `crop` is (left, top, right, bottom) in pixels, and `select` keeps only the
    objects at those positions. `threshold` drops images that lack more than that many of the query's
    objects of any one class. `filter` is matched against metadata. `exact` scans without the index.
    """
    if (source is not None or objects is not None) + (key is not None) + (description is not None) != 1:
        raise InvalidArgumentError("search by exactly one of: an image or objects, key=, description=")
    if description is not None and crop is not None:
        raise InvalidArgumentError("a description cannot be cropped: crop the image that it is made from")
    options = _options(k, mode, threshold, filter, exact)

    if key is not None and crop is None and select is None:
        found = yield from rows(_BY_KEY, options | {"key": checked_key(key)})
        return Matches((Match(*row) for row in found), session.draw)

    lessons = session.lessons
    if description is None:
        description = yield from describe_query(session, source, key, objects, crop, select, lessons.examples)
    else:
        description = yield from selected((yield from labelled(description, lessons.examples)), select)
    statement = _BY_DESCRIPTION if key is None else _BY_PIECE
    while True:
        found = yield from rows(statement, options | {"key": key, "description": _ranked_by(description)})
        if found[0][0] == lessons.stamp:
            return Matches((Match(*row[1:]) for row in found if row[1] is not None), session.draw)
        lessons = yield from session.refresh()
        description = yield from labelled(description, lessons.examples)


def _ranked_by(description: Description) -> str | None:
    """Ranking reads no outlines, and they are most of a description."""
    return json_text({name: field for name, field in description.items() if name != "objects"})


def _options(k: int, mode: Mode, threshold: int | None, filter: Filter | None, exact: bool) -> dict[str, Any]:
    """Refuse what PostgreSQL would round or misread. It checks the rest."""
    if not isinstance(k, Integral) or not 0 < k <= MAX_MATCHES:
        raise InvalidArgumentError(f"k must be a whole number from 1 to {MAX_MATCHES:,}, not {k!r}")
    if not (threshold is None or isinstance(threshold, Integral)):
        raise InvalidArgumentError(f"threshold must be a whole number, not {threshold!r}")
    if mode not in MODES:
        raise InvalidArgumentError(f"mode must be one of {', '.join(MODES)}, not {mode!r}")
    return {
        "k": int(k),
        "mode": mode,
        "threshold": None if threshold is None else int(threshold),
        "filter": json_text(filter),
        "exact": bool(exact),
    }


class Methods:
    search = Method(search)
