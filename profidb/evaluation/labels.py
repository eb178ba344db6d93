"""Labelled collections: a folder with a subfolder for each label, or a table of files and labels."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from profidb.errors import InvalidArgumentError
from profidb.files import Failed, Item, Skipped, walk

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
            folder, name = os.path.split(self.entry.location)
            return os.path.join(os.path.realpath(folder), name), self.entry.members
        return self.entry.path, ()


def read_labelled(path: Path, column: str | None = None) -> list[Sample]:
    samples = list(_folder(path))
    return samples


def _folder(root: Path) -> Iterator[Sample]:
    """The label is the first folder below the root. Images beside those folders have none."""
    for child in sorted(root.iterdir()):
        for entry in walk([child]):
            if not isinstance(entry, Skipped):
                yield Sample(entry, _names(child.name if child.is_dir() else None))


def _names(cell: Any) -> frozenset[str]:
    """A cell's labels. Case, spacing and the form of accents are slips of typing, not other labels."""
    texts = (str(value) for value in (cell if isinstance(cell, list) else [cell]) if value is not None)
    return frozenset(" ".join(unicodedata.normalize("NFC", text).casefold().split()) for text in texts) - {""}
