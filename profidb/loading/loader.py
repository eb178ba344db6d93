"""Add many files: list them, leave out what is stored already, extract the rest and COPY it in batches."""

import hashlib
import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from profidb.database.steps import Operation, Row, Run, copy, rows, value
from profidb.description import EXTRACTOR_VERSION
from profidb.errors import ImageError, ProfidbError
from profidb.files import Entry, Failed, Item, Skipped, walk
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job
from profidb.ingest.extractor import Extractor, Outcome
from profidb.ingest.opening import open_extractor
from profidb.loading.availability import Availability
from profidb.loading.cells import code_reader
from profidb.loading.file_list import FileList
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

BATCH_ROWS = 2048  # of word marks or of metadata alone, which are far lighter than pictures

# Storing an image takes about a quarter of the time of extracting it.
PROCESSES_PER_WRITER = 4
MOST_WRITERS = 6  # connections

_COPY = "COPY pg_temp.profidb_batch (key, metadata, content, description) FROM STDIN (FORMAT binary)"
# The JSON is serialised already. In binary, json is plain text, and jsonb is that after a version byte.
_COPY_TYPES = ("text", "text", "bytea", "text")
_JSONB_VERSION = "\x01"
_NO_PICTURE = hashlib.sha256().digest()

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
    encoding: str | None = None,
    **options: Any,
) -> AddReport:
    """Add files, folders and archives, with the `options` of `load`."""
    return load(run, walk(paths, manifest, coco, encoding, code_reader(run)), **options)


def load(
    run: Run,
    entries: Iterable[Entry],
    *,
    replace: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    store_with: str = "profidb._store_batch",
) -> AddReport:
    """Store pictures and word marks. A file's fault goes into the report; any other error is raised.

    `store_with` is the SQL function that stores each batch, for a caller that has more to do with it.
    """
    run(rows("SELECT profidb._check_version(%s)", [EXTRACTOR_VERSION]))
    with (
        open_extractor(workers, scheduler) as extractor,
        closing(FileList(entries)) as files,
        progress_bar("Adding", len(files), "files", progress) as bar,
    ):
        work = _Load(run, files, replace, store_with)
        with indexes_deferred(run, len(files), bar), closing(extractor):
            return work.run(extractor, MOST_WRITERS if run.owned else 1, bar.update)


@contextmanager
def indexes_deferred(run: Run, pictures: int, bar: Any) -> Iterator[None]:
    """Drop the vector indexes if this is a first big load, and build them at its end or interruption."""
    if not run.owned:  # on the caller's connection, the locks on indexes would outlast the call
        yield
        return
    run(rows("SELECT profidb._defer_indexes(%s)", [pictures]))
    try:
        yield
    finally:
        with phase(bar, "indexing"):
            run(finish_load())


@dataclass
class _File:
    """A file on its way. Without content, the image is stored already and only its metadata may be new."""

    item: Item
    taught: Taught
    content: bytes | None = None  # empty for a word mark, and for objects without pixels
    description: bytes | None = None


class _Stored(NamedTuple):
    """What a key holds before the load."""

    digest: bytes | None = None
    words: str | None = None


_Arrival = tuple[_File | Skipped | Failed, Outcome | None]


class _Load:
    def __init__(self, run: Run, files: FileList, replace: bool, store_with: str) -> None:
        self._run = run
        self._files = files
        self._replace = replace
        self._store = f"SELECT outcome FROM {store_with}(%s) ORDER BY number"
        self._classes = Classes(run)

    @cached_property
    def _channels(self) -> tuple[str, ...]:
        """Asked at the first picture, so that a load of word marks fetches no model."""
        return Availability(self._run).usable()

    def run(self, extractor: Extractor, most_writers: int, advance: Callable[[int], object]) -> AddReport:
        """Load everything, calling `advance` with the number of files that each batch settles."""
        arrivals = extractor.map(self._plans())
        writing: deque[tuple[set[str], Future[AddReport]]] = deque()
        report = AddReport()
        with ThreadPoolExecutor(most_writers, "profidb-writer") as threads:
            for batch in batches(arrivals, BATCH_ROWS, BATCH_BYTES, _weight, BATCH_SECONDS):
                files = [file for file, _ in batch if isinstance(file, _File)]
                keys = {file.item.key for file in files}
                # With nothing to extract, every core is free to write.
                share = PROCESSES_PER_WRITER if any(file.content for file in files) else 1
                writers = min(math.ceil(extractor.workers / share), most_writers)
                # Entries for one key are written in their order.
                while len(writing) >= writers or any(keys & earlier for earlier, _ in writing):
                    report.include(writing.popleft()[1].result())
                writing.append((keys, threads.submit(self._settle, batch, advance)))
            for _, future in writing:
                report.include(future.result())
        return report

    def _plans(self) -> Iterator[tuple[_File | Skipped | Failed, Job | None]]:
        for entries in batches(self._files, BATCH_IMAGES):
            stored = self._stored([entry.key for entry in entries if isinstance(entry, Item)])
            for entry in entries:
                if isinstance(entry, Item):
                    yield self._plan(entry, stored.get(entry.key, _Stored()))
                else:
                    yield entry, None

    def _stored(self, keys: list[str]) -> dict[str, _Stored]:
        found = self._run(
            rows("SELECT key, digest, metadata ->> 'words' FROM profidb.images WHERE key = ANY(%b)", [keys])
        )
        return {key: _Stored(*rest) for key, *rest in found}

    def _plan(self, item: Item, stored: _Stored) -> tuple[_File | Failed, Job | None]:
        try:
            content = item.read()
        except ImageError as error:
            return Failed(item.path, str(error)), None
        taught = self._classes.taught
        # A file of no bytes is a picture that went wrong, and must not pass for a word mark.
        if not content and item.objects is None and item.location is None:
            return (_File(item, taught) if stored.digest else _File(item, taught, b"", b"{}")), None
        digest = hashlib.sha256(content).digest()
        if other := self._files.clash(item, digest):
            return Failed(item.path, f"its key {item.key!r} is also that of {other}, another image"), None
        if content and digest == stored.digest and item.objects is None:
            return _File(item, taught), None
        if stored.digest not in (None, _NO_PICTURE, digest) and not self._replace:
            return Failed(item.path, _FAILURES["conflict"].format(key=item.key)), None
        job = Job(
            content,
            taught.lessons,
            objects=item.objects,
            size=item.size,
            channels=self._channels if content else ("drawing",),
            words=self._words(item, stored),
        )
        return _File(item, taught, content), job

    def _words(self, item: Item, stored: _Stored) -> str | None:
        """The stated words that the mark will have, which save reading them from its picture."""
        kept = None if self._replace and item.metadata is not None else stored.words
        words = (item.metadata or {}).get("words", kept)
        return words if words is None or isinstance(words, str) else json.dumps(words, ensure_ascii=False)

    def _settle(self, batch: list[_Arrival], advance: Callable[[int], object]) -> AddReport:
        report, files = AddReport(), []
        for file, outcome in batch:
            if isinstance(file, Skipped):
                report.skipped.append(Problem(file.path, file.reason))
            elif isinstance(file, Failed):
                report.failed.append(Problem(file.path, file.reason))
            elif isinstance(outcome, ProfidbError):
                report.failed.append(Problem(file.item.path, str(outcome)))
            elif file.content is None and file.item.metadata is None:
                report.unchanged += 1
            else:
                file.description = outcome or file.description
                files.append(file)
        for file, result in write_batch(self._run, files, self._write):
            _count(report, file.item, result)
        advance(len(batch))
        return report

    def _write(self, files: Sequence[_File]) -> Operation[list[str]]:
        yield from self._classes.hold()
        yield from value("SELECT profidb._open_batch()")
        yield from copy(_COPY, _COPY_TYPES, [self._row(file) for file in files])
        return [outcome for (outcome,) in (yield from rows(self._store, [self._replace]))]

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
    """Its share of BATCH_BYTES. However small they are, BATCH_IMAGES described images fill a batch."""
    file, outcome = arrival
    if not isinstance(file, _File) or outcome is None:
        return 0
    return max(len(file.content or b""), math.ceil(BATCH_BYTES / BATCH_IMAGES))
