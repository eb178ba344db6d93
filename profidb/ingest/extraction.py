"""From an image's bytes to its description. Every way of adding or searching goes through here."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import orjson

from profidb.channels import channel
from profidb.description import Box, Description, Lessons, SuppliedObject
from profidb.errors import NoShapesError


@dataclass(frozen=True)
class Job:
    """An image to describe. `objects` take the place of its segmentation."""

    content: bytes
    lessons: Lessons | None = None
    crop: Box | None = None
    objects: list[SuppliedObject] | None = None
    size: tuple[int, int] | None = None  # of the canvas that `objects` lie on, if not the image's
    channels: tuple[str, ...] = ("drawing",)
    words: str | None = None  # the mark's stated words, which save reading them
    urgent: bool = False  # someone waits for this one image, so its channels may use several cores


def extract(job: Job) -> Description:
    """Describe an image in this process. It is decoded once for all channels."""
    # Imported here, so that a process that only hands out jobs loads no numerical library.
    from profidb.channels.drawing.describe import describe, describe_objects
    from profidb.decoding import decode
    from profidb.ingest.threads import one_thread

    with one_thread(), ThreadPoolExecutor() as threads:
        if job.objects is not None and not job.content:
            return describe_objects(job.objects, job.size, job.lessons)
        picture = decode(job.content, job.crop)
        others = {name: channel(name) for name in job.channels if name != "drawing"}
        started = {
            name: threads.submit(module.describe, picture, None, job.words)
            for name, module in others.items()
            if job.urgent and getattr(module, "INDEPENDENT", False)
        }

        drawing, blank = None, None
        if "drawing" in job.channels and job.objects is not None:
            drawing = describe_objects(job.objects, job.size or (picture.width, picture.height), job.lessons)
        elif "drawing" in job.channels:
            try:
                drawing = describe(picture, job.lessons)
            except NoShapesError as error:
                blank = error
        segmented = drawing if job.objects is None else None
        found = {
            name: m.describe(picture, segmented, job.words)
            for name, m in others.items()
            if name not in started
        }
        found |= {name: future.result() for name, future in started.items()}

    description: Any = drawing or {"width": picture.width, "height": picture.height}
    if blank is not None:
        # A plain field of colour is a mark, though it has no shapes.
        found = {name: fields for name, fields in found.items() if fields.get("alone")}
        if not found:
            raise blank
        description["failed"] = dict.fromkeys(
            [name for name in job.channels if name not in found], str(blank)
        )
    if found or drawing is None:
        description["channels"] = {
            name: {"version": others[name].VERSION, **found[name]} for name in sorted(found)
        }
    return description


def extract_json(job: Job) -> bytes:
    """The description as JSON, which passes through the parent to the database without being parsed."""
    return orjson.dumps(extract(job))


def supplied_objects(description: Description) -> list[SuppliedObject]:
    """A description's objects as users give them, from which it can be made again."""
    from profidb.channels.drawing.objects.supplied import FILL

    found: list[SuppliedObject] = []
    for o in description["objects"]:
        found.append({"class": o["class"], "outline": o["outline"], "colour": o["colour"]})
        if o["hole"]:
            found[-1]["hole"] = True
        if (fill := o["features"][FILL]) < 1:
            found[-1]["fill"] = fill
    return found
