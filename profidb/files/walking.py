"""Files, annotations and a manifest, joined into one stream."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from profidb.files.coco import read_coco
from profidb.files.entries import Entry
from profidb.files.manifest import read_manifest
from profidb.files.matching import join, local_path
from profidb.files.rows import Row
from profidb.files.tree import find, printable

Path = str | os.PathLike[str]


def walk(
    paths: Path | Iterable[Path], manifest: Path | None = None, coco: Path | None = None
) -> Iterator[Entry]:
    """Every file at or below the paths, once, and any row that has no file.

    With no paths, the files are those that the manifest or the annotations name. A manifest that cannot
    be used raises InvalidArgumentError here, before anything is yielded.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    sources = [
        (os.fsdecode(path), read(path))
        for path, read in ((coco, read_coco), (manifest, read_manifest))
        if path
    ]
    if not sources:
        return find(paths)

    paths = list(paths)
    if not paths:
        source, rows = sources[0]
        places = [local_path(row, os.path.dirname(source)) for row in rows]
        paths = [place for place in places if os.path.isfile(place)]
        if coco:
            sources[0] = source, list(map(_standing_alone, rows, places))
    entries: Callable[[], Iterator[Entry]] = partial(find, paths)
    for source, rows in sources:
        entries = partial(join, entries, rows, printable(source))
    return entries()


def _standing_alone(row: Row, place: str) -> Row:
    """Annotations are searched in place of pixels, so they need no file."""
    return replace(row, key=row.file, file=row.file if os.path.isfile(place) else None)
