"""Importing the records of a trademark office."""

import os
from collections.abc import Iterable
from functools import partial

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation
from profidb.models import Path
from profidb.records.report import ImportReport


def import_records(
    session: Session,
    paths: Path | Iterable[Path],
    *,
    back_file: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Operation[ImportReport]:
    """Import an office's XML records and pictures from files, folders and zip archives.

    A bad record is reported and the rest go on. Running it again resumes, and the same files change nothing.
    The marks of a `back_file` are no hits for watches.
    """
    from profidb.records import importer

    work = partial(
        importer.import_records,
        paths=[paths] if isinstance(paths, str | os.PathLike) else paths,
        back_file=bool(back_file),
        workers=workers,
        progress=progress,
    )
    return (yield Bulk(work))


class Methods:
    import_records = Method(import_records)
