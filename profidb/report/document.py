"""A report's content, whatever its format."""

from dataclasses import dataclass, field
from datetime import datetime

from profidb.description import Box, Description
from profidb.models import Match

Facts = list[tuple[str, str]]  # labels and their texts

# In the order of the summary. None is a mark on the shortlist that has not been judged.
RISKS = {
    "high": "High risk",
    "medium": "Medium risk",
    "low": "Low risk",
    "none": "No risk",
    None: "Not assessed",
}


@dataclass(frozen=True)
class Shown:
    """A mark to picture: the `source` at hand, else the stored mark `key`, else its `words` set in type."""

    source: bytes | Description | None = field(default=None, repr=False)
    key: str | None = None
    words: str | None = None
    box: Box | None = None  # what was compared, in the picture's pixels
    size: tuple[float, float] | None = None  # of the picture, if it is known
    framed: bool = False  # the box is only a part of the mark


@dataclass(frozen=True)
class Entry:
    """A mark that was found."""

    match: Match
    rank: int | None
    query: Shown
    mark: Shown
    reason: str
    risk: str | None = None
    note: str | None = None
    found_by: str | None = None
    warning: str | None = None


@dataclass(frozen=True)
class Section:
    """A query, or a matter's mark, with what was found for it."""

    name: str
    mark: Shown
    facts: Facts
    entries: list[Entry]
    error: str | None = None


@dataclass(frozen=True)
class Search:
    """The record of a search, in sentences. Any of them may be empty."""

    title: str
    when: datetime
    how: str
    among: str = ""
    found: str = ""
    gaps: str = ""  # what it could not search


@dataclass(frozen=True)
class Report:
    title: str
    made: datetime
    sections: list[Section]
    searches: list[Search]
    is_matter: bool = False
    classes: tuple[int, ...] = ()  # the Nice classes of the client's mark
