"""Add many files: list them, leave out what is stored already, extract the rest and COPY it in batches."""

import hashlib
import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

from profidb.database.steps import Operation, Row, Run, copy, rows, value
from profidb.description import EXTRACTOR_VERSION
from profidb.errors import ImageError, ProfidbError
from profidb.files import Entry, Failed, Item, Skipped, walk
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job
from profidb.ingest.extractor import Extractor, Outcome
from profidb.ingest.opening import open_extractor
from profidb.loading.file_list import Roster
from profidb.loading.progress import phase, progress_bar
from profidb.loading.reports import AddReport, Problem
from profidb.loading.writing import (
    BATCH_BYTES,
    BATCH_IMAGES,
    BATCH_SECONDS,
    Classes,
    Refusal,
    Taught,
    finish_load,
    write_batch,
)
from profidb.models import Path

# Storing an image takes about a quarter of the time of extracting it.
PROCESSES_PER_WRITER = 4
MOST_WRITERS = 6  # connections

_COPY = "COPY pg_temp.profidb_batch (key, metadata, content, description) FROM STDIN (FORMAT binary)"
# The JSON is serialised already. In binary, json is plain text, and jsonb is that after a version byte.
_COPY_TYPES = ("text", "text", "bytea", "text")
_JSONB_VERSION = "\x01"

_FAILURES = {
    "conflict": "the key {key!r} already holds another image; use replace to overwrite it",
    "missing": "the image {key!r} was removed during the load; add it again",
}


def add_many(
    run: Run,
    paths: Iterable[Path],
    *,
    manifest: Path | None = None,
    coco: Path | None = None,
    replace: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> AddReport:
    """Add files, folders and archives. A file's fault goes into the report; any other error is raised."""
    run(rows("SELECT profidb._check_version(%s)", [EXTRACTOR_VERSION]))
    entries = walk(paths, manifest, coco)
    with (
        open_extractor(workers, scheduler) as extractor,
        closing(Roster(entries)) as roster,
        progress_bar("Adding", len(roster), "files", progress) as bar,
    ):
        load = _Load(run, roster, replace)
        if not run.owned:  # on the caller's connection, the locks on indexes would outlast the call
            return load.run(extractor, 1, bar.update)
        run(rows("SELECT profidb._defer_indexes(%s)", [len(roster)]))
        try:
            writers = min(math.ceil(extractor.workers / PROCESSES_PER_WRITER), MOST_WRITERS)
            return load.run(extractor, writers, bar.update)
        finally:  # an interrupted load, too, leaves what it stored with its indexes
            extractor.close()
            with phase(bar, "indexing"):
                run(finish_load())


@dataclass
class _File:
    """A file on its way. Without content, the image is stored already and only its metadata may be new."""

    item: Item
    taught: Taught
    content: bytes | None = None
    description: bytes | None = None


_Arrival = tuple[_File | Skipped | Failed, Outcome | None]


class _Load:
    def __init__(self, run: Run, roster: Roster, replace: bool) -> None:
        self._run = run
        self._roster = roster
        self._replace = replace
        self._classes = Classes(run)

    def run(self, extractor: Extractor, writers: int, advance: Callable[[int], object]) -> AddReport:
        """Load everything, calling `advance` with the number of files that each batch settles."""
        arrivals = extractor.map(self._plans())
        writing: deque[Future[AddReport]] = deque()
        report = AddReport()
        with ThreadPoolExecutor(writers, "profidb-writer") as threads:
            for batch in batches(arrivals, BATCH_IMAGES, BATCH_BYTES, _weight, BATCH_SECONDS):
                if len(writing) == writers:
                    report.include(writing.popleft().result())
                writing.append(threads.submit(self._settle, batch, advance))
            for future in writing:
                report.include(future.result())
        return report

    def _plans(self) -> Iterator[tuple[_File | Skipped | Failed, Job | None]]:
        for entries in batches(self._roster, BATCH_IMAGES):
            stored = self._stored_digests(entries)
            for entry in entries:
                yield self._plan(entry, stored.get(entry.key)) if isinstance(entry, Item) else (entry, None)

    def _stored_digests(self, entries: list[Entry]) -> dict[str, bytes]:
        keys = [entry.key for entry in entries if isinstance(entry, Item)]
        return dict(self._run(rows("SELECT key, digest FROM profidb.images WHERE key = ANY(%s)", [keys])))

    def _plan(self, item: Item, stored_digest: bytes | None) -> tuple[_File | Failed, Job | None]:
        try:
            content = item.read()
        except ImageError as error:
            return Failed(item.path, str(error)), None
        digest = hashlib.sha256(content).digest()
        taught = self._classes.taught
        if rival := self._roster.rival(item, digest):
            return Failed(item.path, f"its key {item.key!r} is also that of {rival}, another image"), None
        if digest == stored_digest and item.objects is None:
            return _File(item, taught), None
        if stored_digest not in (None, digest) and not self._replace:
            return Failed(item.path, _FAILURES["conflict"].format(key=item.key)), None
        job = Job(content, taught.lessons, objects=item.objects, size=item.size)
        return _File(item, taught, content), job

    def _settle(self, batch: list[_Arrival], advance: Callable[[int], object]) -> AddReport:
        report, files = AddReport(), []
        for file, outcome in batch:
            if isinstance(file, Skipped):
                report.skipped.append(Problem(file.path, file.reason))
            elif isinstance(file, Failed):
                report.failed.append(Problem(file.path, file.reason))
            elif isinstance(outcome, ProfidbError):
                report.failed.append(Problem(file.item.path, str(outcome)))
            elif outcome is None and file.item.metadata is None:
                report.unchanged += 1
            else:
                file.description = outcome
                files.append(file)
        for file, result in write_batch(self._run, files, self._write):
            _count(report, file.item, result)
        advance(len(batch))
        return report

    def _write(self, files: Sequence[_File]) -> Operation[list[str]]:
        yield from self._classes.hold()
        yield from value("SELECT profidb._open_batch()")
        yield from copy(_COPY, _COPY_TYPES, [self._row(file) for file in files])
        outcomes = yield from rows(
            "SELECT outcome FROM profidb._store_batch(%s) ORDER BY number", [self._replace]
        )
        return [outcome for (outcome,) in outcomes]

    def _row(self, file: _File) -> Row:
        metadata = file.item.metadata
        return (
            file.item.key,
            # Not orjson, which would turn NaN into null where the database refuses it.
            None if metadata is None else _JSONB_VERSION + json.dumps(metadata),
            file.content,
            None if file.description is None else self._classes.current(file.description, file.taught),
        )


def _count(report: AddReport, item: Item, result: str | Refusal) -> None:
    match result:
        case "added":
            report.added += 1
        case "updated":
            report.updated += 1
        case "unchanged":
            report.unchanged += 1
        case Refusal(reason):
            report.failed.append(Problem(item.path, reason))
        case _:
            report.failed.append(Problem(item.path, _FAILURES[result].format(key=item.key)))


def _weight(arrival: _Arrival) -> int:
    return len(arrival[0].content or b"") if isinstance(arrival[0], _File) else 0
