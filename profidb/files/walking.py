"""Files, annotations and a manifest, joined into one stream."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from profidb.files.coco import read_coco
from profidb.files.entries import Entry
from profidb.files.manifest import read_manifest
from profidb.files.matching import join, local_path
from profidb.files.rows import CodeReader, Row, codes_as_typed
from profidb.files.tree import find, printable
from profidb.models import Path


def walk(
    paths: Path | Iterable[Path],
    manifest: Path | None = None,
    coco: Path | None = None,
    encoding: str | None = None,
    read_codes: CodeReader = codes_as_typed,
) -> Iterator[Entry]:
    """Every file at or below the paths, once, and any row that has no file.

    With no paths, the files are those that the manifest or the annotations name, and a row with only a key
    and words is a word mark. A manifest that cannot be used raises InvalidArgumentError here, before
    anything is yielded.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources: list[tuple[str, Iterable[Row]]] = [(os.fsdecode(coco), read_coco(coco))] if coco else []
    if manifest:
        sources.append((os.fsdecode(manifest), read_manifest(manifest, encoding, read_codes)))
    if sources and not (paths := list(paths)):
        source, rows = sources[0]
        place = partial(local_path, folder=os.path.dirname(source))
        paths = filter(os.path.isfile, map(place, rows))
        if coco:  # annotations are searched in place of pixels, so they need no file
            rows = [replace(r, key=r.file, file=r.file if os.path.isfile(place(r)) else None) for r in rows]
        sources[0] = source, (replace(row, no_picture=True) if row.has_only_words else row for row in rows)
    entries = partial(find, paths)
    for source, rows in sources:
        entries = partial(join, entries, rows, printable(source))
    return entries()
