"""An import: list the files, store their records in batches, and then join the pictures to them."""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import orjson

from profidb.database.steps import Operation, Run, rows
from profidb.files import Failed, Item, Skipped, archives
from profidb.files.tree import find
from profidb.ingest.batches import batches
from profidb.ingest.pool import usable_cores
from profidb.loading.cells import code_reader
from profidb.loading.file_list import FileList
from profidb.loading.loader import MOST_WRITERS, indexes_deferred
from profidb.loading.progress import progress_bar
from profidb.loading.reports import Problem
from profidb.loading.writing import BATCH_SECONDS, Refusal, write_batch
from profidb.models import Path
from profidb.records import stream
from profidb.records.claims import lookup_name
from profidb.records.pictures import Pictures
from profidb.records.report import ImportReport
from profidb.records.wipo import UNKNOWN_OFFICE

BATCH_RECORDS = 2000
BATCH_BYTES = 8 << 20


class _Row(NamedTuple):
    key: str
    place: str
    is_word_mark: bool
    json: bytes  # an element of the argument of profidb._store_records


_Written = list[tuple[_Row, tuple[str, bool] | Refusal]]


def import_records(
    run: Run, paths: Iterable[Path], *, back_file: bool, workers: int | None, progress: bool
) -> ImportReport:
    """A bad file or record goes into the report; any other error is raised."""
    report = ImportReport()
    with (
        closing(Pictures(run, report)) as pictures,
        closing(FileList(_sort_files(paths, pictures, report))) as files,
        progress_bar("Records", sum(map(_size, _items(files))), "B", progress) as bar,
    ):
        bar.unit_scale = True
        with indexes_deferred(run, pictures.count, bar):
            _Records(run, report, pictures, back_file).store(_items(files), bar.update)
            bar.close()
            pictures.join(back_file=back_file, workers=workers, progress=progress)
    return report


def _sort_files(paths: Iterable[Path], pictures: Pictures, report: ImportReport) -> Iterator[Item]:
    """Hand the pictures to `pictures`, and yield the files that may hold records."""
    for entry in find(paths):
        match entry:
            case Item():
                pictures.found(entry)
            case Skipped(file=Item() as file):
                yield file
            case Skipped():
                report.skipped.append(Problem(entry.path, entry.reason))
            case Failed():
                report.failed.append(Problem(entry.path, entry.reason))


def _items(files: FileList) -> Iterator[Item]:
    return (file for file in files if isinstance(file, Item))


def _size(file: Item) -> int:
    assert file.location is not None
    if file.members:
        return archives.open_archive(file.location, file.members[:-1]).infolist()[file.members[-1]].file_size
    return os.path.getsize(file.location)


class _Records:
    def __init__(self, run: Run, report: ImportReport, pictures: Pictures, back_file: bool) -> None:
        self._run = run
        self._report = report
        self._pictures = pictures
        self._back_file = back_file
        self._read_codes = code_reader(run)

    def store(self, files: Iterable[Item], advance: Callable[[int], object]) -> None:
        """Parse here while other threads write, since the database has most of the work."""
        writers = min(usable_cores() + 1, MOST_WRITERS) if self._run.owned else 1
        writing: deque[tuple[set[str], Future[_Written]]] = deque()
        all_rows = self._rows(files, advance)
        with ThreadPoolExecutor(writers, "profidb-writer") as threads:
            for batch in batches(
                all_rows, BATCH_RECORDS, BATCH_BYTES, lambda row: len(row.json), BATCH_SECONDS
            ):
                keys = {row.key for row in batch}
                # The records of one mark are written in their order.
                while len(writing) >= writers or any(keys & earlier for earlier, _ in writing):
                    self._count(writing.popleft()[1].result())
                writing.append((keys, threads.submit(self._settle, batch)))
            for _, future in writing:
                self._count(future.result())

    def _rows(self, files: Iterable[Item], advance: Callable[[int], object]) -> Iterator[_Row]:
        for file in files:
            for found in stream.read_file(file, advance):
                if isinstance(found, stream.Found):
                    yield self._row(found)
                else:
                    problems = self._report.failed if isinstance(found, Failed) else self._report.skipped
                    problems.append(Problem(found.path, found.reason))

    def _row(self, found: stream.Found) -> _Row:
        record, place = found.record, found.place

        def warn(reason: str) -> None:
            self._report.warnings.append(Problem(place, f"{record.key}: {reason}"))

        if record.office == UNKNOWN_OFFICE:
            warn("the record does not name its office")
        picture = f"{record.office}{record.number}.image" if record.embedded else record.picture
        name = lookup_name(found.file.path, picture) if picture else None
        if record.embedded and name:
            self._pictures.keep(place, name, record.embedded)
        fields, as_of = record.metadata(self._read_codes, warn), record.as_of()
        # The digest is of the fields read, not of the XML, so a better reader applies a record again.
        digest = hashlib.blake2b(orjson.dumps([fields, as_of, picture]), digest_size=8).digest()
        row = {
            "key": record.key,
            "fields": fields,
            "as_of": as_of,
            "digest": int.from_bytes(digest, signed=True),
            "picture": name,
        }
        return _Row(record.key, place, record.kind == "word", orjson.dumps(row))

    def _settle(self, batch: list[_Row]) -> _Written:
        """A statement takes each key once, so a mark's second record goes into a second statement."""
        rounds: dict[int, list[_Row]] = {}
        seen: Counter[str] = Counter()
        for row in batch:
            rounds.setdefault(seen[row.key], []).append(row)
            seen[row.key] += 1
        return [result for part in rounds.values() for result in write_batch(self._run, part, self._write)]

    def _write(self, batch: Sequence[_Row]) -> Operation[list[tuple[str, bool]]]:
        records = b"[%s]" % b",".join(row.json for row in batch)
        return (
            yield from rows(
                "SELECT * FROM profidb._store_records(%s::jsonb, %s)", [records.decode(), self._back_file]
            )
        )

    def _count(self, written: _Written) -> None:
        for row, result in written:
            if isinstance(result, Refusal):
                self._report.failed.append(Problem(row.place, f"{row.key}: {result.reason}"))
                continue
            outcome, newest = result
            match outcome:
                case "added":
                    self._report.added += 1
                case "updated":
                    self._report.updated += 1
                case "unchanged":
                    self._report.unchanged += 1
                case _:
                    reason = f"the key {row.key} holds a mark that this role may not see"
                    self._report.failed.append(Problem(row.place, reason))
                    continue
            if not row.is_word_mark:
                self._pictures.note_record(row.key, outcome != "unchanged", newest)
