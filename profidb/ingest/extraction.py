"""From an image's bytes to its description. Every way of adding or searching goes through here."""

from dataclasses import dataclass

import orjson

from profidb.description import Box, Description, Lessons, SuppliedObject


@dataclass(frozen=True)
class Job:
    """An image to describe. With `objects`, its pixels, if it has any, are only checked and measured."""

    content: bytes
    lessons: Lessons | None = None
    crop: Box | None = None
    objects: list[SuppliedObject] | None = None
    size: tuple[int, int] | None = None  # of the canvas that `objects` lie on, if not the image's


def extract(job: Job) -> Description:
    """Describe an image in this process."""
    # Imported here, so that a process that only hands out jobs loads no numerical library.
    from profidb.channels.drawing.describe import describe, describe_objects
    from profidb.decoding import decode
    from profidb.ingest.threads import one_thread

    with one_thread():
        if job.objects is not None and not job.content:
            return describe_objects(job.objects, job.size, job.lessons)
        picture = decode(job.content, job.crop)
        if job.objects is None:
            return describe(picture, job.lessons)
        return describe_objects(job.objects, job.size or (picture.width, picture.height), job.lessons)


def extract_json(job: Job) -> bytes:
    """The description as JSON, which passes through the parent to the database without being parsed."""
    return orjson.dumps(extract(job))


def supplied_objects(description: Description) -> list[SuppliedObject]:
    """A description's objects as users give them, from which it can be made again."""
    return [
        {"class": o["class"], "outline": o["outline"], "colour": o["colour"]} for o in description["objects"]
    ]
