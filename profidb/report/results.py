"""What a report of searches is made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from profidb.description import Box, Description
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
    ranks: Sequence[int | None] | None = None  # for a selection of the matches: their places in the full list
    note: str | None = None
    crop: Box | None = None  # the part of `source` that was searched, in its pixels
    words: str | None = None  # typed with the query, or in place of a picture
    subject: str | None = None

    def ranked(self) -> Iterator[tuple[int | None, Match]]:
        return zip(self.ranks or range(1, len(self.matches) + 1), self.matches, strict=True)
