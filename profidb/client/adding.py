"""Adding images: one, many, or through the queue."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from profidb.client.describing import extracted, labelled, naming
from profidb.client.images import checked_key, metadata_text
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, compute, json_text, value
from profidb.decoding.sources import Source, to_bytes
from profidb.description import Description, SuppliedObject
from profidb.errors import DuplicateKeyError, InvalidArgumentError
from profidb.loading.reports import AddReport
from profidb.models import Metadata, Outcome, Path

# The outcome is NULL, with nothing stored, if the description was made with outdated classes or channels.
_STORE = """
    SELECT CASE WHEN profidb._hold_lessons() = %(stamp)s AND profidb._wanted_channels() = %(channels)s
        THEN profidb.store(%(key)s, %(content)b, %(description)s::json, %(metadata)s::jsonb, %(replace)s)
    END
"""
_STORE_WORDS = "SELECT profidb.store_words(%(key)s, %(words)s, %(metadata)s::jsonb, %(replace)s)"


def add(
    session: Session,
    source: Source | None = None,
    key: str | None = None,
    metadata: Metadata | None = None,
    *,
    objects: Sequence[SuppliedObject] | None = None,
    description: Description | None = None,
    words: str | None = None,
    replace: bool = False,
) -> Operation[Outcome]:
    """Store one image, and say whether it was "added", "updated" or "unchanged".

    `source` is a path, bytes, a binary stream, a PIL image or an array; a path's key defaults to its name.
    Labelled `objects` take the place of segmentation, and need no `source`. A ready `description` saves
    extracting again. Stated `words` go into the metadata; with nothing else, they are a word mark.
    A key that holds another image raises DuplicateKeyError, unless `replace`.
    """
    if objects is not None and description is not None:
        raise InvalidArgumentError("give objects or a description, not both")
    parameters = {"key": _key_for(source, key), "metadata": metadata_text(metadata), "replace": bool(replace)}
    if words is not None:
        if not isinstance(words, str):
            raise InvalidArgumentError(f"words are a string, not {type(words).__name__}")
        parameters["metadata"] = metadata_text({**(metadata or {}), "words": words})
    elif metadata and isinstance(metadata.get("words"), str):
        words = metadata["words"]

    if source is None and objects is None and description is None and words is not None:
        outcome = yield from value(_STORE_WORDS, parameters | {"words": words})
    else:
        outcome = yield from _store(session, source, objects, description, words, parameters)
    if outcome == "conflict":
        raise DuplicateKeyError(
            f"the key {parameters['key']!r} holds another image: replace it, or use another"
        )
    return outcome


def _store(
    session: Session,
    source: Source | None,
    objects: Sequence[SuppliedObject] | None,
    given: Description | None,
    words: str | None,
    parameters: dict[str, Any],
) -> Operation[Any]:
    content = b"" if given is None or source is None else (yield from _read(source))
    state = yield from session.known()
    while True:
        if given is None:
            content, description = yield from extracted(session, source, objects, None, words)
            source = content or None  # a stream cannot be read twice
        else:
            description = yield from labelled(given, state.examples)
        described = {"content": content, "description": json_text(description)}
        outcome = yield from value(
            _STORE, parameters | described | {"stamp": state.stamp, "channels": state.channels}
        )
        if outcome is not None:
            return outcome
        state = yield from session.refresh()


def add_many(
    session: Session,
    paths: Path | Iterable[Path],
    *,
    manifest: Path | None = None,
    coco: Path | None = None,
    encoding: str | None = None,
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
        encoding=encoding,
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
