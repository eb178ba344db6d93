"""Descriptions of files, of supplied objects, of typed text and of stored images."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from profidb import channels
from profidb.client.images import checked_key, original
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, compute, value
from profidb.decoding.sources import Source, to_bytes
from profidb.description import Box, Description, Lessons, SuppliedObject, has_drawing
from profidb.errors import ImageError, InvalidArgumentError
from profidb.ingest.extraction import Job, extract


def describe(
    session: Session,
    source: Source | None = None,
    *,
    key: str | None = None,
    objects: Sequence[SuppliedObject] | None = None,
    crop: Box | None = None,
    select: Sequence[int] | None = None,
    words: str | None = None,
    subject: str | None = None,
) -> Operation[Description]:
    """All that is extracted from an image, from labelled `objects`, or from the image stored under `key`.

    `select` keeps only the objects at those positions. Typed `words` and a typed `subject` stand alone, or
    take the place of what is seen in the image.
    """
    if key is not None and (source is not None or objects is not None):
        raise InvalidArgumentError("give a key, or an image or objects, but not both")
    yield from session.refresh()
    description = None
    if key is not None and crop is None:
        description = yield from stored_description(key)
    elif not (source is key is objects is crop is None and (words, subject) != (None, None)):
        source = source if key is None else (yield from pixels_of(session, key))
        wanted = None if select is None else ("drawing",)
        _, description = yield from extracted(session, source, objects, crop, words, wanted)
    return (yield from typed(session, (yield from selected(description, select)), words, subject))


def extracted(
    session: Session,
    source: Source | None,
    objects: Sequence[SuppliedObject] | None = None,
    crop: Box | None = None,
    words: str | None = None,
    wanted: tuple[str, ...] | None = None,
) -> Operation[tuple[bytes, Description]]:
    """An image's bytes and its description in the `wanted` channels, or in all that the database uses."""
    state = yield from session.known()
    names = tuple(state.channels) if wanted is None else wanted
    if source is not None:
        names = yield from session.prepared(names, state.waiting if wanted is None else ())
    return (yield from compute(read_and_describe, source, objects, crop, state.examples, names, words))


def typed(
    session: Session, description: Description | None, words: str | None, subject: str | None
) -> Operation[Description]:
    """The description, if there is one, with typed words and a typed subject joined to it."""
    texts = channels.typed_texts(words, subject)
    if description is not None and not texts:
        return description
    if not texts.keys() <= set((yield from session.known()).channels):
        channels.require_enabled(texts, (yield from session.refresh()).channels)
    return (yield Bulk(lambda _: channels.with_texts(description, texts)))


def stored_description(key: str) -> Operation[Description]:
    return (yield from value("SELECT profidb.description(%s)", [checked_key(key)]))


def selected(description: Description | None, select: Sequence[int] | None) -> Operation[Description | None]:
    if select is None:
        return description
    if description is None or not has_drawing(description):
        raise InvalidArgumentError("the query has no objects to select from")
    return (yield from compute(_select, description, list(select)))


def _select(description: Description, numbers: list[int]) -> Description:
    from profidb.channels.drawing.describe import select

    return select(description, numbers)


def source(session: Session, key: str) -> Operation[bytes | Description]:
    """What a stored mark is drawn from: its original, or its description if it has no pixels."""
    return (yield from original(session, key)) or (yield from stored_description(key))


def pixels_of(session: Session, key: str) -> Operation[bytes]:
    content = yield from original(session, key)
    if not content:
        raise InvalidArgumentError(f"{key!r} was added without pixels, so it cannot be cropped")
    return content


def read_and_describe(
    source: Source | None,
    objects: Sequence[SuppliedObject] | None,
    crop: Box | None,
    lessons: Lessons,
    names: tuple[str, ...] = ("drawing",),
    words: str | None = None,
) -> tuple[bytes, Description]:
    """An image's bytes, which are empty for objects alone, and its description in the named channels."""
    if source is None and objects is None:
        raise InvalidArgumentError("give an image or a list of objects")
    if crop is not None and objects is not None:
        raise InvalidArgumentError("a crop applies to pixels, not to objects: leave out the unwanted objects")
    if objects is not None and not isinstance(objects, list | tuple):
        raise InvalidArgumentError('objects are a list, such as [{"class": "roof", "box": [0, 0, 90, 40]}]')
    with naming(source):
        content = b"" if source is None else to_bytes(source)
        if source is not None and not content:
            raise ImageError("the file is empty")
        listed = None if objects is None else list(objects)
        return content, extract(Job(content, lessons, crop, listed, channels=names, words=words, urgent=True))


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name in front of what is wrong with it."""
    try:
        yield
    except ImageError as error:
        if isinstance(source, str | os.PathLike):
            error.args = (f"{os.fspath(source)}: {error}",)
        raise


def labelled(description: Description, lessons: Lessons) -> Operation[Description]:
    """The description with the classes that these lessons give, whichever lessons it was made with."""
    try:
        if "channels" in description and not has_drawing(description):
            return description
        plain = all(item["class"] == item["geometry"] for item in description["objects"])
        if description["supplied"] or (plain and not lessons):
            return description
        return (yield from compute(_relabel, description, lessons))
    except (KeyError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"that is not a description, as `describe` gives: {error!r}") from None


def _relabel(description: Description, lessons: Lessons) -> Description:
    from profidb.channels.drawing.objects.classes import relabel

    return relabel(description, lessons)


class Methods:
    describe = Method(describe)
    source = Method(source)
