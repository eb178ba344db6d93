"""Add many files: list them, leave out what is stored already, extract the rest and COPY it in batches."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from profidb.description import EXTRACTOR_VERSION
from profidb.errors import ImageError, ProfidbError
from profidb.files import Entry, Failed, Item, Skipped, walk
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job
from profidb.ingest.link import Database, Row
from profidb.ingest.pool import Extractor, open_extractor
from profidb.ingest.progress import progress_bar
from profidb.ingest.reports import AddReport, Problem
from profidb.ingest.roster import Roster
from profidb.ingest.writing import (
    BATCH_BYTES,
    BATCH_IMAGES,
    BATCH_SECONDS,
    Classes,
    Refusal,
    Taught,
    without_timeout,
    write_apart,
)
from profidb.models import Path

_COPY = "COPY pg_temp.profidb_batch (key, metadata, content, description) FROM STDIN (FORMAT binary)"
_JSONB_FORMAT = b"\x01"  # binary jsonb is this byte and then the text

_FAILURES = {
    "conflict": "the key {key!r} already holds another image; use replace to overwrite it",
    "missing": "the image {key!r} was removed during the load; add it again",
}


def add_many(
    database: Database,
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
    database.rows("SELECT profidb._check_version(%s)", [EXTRACTOR_VERSION])
    entries = walk(paths, manifest, coco)
    with open_extractor(workers, scheduler) as extractor, closing(Roster(entries)) as roster:
        load = _Load(database, roster, replace)
        # Indexes are left alone on the caller's connection, where their locks would outlast the call.
        if database.owned:
            database.rows("SELECT profidb._defer_indexes(%s)", [len(roster)])
        with progress_bar("Adding", len(roster), "files", progress) as bar:
            for count in load.run(extractor):
                bar.update(count)
            if database.owned:
                bar.set_postfix_str("indexing")
                with database.transaction() as transaction:
                    without_timeout(transaction)
                    transaction.value("SELECT profidb._finish_load()")
                bar.set_postfix_str("", refresh=False)
    return load.report


@dataclass
class _File:
    """A file on its way. Without content, the image is stored already and only its metadata may be new."""

    item: Item
    taught: Taught
    content: bytes | None = None
    description: bytes | None = None


class _Load:
    def __init__(self, database: Database, roster: Roster, replace: bool) -> None:
        self.report = AddReport()
        self._database = database
        self._roster = roster
        self._replace = replace
        self._classes = Classes(database)

    def run(self, extractor: Extractor) -> Iterator[int]:
        """Load everything, yielding how many more files are settled after each batch."""
        # The extractor has been given its next jobs before a batch is cut, and works on during the write.
        arrivals = extractor.map(self._plans())
        for batch in batches(arrivals, BATCH_IMAGES, BATCH_BYTES, _weight, BATCH_SECONDS):
            files = []
            for file, outcome in batch:
                if isinstance(file, Skipped):
                    self.report.skipped.append(Problem(file.path, file.reason))
                elif isinstance(file, Failed):
                    self._fail(file.path, file.reason)
                elif isinstance(outcome, ProfidbError):
                    self._fail(file.item.path, str(outcome))
                elif outcome is None and file.item.metadata is None:
                    self.report.unchanged += 1
                else:
                    file.description = outcome
                    files.append(file)
            for file, result in write_apart(files, self._write):
                self._count(file.item, result)
            yield len(batch)

    def _plans(self) -> Iterator[tuple[_File | Skipped | Failed, Job | None]]:
        for entries in batches(self._roster, BATCH_IMAGES):
            stored = self._stored_digests(entries)
            for entry in entries:
                yield self._plan(entry, stored.get(entry.key)) if isinstance(entry, Item) else (entry, None)

    def _stored_digests(self, entries: list[Entry]) -> dict[str, bytes]:
        keys = [entry.key for entry in entries if isinstance(entry, Item)]
        return dict(self._database.rows("SELECT key, digest FROM profidb.images WHERE key = ANY(%s)", [keys]))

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

    def _write(self, files: Sequence[_File]) -> list[str]:
        with self._database.transaction() as transaction:
            self._classes.hold(transaction)
            transaction.value("SELECT profidb._open_batch()")
            # Each value is given in its binary form already, which is what bytea's dumper passes on.
            transaction.copy(_COPY, ["bytea"] * 4, [self._row(file) for file in files])
            outcomes = transaction.rows(
                "SELECT outcome FROM profidb._store_batch(%s) ORDER BY number", [self._replace]
            )
        return [outcome for (outcome,) in outcomes]

    def _row(self, file: _File) -> Row:
        metadata = file.item.metadata
        return (
            file.item.key.encode(),
            # Not orjson, which would turn NaN into null where the database refuses it.
            None if metadata is None else _JSONB_FORMAT + json.dumps(metadata).encode(),
            file.content,
            file.description and self._classes.current(file.description, file.taught),
        )

    def _count(self, item: Item, result: str | Refusal) -> None:
        match result:
            case "added":
                self.report.added += 1
            case "updated":
                self.report.updated += 1
            case "unchanged":
                self.report.unchanged += 1
            case Refusal(reason):
                self._fail(item.path, reason)
            case _:
                self._fail(item.path, _FAILURES[result].format(key=item.key))

    def _fail(self, path: str, reason: str) -> None:
        self.report.failed.append(Problem(path, reason))


def _weight(arrival: tuple[object, object]) -> int:
    return len(arrival[0].content or b"") if isinstance(arrival[0], _File) else 0
