"""Joining pictures to stored records. A picture whose record has not come waits in the database."""

import hashlib
import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from profidb.database.steps import Operation, Run, rows, value
from profidb.decoding.formats import HEAD_BYTES, identify, why_unreadable
from profidb.errors import ImageError
from profidb.files import Item
from profidb.ingest.batches import batches
from profidb.loading.loader import load
from profidb.loading.reports import AddReport, Problem
from profidb.loading.writing import BATCH_BYTES, BATCH_IMAGES, Refusal, write_batch
from profidb.records.claims import Claim, claims, lookup_name, telling_part
from profidb.records.report import ImportReport

# Waiting pictures reach the loader through a temporary folder, this many at a time.
ROUND_PICTURES = 20_000
ROUND_BYTES = 1 << 30

# Lists that grow with the import are kept on disk.
_SCRATCH = """
    CREATE TABLE files (file);
    CREATE TABLE records (key PRIMARY KEY, changed, newest) WITHOUT ROWID;
    CREATE TABLE claims (key, sure, shared, pair);
    CREATE TABLE chosen (key, path, waiting, picture);
    CREATE TABLE failed (path);
    CREATE TABLE settled (id PRIMARY KEY);
"""
_RANKED = """
    SELECT pair, row_number() OVER (PARTITION BY key ORDER BY sure DESC, shared DESC, rowid DESC)
    FROM claims ORDER BY rowid
"""
_COUNTED = """
    SELECT changed, count(*) FROM chosen LEFT JOIN records USING (key)
    WHERE path NOT IN (SELECT path FROM failed) GROUP BY changed
"""
_WAITING = """
    SELECT id, name, path, digest, length(content) FROM profidb.waiting_pictures
    WHERE id > %s ORDER BY id LIMIT 1000
"""
_KEEP = """
    INSERT INTO profidb.waiting_pictures (name, path, digest, content)
    SELECT name, path, sha256(content), content
    FROM unnest(%s::text[], %s::text[], %s::text[], %b::bytea[]) AS p (name, part, path, content)
    WHERE NOT EXISTS (  -- the same file, from another folder
        SELECT FROM profidb.waiting_pictures w
        WHERE w.name >= p.part AND w.name < left(p.part, -1) || '0' AND w.digest = sha256(p.content) OFFSET 0)
    ON CONFLICT DO NOTHING
"""


@dataclass(frozen=True, slots=True)
class _Picture:
    """A file of this import, or a row of profidb.waiting_pictures."""

    path: str
    name: str
    file: Item | None = None
    id: int = 0
    digest: bytes = b""
    size: int = 0


class _Unsent(NamedTuple):
    name: str
    part: str
    path: str
    content: bytes


class Pictures:
    def __init__(self, run: Run, report: ImportReport) -> None:
        self.count = 0  # of files
        self._run = run
        self._report = report
        self._unsent: list[_Unsent] = []
        self._scratch = sqlite3.connect("")  # a private temporary file, gone even after a kill
        self._scratch.executescript(_SCRATCH)

    def close(self) -> None:
        self._scratch.close()

    def found(self, file: Item) -> None:
        self.count += 1
        self._scratch.execute("INSERT INTO files VALUES (?)", [pickle.dumps(file)])

    def note_record(self, key: str, changed: bool, newest: bool) -> None:
        """Remember what this import did with a record, so that its picture does not count it again."""
        self._scratch.execute(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET changed = changed OR excluded.changed, newest = newest OR excluded.newest",
            [key, changed, newest],
        )

    def join(self, *, back_file: bool, workers: int | None, progress: bool) -> None:
        """Give each stored record the best picture that there is for it."""
        self._send()
        self._gather_claims()
        store_with = "profidb._store_back_file_pictures" if back_file else "profidb._store_pictures"
        store = partial(
            load, self._run, replace=True, workers=workers, progress=progress, store_with=store_with
        )
        self._choose()
        files = (replace(picture.file, key=key) for key, picture in self._chosen(False) if picture.file)
        if first := next(files, None):
            self._include(store(chain([first], files)))
        for batch in batches(self._chosen(True), ROUND_PICTURES, ROUND_BYTES, lambda pair: pair[1].size):
            with tempfile.TemporaryDirectory(prefix="profidb-pictures-") as folder:
                self._include(store(self._fetched(batch, Path(folder))))
        self._count_records()
        for ids in batches((id for (id,) in self._scratch.execute("SELECT id FROM settled")), 1000):
            self._run(rows("DELETE FROM profidb.waiting_pictures WHERE id = ANY (%s::bigint[])", [ids]))
        self._report.waiting = self._run(value("SELECT count(*) FROM profidb.waiting_pictures"))
        self._report.no_picture = self._run(value("SELECT profidb._count_without_picture()"))

    def _all(self) -> Iterator[_Picture]:
        """The waiting pictures and then the files, so that a later one is the newer."""
        last = 0
        while found := self._run(rows(_WAITING, [last])):
            yield from (
                _Picture(path, name, None, id, digest, size) for id, name, path, digest, size in found
            )
            last = found[-1][0]
        for (pickled,) in self._scratch.execute("SELECT file FROM files ORDER BY rowid"):
            file = pickle.loads(pickled)
            yield _Picture(file.path, lookup_name(file.path), file)

    def _gather_claims(self) -> None:
        for batch in batches(self._all(), BATCH_IMAGES):
            for picture, found in zip(batch, self._run(claims([each.name for each in batch])), strict=True):
                if not found:
                    self._leave_waiting(picture)
                self._scratch.executemany(
                    "INSERT INTO claims VALUES (?, ?, ?, ?)",
                    [
                        (claim.key, claim.sure, claim.shared, pickle.dumps((picture, claim)))
                        for claim in found
                    ],
                )

    def _choose(self) -> None:
        for pickled, rank in self._scratch.execute(_RANKED):
            picture, claim = pickle.loads(pickled)
            if claim.is_word_mark and (claim.sure or not claim.shared):
                self._skip(picture, f"{claim.key} is a word mark, which needs no picture")
            elif rank == 1 and not claim.is_word_mark:
                self._offer(picture, claim)
            elif claim.sure or not claim.shared:
                self._skip(picture, f"another picture of {claim.key} is used")
            else:
                self._leave_waiting(picture)
        self._send()

    def _offer(self, picture: _Picture, claim: Claim) -> None:
        """Choose the best picture of a mark for loading, unless the one that it holds should stay."""
        if claim.held is not None:
            if picture.file and (content := self._read(picture.file)) is None:
                return
            digest = hashlib.sha256(content or b"").digest() if picture.file else picture.digest
            noted = self._scratch.execute("SELECT newest FROM records WHERE key = ?", [claim.key]).fetchone()
            if digest == claim.held or digest in claim.imported or (claim.sure and noted == (False,)):
                self._report.unchanged += noted is None
                self._settle(picture)
                return
            if not claim.sure:
                self._leave_waiting(picture)
                return
            if claim.held not in claim.imported:
                self._skip(picture, f"{claim.key} keeps the picture that was added to it by other means")
                return
        self._scratch.execute(
            "INSERT INTO chosen VALUES (?, ?, ?, ?)",
            [claim.key, picture.path, picture.file is None, pickle.dumps(picture)],
        )
        self._settle(picture)

    def _chosen(self, waiting: bool) -> Iterator[tuple[str, _Picture]]:
        found = self._scratch.execute("SELECT key, picture FROM chosen WHERE waiting = ?", [waiting])
        return ((key, pickle.loads(picture)) for key, picture in found)

    def _fetched(self, batch: Iterable[tuple[str, _Picture]], folder: Path) -> Iterator[Item]:
        for key, picture in batch:
            content = self._run(
                value("SELECT content FROM profidb.waiting_pictures WHERE id = %s", [picture.id])
            )
            if content is not None:  # or else another import has taken it
                (folder / str(picture.id)).write_bytes(content)
                yield Item(key, picture.path, str(folder / str(picture.id)))

    def _include(self, loaded: AddReport) -> None:
        self._report.failed += loaded.failed
        self._report.pictures += loaded.added + loaded.updated
        self._scratch.executemany("INSERT INTO failed VALUES (?)", ([each.path] for each in loaded.failed))

    def _count_records(self) -> None:
        """A new picture updates its record, unless this import has counted the record as changed."""
        counted = dict(self._scratch.execute(_COUNTED))
        self._report.updated += counted.get(None, 0) + counted.get(False, 0)
        self._report.unchanged -= counted.get(False, 0)

    def _skip(self, picture: _Picture, reason: str) -> None:
        self._report.skipped.append(Problem(picture.path, reason))
        self._settle(picture)

    def _settle(self, picture: _Picture) -> None:
        if picture.file is None:
            self._scratch.execute("INSERT OR IGNORE INTO settled VALUES (?)", [picture.id])

    def _read(self, file: Item) -> bytes | None:
        try:
            return file.read()
        except ImageError as error:
            self._report.failed.append(Problem(file.path, str(error)))
            return None

    def _leave_waiting(self, picture: _Picture) -> None:
        if picture.file and (content := self._read(picture.file)) is not None:
            self.keep(picture.path, picture.name, content)

    def keep(self, path: str, name: str, content: bytes) -> None:
        """Store a picture until it is joined. One that came inside its record goes this way too."""
        known = identify(content[:HEAD_BYTES])
        if known is None or known.media_type is None:
            self._report.failed.append(Problem(path, why_unreadable(content)))
        elif known.name == "PDF":  # offices send their documentation along
            self._report.skipped.append(Problem(path, "a document that no record names"))
        else:
            self._unsent.append(_Unsent(name, telling_part(name), path, content))
            if (
                len(self._unsent) >= BATCH_IMAGES
                or sum(len(each.content) for each in self._unsent) >= BATCH_BYTES
            ):
                self._send()

    def _send(self) -> None:
        def write(batch: Sequence[_Unsent]) -> Operation[list[None]]:
            yield from rows(_KEEP, [list(column) for column in zip(*batch, strict=True)])
            return [None] * len(batch)

        for picture, result in write_batch(self._run, self._unsent, write):
            if isinstance(result, Refusal):
                self._report.failed.append(Problem(picture.path, result.reason))
        self._unsent = []
