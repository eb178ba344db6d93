"""Write a collection out as files."""

from collections.abc import Iterator
from functools import partial

from tqdm import tqdm

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, Row, Run, rows, value
from profidb.errors import PermissionDeniedError
from profidb.files import Export
from profidb.ingest.extraction import supplied_objects
from profidb.models import Path

BATCH_IMAGES = 500
BATCH_BYTES = 32 << 20  # a batch ends with the original that passes this

_BATCH = """
    SELECT key, metadata, content, CASE WHEN supplied THEN profidb.description(key) END
    FROM (
        SELECT *, sum(length(content)) OVER (ORDER BY key) - length(content) AS earlier
        FROM (
            SELECT i.key, i.metadata, o.content, d.supplied
            FROM profidb.images i
            LEFT JOIN profidb.descriptions d ON d.image_id = i.id
            LEFT JOIN profidb.originals o ON o.image_id = i.id
            WHERE i.key > %s
            ORDER BY i.key
            LIMIT %s
        ) following
    ) sized
    WHERE coalesce(earlier, 0) < %s
    ORDER BY key
"""


def _export(run: Run, folder: Path, visible: bool, progress: bool) -> int:
    if not visible and run(value("SELECT row_security_active('profidb.images')")):
        raise PermissionDeniedError(
            "row-level security may hide images from this role, so the copy could be partial; "
            "use a role that bypasses it, or export what this role sees with --visible (visible=True)"
        )
    total = run(value("SELECT count(*) FROM profidb.images")) if progress else None
    written = 0
    with Export(folder) as out:
        bar = tqdm(_images(run), total=total, unit=" images", leave=False, disable=None if progress else True)
        for key, metadata, content, description in bar:
            if description is None:
                out.write(key, metadata, content)
            else:
                out.write(
                    key,
                    metadata,
                    content,
                    supplied_objects(description),
                    (description["width"], description["height"]),
                )
            written += 1
    return written


def _images(run: Run) -> Iterator[Row]:
    last = ""
    while batch := run(rows(_BATCH, [last, BATCH_IMAGES, BATCH_BYTES])):
        yield from batch
        last = batch[-1][0]


def export(
    session: Session, folder: Path, *, visible: bool = False, progress: bool = False
) -> Operation[int]:
    """Write the originals and a manifest that `add_many` reads back. Returns the number of images.

    A role that row-level security limits must ask for its `visible` images.
    """
    return (yield Bulk(partial(_export, folder=folder, visible=visible, progress=progress)))


class Methods:
    export = Method(export)
