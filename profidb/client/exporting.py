"""Write all of a user's work out as files."""

from collections.abc import Iterator
from functools import partial

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.client.watch_export import exported_watches
from profidb.database.steps import Bulk, Operation, Row, Run, rows, value
from profidb.errors import PermissionDeniedError
from profidb.files.export import Export, Record
from profidb.ingest.extraction import supplied_objects
from profidb.loading.progress import progress_bar
from profidb.models import Path

BATCH_IMAGES = 500
BATCH_BYTES = 32 << 20  # a batch ends with the original that passes this

_BATCH = """
    SELECT key, metadata, content, CASE WHEN supplied THEN profidb._drawing_description(id) END
    FROM (
        SELECT *, sum(bytes) OVER (ORDER BY key) - bytes AS earlier
        FROM (
            SELECT i.id, i.key, i.metadata, o.content, coalesce(length(o.content), 0) AS bytes, d.supplied
            FROM profidb.images i
            LEFT JOIN profidb.descriptions d ON d.image_id = i.id
            LEFT JOIN profidb.originals o ON o.image_id = i.id
            WHERE i.key > %s
            ORDER BY i.key
            LIMIT %s
        ) following
    ) sized
    WHERE earlier < %s
    ORDER BY key
"""
_NEXT_RECORDS = "SELECT key, to_jsonb(r) FROM profidb.records r WHERE key > %s ORDER BY key LIMIT 5000"
# Each gives only the one record after an id, since it may hold large pictures.
_NEXT_QUEUED = """
    SELECT id, jsonb_build_object(
        'key', key, 'metadata', metadata, 'replace', replace, 'error', error, 'vetted', vetted::text,
        'content', encode(content, 'base64'))
    FROM (SELECT * FROM profidb.jobs WHERE key IS NOT NULL AND id > %s ORDER BY id LIMIT 1) job
"""
_NEXT_WAITING = """
    SELECT id, jsonb_build_object(
        'name', name, 'path', path, 'came_at', came_at, 'content', encode(content, 'base64'))
    FROM (SELECT * FROM profidb.waiting_pictures WHERE id > %s ORDER BY id LIMIT 1) picture
"""
_NEXT_MATTER = """
    SELECT id, profidb._export_matter(id)
    FROM (SELECT id FROM profidb.matters WHERE id > %s ORDER BY id LIMIT 1) matter
"""


def _export(run: Run, session: Session, folder: Path, visible: bool, progress: bool) -> int:
    if not (visible or run(value("SELECT profidb._unlimited()"))):
        raise PermissionDeniedError(
            "row-level security may hide images from this role, so the copy could be partial; "
            "use a role that bypasses it, or export what this role sees with --visible (visible=True)"
        )
    total = run(value("SELECT count(*) FROM profidb.images")) if progress else None
    with Export(folder) as out:
        # These come before the marks. Otherwise an image that is stored meanwhile could be in neither,
        # and an office's record could pass for one that its mark already has.
        out.write_work("queue", _paged(run, _NEXT_QUEUED))
        out.write_work("waiting", _paged(run, _NEXT_WAITING))
        out.write_work("records", _paged(run, _NEXT_RECORDS, ""))
        bar = progress_bar("Exporting", total, "marks", progress, _images(run))
        for key, metadata, content, drawing in bar:
            if drawing is None:
                out.write(key, metadata, content)
            else:
                out.write(
                    key, metadata, content, supplied_objects(drawing), (drawing["width"], drawing["height"])
                )
        # The watches come after them, or a mark that arrives meanwhile would pass for one that they had seen.
        out.write_work("watches", run(exported_watches(session)))
        out.write_work("matters", _paged(run, _NEXT_MATTER))
        lessons = run(value("SELECT profidb.lessons()"))
        out.write_work("classes", ({"name": name, "examples": lessons[name]} for name in sorted(lessons)))
    return out.count


def _images(run: Run) -> Iterator[Row]:
    last = ""
    while batch := run(rows(_BATCH, [last, BATCH_IMAGES, BATCH_BYTES])):
        yield from batch
        last = batch[-1][0]


def _paged(run: Run, query: str, last: int | str = 0) -> Iterator[Record]:
    while found := run(rows(query, [last])):
        yield from (record for _, record in found)
        last = found[-1][0]


def export(
    session: Session, folder: Path, *, visible: bool = False, progress: bool = False
) -> Operation[int]:
    """Write out the marks, taught classes, queue, watches and matters, for `restore`.

    Returns the number of marks. A role that row-level security limits must ask for its `visible` part.
    """
    return (yield Bulk(partial(_export, session=session, folder=folder, visible=visible, progress=progress)))


class Methods:
    export = Method(export)
