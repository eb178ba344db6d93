"""Watches: marks to protect, and the images stored since that look like them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from profidb.client.describing import labelled, pixels_of, read_and_describe
from profidb.client.images import checked_key
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, compute, json_text, rows, value
from profidb.decoding.sources import Source
from profidb.description import Box, Description, SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.explain.mark import Mark
from profidb.models import Filter, Match

_WATCHES = "SELECT name, minimum, filter, key, created_at, created_by FROM profidb.watches"
_OPTIONS = "%(minimum)s::float8, %(filter)s::jsonb, %(replace)s"


@dataclass(frozen=True, slots=True)
class Watch:
    name: str
    minimum: float  # the lowest score that is a hit
    filter: Filter | None
    key: str | None  # the stored image that it was copied from
    created_at: datetime
    created_by: str

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("name", "minimum", "filter", "key", "created_by")}
        return fields | {"created_at": self.created_at.isoformat()}


@dataclass(frozen=True, slots=True)
class Hit(Match):
    """An image that was added or replaced since a watch began, and that nobody has acknowledged."""

    watch: str
    added_at: datetime
    image_id: int  # changes when the image is replaced

    def to_json(self) -> dict[str, Any]:
        arrival = {"added_at": self.added_at.isoformat(), "image_id": self.image_id}
        return {"watch": self.watch} | Match.to_json(self) | arrival


def watch(
    session: Session,
    name: str,
    source: Source | None = None,
    *,
    key: str | None = None,
    description: Description | None = None,
    objects: Sequence[SuppliedObject] | None = None,
    crop: Box | None = None,
    minimum: float | None = None,
    filter: Filter | None = None,
    replace: bool = False,
) -> Operation[Watch]:
    """From now on, report new images that score at least `minimum` against a mark, given as for `search`.

    With `replace`, a watch of that name gets the new mark and settings, and keeps its start.
    """
    if (source is not None or objects is not None) + (key is not None) + (description is not None) != 1:
        raise InvalidArgumentError("watch a name and exactly one of: an image or objects, key=, description=")
    if description is not None and crop is not None:
        raise InvalidArgumentError("a description cannot be cropped: crop the image that it is made from")
    options = {
        "name": checked_key(name),
        "key": None if key is None else checked_key(key),
        "minimum": minimum,
        "filter": json_text(filter),
        "replace": bool(replace),
    }
    if key is not None and crop is None:
        yield from rows(f"SELECT profidb.watch(%(name)s, %(key)s, {_OPTIONS})", options)
    else:
        lessons = (yield from session.refresh()).examples
        if description is None:
            source = source if key is None else (yield from pixels_of(session, key))
            content, description = yield from compute(read_and_describe, source, objects, crop, lessons)
        else:
            content, description = b"", (yield from labelled(description, lessons))
        mark = {
            "description": json_text(description),
            "content": content,
            "crop": crop and [*map(float, crop)],
        }
        yield from rows(
            f"""SELECT profidb.watch_by(
                %(name)s, %(description)s::jsonb, {_OPTIONS}, %(content)s, %(crop)s::real[], %(key)s)""",
            options | mark,
        )
    [row] = yield from rows(f"{_WATCHES} WHERE id = profidb._watch_id(%s)", [name])
    return Watch(*row)


def watches(session: Session) -> Operation[list[Watch]]:
    """The watches that the caller may see, by name."""
    return [Watch(*row) for row in (yield from rows(f"{_WATCHES} ORDER BY name"))]


def default_minimum(session: Session) -> Operation[float]:
    """The minimum of a watch that is given none."""
    return (yield from value("SELECT profidb.default_watch_minimum()"))


def watched(session: Session, name: str) -> Operation[Mark]:
    """A watch's mark, to draw or to pass to `explain` with one of its hits."""
    [(content, description)] = yield from rows(
        """
        SELECT w.content, d.description
        FROM profidb._watch_id(%s) chosen
        JOIN profidb.watches w ON w.id = chosen
        LEFT JOIN profidb._watch_descriptions() d USING (id)
        """,
        [checked_key(name)],
    )
    return Mark(name, description, content)


def hits(session: Session, name: str | None = None) -> Operation[list[Hit]]:
    """The unacknowledged hits of one watch or of all: by watch, then best first."""
    found = yield from rows(
        "SELECT key, score, metadata, evidence, watch, added_at, image_id FROM profidb.watch_hits(%s)",
        [None if name is None else checked_key(name)],
    )
    return [Hit(*row) for row in found]


def acknowledge(
    session: Session, hit: Hit | str, key: str | None = None, image_id: int | None = None
) -> Operation[bool]:
    """Stop listing a hit, given as a `Hit` or as a watch's name and a key.

    A `Hit`, or an `image_id`, stands for the image that was looked at. If that has been replaced
    since, the result is False and the replacement stays listed. An image that is no hit of
    the watch raises `UnknownKeyError`.
    """
    if isinstance(hit, Hit):
        parameters: list[Any] = [hit.watch, hit.key, hit.image_id]
    else:
        parameters = [checked_key(hit), checked_key(key), image_id]
    return (yield from value("SELECT profidb.acknowledge(%s, %s, %s::bigint)", parameters))


def unwatch(session: Session, name: str) -> Operation[bool]:
    """End a watch, and return whether there was one."""
    return (yield from value("SELECT profidb.unwatch(%s)", [checked_key(name)]))


class Methods:
    watch = Method(watch)
    watches = Method(watches)
    watched = Method(watched)
    hits = Method(hits)
    acknowledge = Method(acknowledge)
    unwatch = Method(unwatch)
