"""Watches: marks to protect."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from numbers import Real
from typing import Any

from profidb.client.describing import extracted, labelled, pixels_of, selected, stored_description, typed
from profidb.client.images import checked_key, metadata_text, original
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, Run, json_text, noticed, rows, value
from profidb.decoding.sources import Source
from profidb.description import Box, Description, SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.explain.mark import Mark
from profidb.files import walk
from profidb.loading.cells import code_reader
from profidb.models import Filter, Metadata, Path
from profidb.watching.portfolio import WATCH_DESCRIPTION, WATCH_KEY, Loader, Portfolio, Settings

_WATCHES = """
    SELECT name, minimum, filter, key, created_at, created_by, id, words, crop, owners, unclassified,
        metadata, to_hex(d.digest), selected
    FROM profidb.watches JOIN profidb.watch_descriptions d ON d.watch_id = id
"""


@dataclass(frozen=True, slots=True)
class Watch:
    name: str
    minimum: float  # the lowest score that is a hit
    filter: Filter | None
    key: str | None  # the stored image that it was copied from
    created_at: datetime
    created_by: str
    id: int
    words: str | None
    crop: list[float] | None
    owners: list[str]  # their filings are left out
    unclassified: bool  # a filing with no classes or codes yet passes a filter on them
    metadata: Metadata | None  # what the policy on profidb.images judges it by
    digest: str  # changes with its mark
    selected: bool  # only some of its picture's objects are watched
    notices: Sequence[str] = field(default=(), compare=False)  # why no stored mark passes the filter

    @property
    def ref(self) -> str:
        """A name for it that no other tenant's watch has."""
        return f"{self.name}#{self.id}"

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__slots__ if name != "notices"}
        return fields | {"created_at": self.created_at.isoformat()}


def watch(
    session: Session,
    name: str,
    source: Source | None = None,
    *,
    key: str | None = None,
    description: Description | None = None,
    objects: Sequence[SuppliedObject] | None = None,
    words: str | None = None,
    crop: Box | None = None,
    select: Sequence[int] | None = None,
    minimum: float | None = None,
    filter: Filter | None = None,
    owners: str | Sequence[str] = (),
    unclassified: bool = True,
    metadata: Metadata | None = None,
    replace: bool = False,
) -> Operation[Watch]:
    """From now on, report new marks that score at least `minimum` against one that is given as for `search`.

    The filings of `owners` are left out. With `unclassified`, a filing with no classes or codes yet passes
    a filter on them. `metadata` says whose watch it is, as an image's does; a stored mark's is the default.
    With `replace`, a watch of that name gets the new mark and settings, and keeps its start.
    """
    pictured = source is not None or objects is not None
    given = pictured + (key is not None) + (description is not None)
    if given > 1 or not (given or words is not None):
        raise InvalidArgumentError(
            "watch a name and exactly one of: an image or objects, key=, description=; or words="
        )
    if crop is not None and not (pictured or key is not None):
        raise InvalidArgumentError("a description cannot be cropped: crop the image that it is made from")
    parameters = _settings(minimum, filter, owners, unclassified, metadata, replace).parameters()
    parameters |= {"name": checked_key(name), "key": None if key is None else checked_key(key)}

    if key is not None and crop is None and select is None and words is None:
        _, notices = yield from noticed(WATCH_KEY, parameters)
    else:
        lessons, content = (yield from session.refresh()).examples, None
        if key is not None and crop is None:
            content, description = (yield from original(session, key)), (yield from stored_description(key))
        elif description is not None:
            description = yield from labelled(description, lessons)
        elif given:
            source = source if key is None else (yield from pixels_of(session, key))
            wanted = None if select is None else ("drawing",)
            content, description = yield from extracted(session, source, objects, crop, words, wanted)
        description = yield from typed(session, (yield from selected(description, select)), words, None)
        mark = {
            "description": json_text(description),
            "content": content,
            "crop": crop and [*map(float, crop)],
            "words": words,
            "selected": select is not None,
        }
        _, notices = yield from noticed(WATCH_DESCRIPTION, parameters | mark)
    [row] = yield from rows(f"{_WATCHES} WHERE id = profidb._watch_id(%s)", [name])
    return dataclasses.replace(Watch(*row), notices=notices)


def watch_many(
    session: Session,
    paths: Path | Iterable[Path] = (),
    *,
    manifest: Path | None = None,
    encoding: str | None = None,
    stored: Filter | None = None,
    minimum: float | None = None,
    filter: Filter | None = None,
    owners: str | Sequence[str] = (),
    own_filings: bool = False,
    unclassified: bool = True,
    metadata: Metadata | None = None,
    replace: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Operation[Portfolio]:
    """Watch a portfolio: files, folders, archives and a manifest, or the marks that pass the filter `stored`.

    A watch is named by its mark's key, and leaves out the filings of its mark's `owner` unless `own_filings`.
    A bad mark is reported and the rest go on. Running it again starts only the watches that are missing.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if (bool(paths) or manifest is not None) == (stored is not None):
        raise InvalidArgumentError("a portfolio is either paths and a manifest, or a filter on stored marks")
    settings = _settings(minimum, filter, owners, unclassified, metadata, replace)

    def load(run: Run) -> Portfolio:
        loader = Loader(run, settings, own_filings, progress)
        if stored is None:
            loader.watch_files(walk(paths, manifest, None, encoding, code_reader(run)), workers)
        else:
            loader.watch_stored(stored)
        return loader.report

    return (yield Bulk(load))


def _settings(
    minimum: float | None,
    filter: Filter | None,
    owners: str | Sequence[str],
    unclassified: bool,
    metadata: Metadata | None,
    replace: bool,
) -> Settings:
    if not (minimum is None or (isinstance(minimum, Real) and 0 <= minimum <= 1)):
        raise InvalidArgumentError(f"the minimum is a score from 0 to 1, not {minimum!r}")
    names = [owners] if isinstance(owners, str) else list(owners or ())
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise InvalidArgumentError(f"owners are names, not {owners!r}")
    metadata_text(metadata)  # refuses what is no JSON object
    return Settings(minimum and float(minimum), filter, names, bool(unclassified), metadata, bool(replace))


def watches(session: Session) -> Operation[list[Watch]]:
    """The watches that the caller may see, by name."""
    return [Watch(*row) for row in (yield from rows(f"{_WATCHES} ORDER BY name, id"))]


def default_minimum(session: Session) -> Operation[float]:
    """The minimum of a watch that is given none."""
    return (yield from value("SELECT profidb.default_watch_minimum()"))


def watched(session: Session, name: str) -> Operation[Mark]:
    """A watch's mark, to draw or to pass to `explain` with one of its hits."""
    [row] = yield from rows(
        """
        SELECT w.name, d.description, w.content
        FROM profidb._watch_id(%s) chosen
        JOIN profidb.watches w ON w.id = chosen
        JOIN profidb.watch_descriptions d ON d.watch_id = chosen
        """,
        [checked_key(name)],
    )
    return Mark(*row)


def unwatch(session: Session, name: str) -> Operation[bool]:
    """End a watch, and return whether there was one."""
    return (yield from value("SELECT profidb.unwatch(%s)", [checked_key(name)]))


class Methods:
    watch = Method(watch)
    watch_many = Method(watch_many)
    watches = Method(watches)
    watched = Method(watched)
    unwatch = Method(unwatch)
