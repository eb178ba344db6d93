"""Describe every image again, beside the descriptions in use, and then switch over in one transaction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import orjson

from profidb.database.link import Database, Row, Transaction
from profidb.description import EXTRACTOR_VERSION, Box, Lessons
from profidb.errors import ProfidbError, VersionMismatchError
from profidb.ingest.batches import batches
from profidb.ingest.extraction import Job, supplied_objects
from profidb.ingest.extractor import Extractor
from profidb.ingest.opening import open_extractor
from profidb.loading.progress import phase, progress_bar
from profidb.loading.reports import ReindexReport
from profidb.loading.writing import BATCH_IMAGES, BATCH_SECONDS, Classes, Taught, finish_load


def reindex(
    database: Database,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    force: bool = False,
) -> ReindexReport:
    """Bring the database to this client's extractor version. `force` does so from the same or a later one."""
    version = database.value("SELECT profidb.extractor_version()")
    if version > EXTRACTOR_VERSION and not force:
        raise VersionMismatchError(
            f"the database has extractor version {version} and this client only {EXTRACTOR_VERSION}: "
            "upgrade profidb, or force the reindex to go back"
        )
    with open_extractor(workers, scheduler) as extractor:
        work = _Reindex(database, extractor, ReindexReport(version))
        if version != EXTRACTOR_VERSION or force:
            work.run(progress)
        if not work.report.failed:
            work.describe_watches()  # any that were registered during the switch
    if work.report.switched and database.owned:
        database(finish_load(abandoned_only=True))  # the tables' statistics are those of the old rows
    return work.report


@dataclass(frozen=True)
class _Described:
    id: int
    description: bytes
    taught: Taught


class _Reindex:
    def __init__(self, database: Database, extractor: Extractor, report: ReindexReport) -> None:
        self.report = report
        self._database = database
        self._extractor = extractor
        self._classes = Classes(database)

    def run(self, progress: bool) -> None:
        total = self._database.value("SELECT count(*) FROM profidb._unstaged(%s)", [EXTRACTOR_VERSION])
        with progress_bar("Reindexing", total, "images", progress) as bar:
            while not (self.report.switched or self.report.failed):
                described = self._describe(self._pending(self._database))
                for batch in batches(described, BATCH_IMAGES, seconds=BATCH_SECONDS):
                    with self._database.transaction() as transaction:
                        self._stage(transaction, batch)
                    bar.update(len(batch))
                self.describe_watches()
                if not self.report.failed:
                    with phase(bar, "switching"):
                        self._try_to_switch()

    def describe_watches(self) -> None:
        stale = self._database.rows(
            """
            SELECT s.id, 'watch ' || w.name, s.content, s.description::text, s.crop
            FROM profidb._stale_watches(%s) s JOIN profidb.watches w USING (id)
            """,
            [EXTRACTOR_VERSION],
        )
        for watch in self._describe(stale):
            with self._database.transaction() as transaction:
                self._hold(transaction)
                transaction.rows(
                    "SELECT profidb._describe_watch(%s, %s::jsonb)", [watch.id, self._json(watch)]
                )

    def _try_to_switch(self) -> None:
        switch = ("SELECT profidb._reindex_switch(%s)", [EXTRACTOR_VERSION])
        with self._database.transaction() as transaction:
            if self._database.owned:
                transaction.rows("SET LOCAL statement_timeout = 0", ())
            self._hold(transaction)
            missing = transaction.value(*switch)
            # Writers are locked out from here on. Catch up now, or a steady trickle would always be ahead.
            if 0 < missing <= BATCH_IMAGES:
                self._stage(transaction, list(self._describe(self._pending(transaction))))
                missing = transaction.value(*switch)
        if not missing:
            self.report.switched, self.report.version = True, EXTRACTOR_VERSION

    @staticmethod
    def _pending(source: Database | Transaction) -> Iterator[Row]:
        last = 0
        while rows := source.rows(
            "SELECT id, key, content, description::text, NULL FROM profidb._reindex_pending(%s, %s, %s)",
            [EXTRACTOR_VERSION, last, BATCH_IMAGES],
        ):
            yield from rows
            last = rows[-1][0]

    def _describe(self, rows: Iterable[Row]) -> Iterator[_Described]:
        """Describe (id, name, content, old description, crop) rows. Failures go into the report."""
        taught = self._classes.taught
        jobs = (
            ((id, name), _job(content, old, crop, taught.lessons)) for id, name, content, old, crop in rows
        )
        for (id, name), outcome in self._extractor.map(jobs):
            if isinstance(outcome, ProfidbError):
                self.report.failed[name] = str(outcome)
            else:
                yield _Described(id, outcome, taught)

    def _stage(self, transaction: Transaction, batch: list[_Described]) -> None:
        self._hold(transaction)
        transaction.rows(
            "SELECT profidb._reindex_stage(%b::bigint[], %b::text[]::json[])",
            [[image.id for image in batch], [self._json(image) for image in batch]],
        )
        self.report.extracted += len(batch)

    def _hold(self, transaction: Transaction) -> None:
        if transaction.value("SELECT profidb._hold_lessons()") != self._classes.taught.stamp:
            [taught] = transaction.rows("SELECT profidb._lessons_stamp(), profidb.lessons()", ())
            self._classes.taught = Taught(*taught)

    def _json(self, described: _Described) -> str:
        return self._classes.current(described.description, described.taught)


def _job(content: bytes, old_description: str | None, crop: Box | None, lessons: Lessons) -> Job:
    old = orjson.loads(old_description) if old_description else None
    if not (old and old["supplied"]):
        return Job(content, lessons, crop)
    return Job(b"", lessons, objects=supplied_objects(old), size=(old["width"], old["height"]))
