"""Bring back what `export` wrote."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import batched
from typing import Any

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.client.teaching import restore_class
from profidb.client.watch_export import restore_watches
from profidb.database.failures import is_transient
from profidb.database.steps import Bulk, Operation, Run, json_text, rows, transaction, value
from profidb.errors import ProfidbError
from profidb.files.export import Exported, Record
from profidb.loading.reports import AddReport, Problem
from profidb.models import Path

RECORDS_A_BATCH = 5000


@dataclass
class RestoreReport:
    """How much of an export was brought back. What the database held already is not counted."""

    marks: AddReport = field(default_factory=AddReport)
    classes: int = 0
    queued: int = 0
    watches: int = 0
    matters: int = 0
    failed: list[Problem] = field(default_factory=list)  # the marks' failures too
    kept: list[str] = field(default_factory=list)  # watches that were left out, since their names are taken

    def to_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("classes", "queued", "watches", "matters", "kept")}
        return {"marks": self.marks.to_json(), **counts, "failed": [asdict(each) for each in self.failed]}


def _restore(run: Run, session: Session, folder: Path, **options: Any) -> RestoreReport:
    from profidb.loading.loader import load

    exported, report = Exported(folder), RestoreReport()

    def attempt(where: str, operation: Operation[int]) -> int:
        """One record's fault does not keep the others out."""
        try:
            return run(transaction(operation))
        except ProfidbError as error:
            if is_transient(error):
                raise
            report.failed.append(Problem(where, str(error)))
        except LookupError, TypeError, ValueError:
            report.failed.append(Problem(where, "it is not as `profidb export` writes it"))
        return 0

    def each(kind: str, restore: Callable[[Record], Operation[int]]) -> int:
        return sum(attempt(where, restore(record)) for where, record in exported.work(kind))

    # Classes first, so that the marks are labelled as they arrive.
    report.classes = each("classes", lambda record: _class(session, record))
    report.marks = load(run, exported.marks(), **options)
    report.failed += report.marks.failed
    for batch in batched(exported.work("records"), RECORDS_A_BATCH, strict=False):
        attempt(f"the batch from {batch[0][0]}", _office_records([record for _, record in batch]))
    each("waiting", _waiting_picture)
    last_job = run(value("SELECT coalesce(max(id), 0) FROM profidb.jobs"))
    report.queued = each("queue", lambda record: _queued(record, last_job))

    watches = [record for _, record in exported.work("watches")]
    taken = {name for (name,) in run(rows("SELECT name FROM profidb.watches"))}
    report.kept = sorted(taken & {str(watch["name"]) for watch in watches if "name" in watch})
    report.watches = attempt("watches.jsonl", restore_watches(session, watches)) if watches else 0
    report.matters = each("matters", _matter)
    return report


def _class(session: Session, record: Record) -> Operation[int]:
    return (yield from restore_class(session, record["name"], record["examples"]))


def _office_records(records: list[Record]) -> Operation[int]:
    """What `import` needs to join a later picture to its mark, and to tell an older record from a newer."""
    restored = yield from rows(
        """INSERT INTO profidb.records
           SELECT r.* FROM jsonb_populate_recordset(NULL::profidb.records, %s::jsonb) r
           WHERE r.key IS NULL OR EXISTS (SELECT FROM profidb.images i WHERE i.key = r.key)
           ON CONFLICT DO NOTHING RETURNING true""",
        [json_text(records)],
    )
    return len(restored)


def _waiting_picture(record: Record) -> Operation[int]:
    restored = yield from rows(
        """INSERT INTO profidb.waiting_pictures (name, path, came_at, digest, content)
           SELECT %s, %s, %s::timestamptz, sha256(content), content FROM decode(%s, 'base64') AS content
           ON CONFLICT DO NOTHING RETURNING true""",
        [record[name] for name in ("name", "path", "came_at", "content")],
    )
    return len(restored)


def _queued(record: Record, last_job: int) -> Operation[int]:
    """An entry that an earlier run left makes way, so that the order stays."""
    given = {name: record[name] for name in ("key", "content", "replace", "vetted")}
    given |= {"metadata": json_text(record["metadata"]), "last": last_job}
    earlier = yield from rows(
        """DELETE FROM profidb.jobs
           WHERE key = %(key)s AND id <= %(last)s AND content = decode(%(content)s, 'base64') RETURNING id""",
        given,
    )
    job = yield from value(
        """INSERT INTO profidb.jobs (key, content, metadata, replace, vetted)
           VALUES (coalesce(%(key)s, ''), decode(%(content)s, 'base64'), %(metadata)s::jsonb, %(replace)s,
               %(vetted)s::jsonb[])
           RETURNING id""",
        given,
    )
    if record["error"] is not None:
        yield from rows(
            "UPDATE profidb.jobs SET error = %s, failed_at = now() WHERE id = %s", [record["error"], job]
        )
    return not earlier


def _matter(record: Record) -> Operation[int]:
    return (yield from value("SELECT profidb._restore_matter(%s::jsonb)", [json_text(record)]))


def restore(
    session: Session,
    folder: Path,
    *,
    replace: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Operation[RestoreReport]:
    """Bring back all that `export` wrote to a folder. Running it again resumes.

    Marks are described again. A key that holds another picture fails, unless `replace`.
    Watches and matters that the database has already stay as they are.
    """
    work = partial(
        _restore, session=session, folder=folder, replace=replace, workers=workers, progress=progress
    )
    return (yield Bulk(work))


class Methods:
    restore = Method(restore)
