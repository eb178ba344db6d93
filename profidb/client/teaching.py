"""Classes of objects, and teaching new ones from examples."""

import math
from collections.abc import Iterable
from typing import Any

from profidb.client.describing import read_and_describe
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, Row, compute, json_text, rows, transaction, value
from profidb.decoding.sources import Source
from profidb.description import EXTRACTOR_VERSION, Description, Lessons, has_drawing
from profidb.errors import InvalidArgumentError
from profidb.models import ObjectClass

BATCH = 200  # images relabelled at a time


def classes(session: Session) -> Operation[list[ObjectClass]]:
    """Every class, geometric, supplied or taught, with the number of stored objects that have it."""
    found = yield from rows(
        """
        SELECT c.name, c.origin, jsonb_array_length(c.examples), coalesce(used.objects, 0)
        FROM profidb.classes c
        LEFT JOIN (SELECT class, count(*) AS objects FROM profidb.objects GROUP BY class) used ON class = name
        ORDER BY c.origin, c.name
        """
    )
    return [ObjectClass(*row) for row in found]


def lessons(session: Session) -> Operation[Lessons]:
    """The taught classes, for describing images outside this client."""
    return (yield from session.refresh()).examples


def teach(
    session: Session, name: str, examples: Iterable[Source | Description], *, replace: bool = False
) -> Operation[int]:
    """Teach a class from images or descriptions of one shape each, and return how many images it changed.

    The examples join the class's earlier ones, unless `replace`. Stored objects are relabelled in the
    same transaction; later images and queries get the class too. Labels that users supplied stay.
    """
    if isinstance(examples, str | bytes | dict) or not isinstance(examples, Iterable):
        raise InvalidArgumentError("examples are a list of images, even if there is only one")
    outlines = yield from compute(_outlines, list(examples))
    if not outlines:
        raise InvalidArgumentError(f"teaching {name!r} needs at least one example")
    return (yield from transaction(_change(session, _checked(name), outlines, keep_old=not replace)))


def forget(session: Session, name: str) -> Operation[int]:
    """Forget a taught class, relabel its objects, and return how many images that changed."""
    return (yield from transaction(_change(session, _checked(name), [], keep_old=False)))


def restore_class(session: Session, name: str, outlines: list[list[float]]) -> Operation[bool]:
    """Teach the outlines that `lessons` gave, and return whether any was new. Run it in a transaction."""
    from profidb.channels.drawing.objects.taught_classes import POINTS

    if not (outlines and all(len(each) == 2 * POINTS and all(map(math.isfinite, each)) for each in outlines)):
        raise InvalidArgumentError(f"the examples of the class {name!r} are damaged")
    known = (yield from value("SELECT profidb.lessons()")).get(name, [])
    if all(outline in known for outline in outlines):
        return False
    yield from _change(session, _checked(name), outlines, keep_old=True)
    return True


def _checked(name: str) -> str:
    from profidb.channels.drawing.objects.supplied import LONGEST_CLASS

    if not (isinstance(name, str) and name.isprintable() and 0 < len(name.strip()) <= LONGEST_CLASS):
        raise InvalidArgumentError(f"a class needs a name of 1 to {LONGEST_CLASS} printable characters")
    return name.strip()


def _outlines(examples: Iterable[Any]) -> list[list[float]]:
    from profidb.channels.drawing.objects.taught_classes import example_of

    outlines = []
    for example in examples:
        if not isinstance(example, dict):
            _, example = read_and_describe(example, None, None, {})
        try:
            outline = example_of(example)
        except LookupError, TypeError, ValueError:
            outline = []
        if not (outline and all(map(math.isfinite, outline))):
            raise InvalidArgumentError("an example is an image of one shape, or the description of one")
        outlines.append(outline)
    return outlines


def _change(session: Session, name: str, outlines: list[list[float]], keep_old: bool) -> Operation[int]:
    yield from rows("SELECT profidb._check_version(%s::int)", [EXTRACTOR_VERSION])
    yield from rows("SELECT profidb._set_lesson(%s, %s::jsonb, %s)", [name, json_text(outlines), keep_old])
    # Not through the session, whose other users must not see lessons that may yet be rolled back.
    taught = yield from value("SELECT profidb.lessons()")
    changed = yield from _relabel_images(taught)
    yield from _relabel_watches(taught)
    yield from rows("SELECT profidb._drop_forgotten_classes()")
    return changed


def _relabel_images(taught: Lessons) -> Operation[int]:
    """Writers wait meanwhile, since `_set_lesson` holds the lock that each of them shares."""
    changed, last = 0, 0
    while True:
        batch = yield from rows(
            """
            SELECT image_id, profidb._drawing_description(image_id)
            FROM (
                SELECT image_id FROM profidb.descriptions
                WHERE image_id > %s AND NOT supplied ORDER BY image_id LIMIT %s
            ) drawn
            ORDER BY image_id
            """,
            [last, BATCH],
        )
        if not batch:
            return changed
        last = batch[-1][0]
        labels = [
            {
                "id": image,
                "classes": _classes_of(description),
                "signature": description["signature"],
                "pcv": description["pcv"],
            }
            for image, description in (yield from compute(_changed, batch, taught))
        ]
        if labels:
            yield from rows("SELECT profidb._relabel(%s::jsonb)", [json_text(labels)])
        changed += len(labels)


def _relabel_watches(taught: Lessons) -> Operation[None]:
    watches = yield from rows("SELECT id, description FROM profidb._watch_descriptions()")
    for watch, description in (yield from compute(_changed, watches, taught)):
        yield from rows("SELECT profidb._describe_watch(%s, %s::jsonb)", [watch, json_text(description)])


def _changed(described: list[Row], taught: Lessons) -> list[tuple[int, Description]]:
    """Of (id, description) pairs, the new descriptions of those in which some object changes class."""
    from profidb.channels.drawing.objects.classes import relabel

    changed = []
    for identity, description in described:
        if not (has_drawing(description) and description.get("objects")):  # such as a watch of words
            continue
        before = _classes_of(description)
        if before != _classes_of(after := relabel(description, taught)):
            changed.append((identity, after))
    return changed


def _classes_of(description: Description) -> list[str]:
    return [item["class"] for item in description["objects"]]


class Methods:
    classes = Method(classes)
    lessons = Method(lessons)
    teach = Method(teach)
    forget = Method(forget)
