"""Labelled collections: a folder with a subfolder for each label, or a table of files and labels."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from profidb.errors import InvalidArgumentError
from profidb.files import Failed, Item, Skipped, Unmatched, read_manifest, walk
from profidb.files.headings import field_name
from profidb.files.matching import join, local_path

LABEL_COLUMNS = ("label", "labels", "class", "category")  # in order of preference
GROUP_COLUMN = "group"

Identity = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Sample:
    """Images that share a label are relevant to each other; those that share only a group are related."""

    entry: Item | Failed
    labels: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()

    @cached_property
    def identity(self) -> Identity:
        """Equal for one file however it was named, so that a query never counts as finding itself."""
        if isinstance(self.entry, Item) and self.entry.location is not None:
            return os.path.realpath(self.entry.location), self.entry.members
        return self.entry.path, ()


def read_labelled(path: Path, column: str | None = None, images: Sequence[Path] = ()) -> list[Sample]:
    """Each file once, with all its labels. `column` and `images` say how to read a table."""
    if path.suffix.lower() == ".zip" and not path.is_dir():
        raise InvalidArgumentError(
            f"{path} is an archive; unpack it, or give a table of its files and labels"
        )
    samples: dict[Identity, Sample] = {}
    for sample in _folder(path) if path.is_dir() else _table(path, column, images):
        first = samples.get(sample.identity, sample)
        samples[sample.identity] = Sample(
            first.entry, first.labels | sample.labels, first.groups | sample.groups
        )
    if not samples:
        raise InvalidArgumentError(f"there are no images in {path}")
    return list(samples.values())


def _folder(root: Path) -> Iterator[Sample]:
    """The label is the first folder below the root. Images beside those folders have none."""
    for child in sorted(root.iterdir()):
        labels = _names(child.name if child.is_dir() else None)
        yield from (Sample(entry, labels) for entry in walk([child]) if not isinstance(entry, Skipped))


def _table(path: Path, column: str | None, images: Sequence[Path]) -> Iterator[Sample]:
    """A faulty row stops everything: without its image the measures would be of an easier collection."""
    rows = read_manifest(path)
    if faulty := next((row for row in rows if row.problem), None):
        raise InvalidArgumentError(f"{faulty.where}: {faulty.problem}")
    filled = list(dict.fromkeys(field for row in rows for field in row.metadata or ()))
    wanted = [field_name(column)] if column else LABEL_COLUMNS
    label = next((name for name in wanted if name in filled), None)
    if label is None:
        others = f"; choose one of {', '.join(filled)} with --label" if filled else ""
        raise InvalidArgumentError(f"{path} has no labels in a column named {wanted[0]}{others}")

    # A key for each row lets several rows label one file; `walk` would refuse them as contradictions.
    keyed = [replace(row, key=row.where) if row.file else row for row in rows]
    named = (Path(local_path(row, str(path.parent))) for row in rows)
    places = images or [place for place in named if os.path.isfile(place)]
    for entry in join(partial(walk, places), keyed, str(path)):
        if isinstance(entry, Unmatched):
            hint = "" if images else "; paths start at the table's folder, unless --images says where to look"
            raise InvalidArgumentError(f"{entry.path}: {entry.reason}{hint}")
        if isinstance(entry, Item):  # the rest are files that no row names
            cells = entry.metadata or {}
            yield Sample(entry, _names(cells.get(label)), _names(cells.get(GROUP_COLUMN)))


def _names(cell: Any) -> frozenset[str]:
    """A cell's labels. Case, spacing and the form of accents are slips of typing, not other labels."""
    texts = (str(value) for value in (cell if isinstance(cell, list) else [cell]) if value is not None)
    return frozenset(" ".join(unicodedata.normalize("NFC", text).casefold().split()) for text in texts) - {""}
