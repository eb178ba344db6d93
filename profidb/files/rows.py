"""A manifest's row, and the reading of its cells."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from profidb.description import SuppliedObject

# From a field in CODE_FIELDS and a cell to its codes. It raises InvalidArgumentError for a faulty cell.
CodeReader = Callable[[str, str], list[Any]]

HOLDS_NUL = "it holds a NUL character, which PostgreSQL cannot store"


@dataclass(frozen=True, slots=True)
class Row:
    where: str  # such as "marks.csv row 7"
    file: str | None = None
    key: str | None = None
    metadata: dict[str, Any] | None = None  # None if the manifest has no metadata at all
    objects: list[SuppliedObject] | None = None
    size: tuple[int, int] | None = None
    problem: str | None = None  # why the row must not be used
    no_picture: bool = False  # the row says that the mark has no picture, so it needs no file

    @property
    def has_only_words(self) -> bool:
        return bool(self.key and not self.file and not self.objects and (self.metadata or {}).get("words"))


def disagreeing(rows: list[Row]) -> list[Row]:
    """Different rows for one image are all refused, since none has precedence."""
    if len(rows) < 2:
        return rows
    others = [rows[1], *[rows[0]] * (len(rows) - 1)]
    return [
        replace(row, problem=f"{other.where} says otherwise of {row.key or row.file!r}")
        for row, other in zip(rows, others, strict=True)
    ]


def tidy(cell: str) -> str:
    """Without the invisible characters that come with pasted text and would defeat a filter."""
    return cell.replace("\xa0", " ").strip().strip("\ufeff\u200b")


def codes_as_typed(field: str, cell: str) -> list[Any]:
    """The CodeReader for use without a database, whose parser checks and normalises codes."""
    return [code.strip() for code in re.split("[,;]", cell) if code.strip()]


def add_codes(metadata: dict[str, Any], field: str, codes: list[Any]) -> None:
    """Several columns, such as `Nice 1` and `Nice 2`, fill one list."""
    if codes:
        metadata[field] = list(dict.fromkeys([*metadata.get(field, ()), *codes]))
