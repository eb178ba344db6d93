"""Adding images: one, many, or through the queue."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial

from profidb.client.describing import labelled, naming, read_and_describe
from profidb.client.images import checked_key, metadata_text
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, compute, json_text, value
from profidb.decoding.sources import Source, to_bytes
from profidb.description import Description, SuppliedObject
from profidb.errors import DuplicateKeyError, InvalidArgumentError
from profidb.loading.reports import AddReport
from profidb.models import Metadata, Outcome, Path

# NULL, with nothing stored, if the description was labelled with outdated lessons.
_STORE = """
    SELECT CASE WHEN profidb._hold_lessons() = %(stamp)s
        THEN profidb.store(%(key)s, %(content)b, %(description)s::json, %(metadata)s::jsonb, %(replace)s)
    END
"""


def add(
    session: Session,
    source: Source | None = None,
    key: str | None = None,
    metadata: Metadata | None = None,
    *,
    objects: Sequence[SuppliedObject] | None = None,
    description: Description | None = None,
    replace: bool = False,
) -> Operation[Outcome]:
    """Store one image, and say whether it was "added", "updated" or "unchanged".

    `source` is a path, bytes, a binary stream, a PIL image or an array; a path's key defaults to its name.
    Labelled `objects` take the place of segmentation, and need no `source`. A ready `description` saves
    extracting again. A key that holds another image raises DuplicateKeyError, unless `replace`.
    """
    parameters = {"key": _key_for(source, key), "metadata": metadata_text(metadata), "replace": bool(replace)}
    lessons = session.lessons
    if description is None:
        content, description = yield from compute(read_and_describe, source, objects, None, lessons.examples)
    elif objects is None:
        content = b"" if source is None else (yield from _read(source))
        description = yield from labelled(description, lessons.examples)
    else:
        raise InvalidArgumentError("give objects or a description, not both")

    while True:
        described = {"stamp": lessons.stamp, "content": content, "description": json_text(description)}
        outcome = yield from value(_STORE, parameters | described)
        if outcome == "conflict":
            raise DuplicateKeyError(
                f"the key {parameters['key']!r} holds another image: replace it, or use another"
            )
        if outcome is not None:
            return outcome
        lessons = yield from session.refresh()
        description = yield from labelled(description, lessons.examples)


def add_many(
    session: Session,
    paths: Path | Iterable[Path],
    *,
    manifest: Path | None = None,
    coco: Path | None = None,
    replace: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Operation[AddReport]:
    """Add files, folders and zip archives, on every core or on the Dask cluster at `scheduler`.

    A bad file is reported and the rest go on. Running it again resumes.
    """
    from profidb.loading import loader

    load = partial(
        loader.add_many,
        paths=[paths] if isinstance(paths, str | os.PathLike) else paths,
        manifest=manifest,
        coco=coco,
        replace=replace,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    return (yield Bulk(load))


def enqueue(
    session: Session,
    source: Source,
    key: str | None = None,
    metadata: Metadata | None = None,
    *,
    replace: bool = False,
) -> Operation[int]:
    """Leave an image for `profidb worker` to index, and return its number in the queue."""
    parameters = [_key_for(source, key), (yield from _read(source)), metadata_text(metadata), bool(replace)]
    return (yield from value("SELECT profidb.enqueue(%s, %b, %s::jsonb, %s)", parameters))


def _read(source: Source) -> Operation[bytes]:
    with naming(source):
        return (yield from compute(to_bytes, source))


def _key_for(source: Source | None, key: str | None) -> str:
    if key is not None:
        return checked_key(key)
    if isinstance(source, str | os.PathLike):
        from profidb.files.tree import printable

        return printable(os.path.basename(source))
    raise InvalidArgumentError("only a path has a default key: pass key=")


class Methods:
    add = Method(add)
    add_many = Method(add_many)
    enqueue = Method(enqueue)
