"""What a report is made from."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from profidb.description import Description
from profidb.models import Match

# A key's original, its description if it has no pixels, or None for no picture.
SourceOf = Callable[[str], bytes | Description | None]


@dataclass(frozen=True)
class Results:
    """One query and what it found."""

    name: str
    source: bytes | Description | None
    matches: Sequence[Match]
    error: str | None = None  # why the query could not be searched
    ranks: Sequence[int] | None = None  # for a selection of the matches: their places in the full list
    note: str | None = None

    def ranked(self) -> Iterator[tuple[int, Match]]:
        return zip(self.ranks or range(1, len(self.matches) + 1), self.matches, strict=True)


def as_text(value: Any) -> str:
    """A metadata value or a setting, for people."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {as_text(entry)}" for name, entry in value.items())
    return json.dumps(value, ensure_ascii=False, default=str)


def encodable(text: str) -> str:
    """File names may hold undecodable bytes, which UTF-8 cannot carry."""
    return text.encode(errors="backslashreplace").decode()
