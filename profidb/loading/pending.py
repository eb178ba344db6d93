"""Describe what channels lack for stored images and watches, and write it in place.

`profidb reindex` does all of it at once, and an idle worker a little at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from profidb.database.steps import Operation, Row, Run, rows, value
from profidb.description import Box, Description, Lessons
from profidb.errors import ProfidbError
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job, supplied_objects
from profidb.ingest.extractor import Extractor
from profidb.loading.writing import BATCH_SECONDS, Classes, Refusal, Taught, storable, write_batch

# Writers of these images wait while a batch is written, so it is smaller than a load's.
BATCH_IMAGES = 64


def pending_after(image_id: int, most: int, left_out: Sequence[str] = ()) -> Operation[list[Row]]:
    return rows(
        "SELECT id, key, content, words, channels, supplied FROM profidb._pending(%s, %s, %s::text[])",
        [image_id, most, list(left_out)],
    )


@dataclass(frozen=True)
class _Described:
    id: int
    key: str
    channels: list[str]
    description: bytes
    taught: Taught


class Filler:
    """`failed` is told the name and the reason of each mark that is given up."""

    def __init__(self, run: Run, extractor: Extractor, failed: Callable[[str, str], object]) -> None:
        self._run = run
        self._extractor = extractor
        self._failed = failed
        self._classes = Classes(run)

    def all_images(self, *, wait: bool = False) -> Iterator[int]:
        """One pass over all that is pending, as for `images`."""

        def pending() -> Iterator[Row]:
            last = 0
            while found := self._run(pending_after(last, BATCH_IMAGES)):
                yield from found
                last = found[-1][0]

        return self.images(pending(), wait=wait)

    def images(self, pending: Iterable[Row], *, wait: bool = False) -> Iterator[int]:
        """Describe rows of `pending_after`, and yield how many images each transaction completed.

        An image that a writer holds stays pending, unless `wait`. Images are then written one by one,
        since waiting for one while holding others could deadlock.
        """
        for batch in batches(self._described(pending), 1 if wait else BATCH_IMAGES, seconds=BATCH_SECONDS):
            completed = 0
            for image, result in write_batch(self._run, batch, partial(self._write, wait=wait)):
                if isinstance(result, Refusal):
                    self._give_up(image.id, image.key, image.channels, result.reason)
                elif result:
                    completed += 1
                elif wait:
                    self._failed(image.key, "its new description could not be written")
            yield completed

    def watches(self, *, retry: bool, left_out: Sequence[str] = ()) -> None:
        """Describe the watches that lack a channel. `retry` includes those that were given up before."""
        taught = self._classes.taught
        stale = self._run(
            rows(
                "SELECT id, name, digest, content, words, channels, supplied, crop"
                " FROM profidb._stale_watches(%s)",
                [retry],
            )
        )
        jobs = (
            ((id, name, digest), _job(taught.lessons, content, words, usable, supplied, crop))
            for id, name, digest, content, words, channels, supplied, crop in stale
            if (usable := [channel for channel in channels if channel not in left_out]) or not channels
        )

        def write(described: Sequence[tuple[int, Any, bytes]]) -> Operation[list[None]]:
            [(id, digest, description)] = described
            yield from self._classes.hold()
            current = self._classes.current(description, taught)
            yield from rows("SELECT profidb._fill_watch(%s, %s, %s::jsonb)", [id, digest, current])
            return [None]

        for (id, name, digest), outcome in self._extractor.map(jobs):
            if isinstance(outcome, ProfidbError):
                refusal: Refusal | None = Refusal(str(outcome))
            else:
                [(_, refusal)] = write_batch(self._run, [(id, digest, outcome)], write)
            if refusal:
                reason = storable(refusal.reason)
                self._run(rows("SELECT profidb._give_up_watch(%s, %s, %s)", [id, digest, reason]))
                self._failed(f"watch {name}", reason)

    def _described(self, pending: Iterable[Row]) -> Iterator[_Described]:
        taught = self._classes.taught
        jobs = (
            ((id, key, channels), _job(taught.lessons, content, words, channels, supplied))
            for id, key, content, words, channels, supplied in pending
        )
        for (id, key, channels), outcome in self._extractor.map(jobs):
            if isinstance(outcome, ProfidbError):
                self._give_up(id, key, channels, str(outcome))
            else:
                yield _Described(id, key, channels, outcome, taught)

    def _write(self, batch: Sequence[_Described], wait: bool) -> Operation[list[bool]]:
        """Whether each image now has the channels that it was described for, or is gone."""
        ids = [image.id for image in batch]
        yield from self._classes.hold()
        if wait:
            yield from rows(
                "SELECT FROM profidb.images WHERE id = ANY (%s::bigint[]) FOR NO KEY UPDATE", [ids]
            )
        descriptions = [self._classes.current(image.description, image.taught) for image in batch]
        yield from value("SELECT profidb._fill(%b::bigint[], %b::text[]::json[])", [ids, descriptions])
        left = yield from rows(
            "SELECT image_id, channel FROM profidb.pending WHERE image_id = ANY (%s::bigint[])", [ids]
        )
        return [not any((image.id, channel) in left for channel in image.channels) for image in batch]

    def _give_up(self, id: int, key: str, channels: list[str], reason: str) -> None:
        reason = storable(reason)
        self._run(rows("SELECT profidb._give_up(%s, %s::text[], %s)", [id, channels, reason]))
        self._failed(key, reason)


def _job(
    lessons: Lessons,
    content: bytes | None,
    words: str | None,
    channels: list[str],
    supplied: Description | None,
    crop: Box | None = None,
) -> Job:
    """`supplied` is the stored description if its objects are the user's own, which pixels cannot give."""
    objects = supplied_objects(supplied) if supplied else None
    size = (supplied["width"], supplied["height"]) if supplied and supplied["width"] else None
    return Job(content or b"", lessons, crop, objects, size, channels=tuple(channels), words=words)
