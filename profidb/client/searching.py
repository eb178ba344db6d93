"""Search. The ranking is SQL's; this only describes the query."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any

from profidb.channels import typed_texts
from profidb.client.describing import extracted, labelled, pixels_of, selected, stored_description, typed
from profidb.client.images import checked_key, checked_keys
from profidb.client.methods import Method
from profidb.client.session import STAMP, Session
from profidb.database.steps import Operation, json_text, noticed
from profidb.decoding.sources import Source
from profidb.description import Box, Description, SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.models import MAX_MATCHES, MODES, Filter, Match, Mode

_OPTIONS = "%(k)s::int, %(mode)s, %(threshold)s::int, %(filter)s::jsonb, %(exact)s"

_BY_KEY = f"SELECT key, score, metadata, evidence FROM profidb.search(%(key)s, {_OPTIONS})"

# STAMP says which classes and channels the database uses now. It comes back even with no matches, so a query
# that was described with outdated ones is noticed without another round trip.
_BY_DESCRIPTION = f"""
    SELECT stamp.*, found.key, found.score, found.metadata, found.evidence
    FROM (SELECT {STAMP} OFFSET 0) stamp
    LEFT JOIN profidb.search_by(%(description)s::jsonb, {_OPTIONS}) WITH ORDINALITY found ON true
    ORDER BY found.ordinality
"""


class Matches(list[Match]):
    """Matches, best first. A notebook shows them as pictures."""

    def __init__(
        self,
        matches: Iterable[Match],
        draw: Callable[[Sequence[Match]], str | None],
        notices: Iterable[str] = (),
    ) -> None:
        super().__init__(matches)
        self.notices = list(notices)  # what was not searched, and why a filter admitted nothing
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
    words: str | None = None,
    subject: str | None = None,
    like: Sequence[str] = (),
    unlike: Sequence[str] = (),
    k: int = 10,
    mode: Mode = "overall",
    threshold: int | None = None,
    filter: Filter | None = None,
    exact: bool = False,
) -> Operation[Matches]:
    """The `k` stored marks that are most like the query, best first.

    The query is an image, a stored mark's `key` (which is left out of the result), a `description`,
    or labelled `objects`. `crop` is (left, top, right, bottom) in pixels, and `select` keeps only the
    objects at those positions. Typed `words` and a typed `subject` are a query of their own, or join it.
    Results are drawn towards the stored marks in `like` and away from those in `unlike`, which are left out.
    `threshold` drops images that lack more than that many of the query's objects of any one class.
    `filter` is matched against metadata. `exact` scans without the index.
    """
    options = _options(k, mode, threshold, filter, exact)
    additions: dict[str, Any] = {
        name: checked_keys(keys) for name, keys in (("like", like), ("unlike", unlike)) if keys
    }
    texts = list(typed_texts(words, subject))
    given = (source is not None or objects is not None) + (key is not None) + (description is not None)
    if given > 1 or not (given or texts or like):
        raise InvalidArgumentError(
            "search by exactly one of: an image or objects, key=, description=; or by words= or subject="
        )
    if crop is not None and (description is not None or not given):
        raise InvalidArgumentError("a description cannot be cropped: crop the image that it is made from")

    if key is not None and crop is None and select is None and not (texts or additions):
        found, notices = yield from noticed(_BY_KEY, options | {"key": checked_key(key)})
        return Matches((Match(*row) for row in found), session.draw, notices)
    if key is not None:
        additions["except"] = checked_key(key)
        if crop is None:
            description = yield from stored_description(key)
        else:
            source = yield from pixels_of(session, key)
    if mode == "overall" and len(texts) == 1 and not (given or additions):
        options["mode"] = texts[0]  # the same as SQL's search_words

    state, used = (yield from session.known()), None
    while True:
        wanted = ("drawing",) if select is not None else state.channels_for(mode)
        if (source is not None or objects is not None) and used != wanted:
            content, description = yield from extracted(session, source, objects, crop, words, wanted)
            source, used = content or None, wanted  # a stream cannot be read twice
        query = description and (yield from labelled(description, state.examples))
        query = yield from typed(session, (yield from selected(query, select)), words, subject)
        # Ranking reads no outlines, and they are most of a description.
        ranked_by = {name: field for name, field in query.items() if name != "objects"} | additions
        found, notices = yield from noticed(_BY_DESCRIPTION, options | {"description": json_text(ranked_by)})
        if state.is_current(*found[0][:3]):
            return Matches((Match(*row[3:]) for row in found if row[3] is not None), session.draw, notices)
        state = yield from session.refresh()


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
