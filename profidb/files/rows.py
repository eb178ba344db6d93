"""A manifest's row, and the reading of its cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from profidb.description import SuppliedObject
from profidb.files.codes import nice_classes, vienna_codes

HOLDS_NUL = "it holds a NUL character, which PostgreSQL cannot store"
CODE_READERS: dict[str, Callable[[str], list[Any]]] = {"nice": nice_classes, "vienna": vienna_codes}


@dataclass(frozen=True, slots=True)
class Row:
    where: str  # such as "marks.csv row 7"
    file: str | None = None
    key: str | None = None
    metadata: dict[str, Any] | None = None  # None if the manifest has no metadata at all
    objects: list[SuppliedObject] | None = None
    size: tuple[int, int] | None = None
    problem: str | None = None  # why the row must not be used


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


def add_codes(metadata: dict[str, Any], field: str, cell: str) -> None:
    """Several columns, such as `Nice 1` and `Nice 2`, fill one list."""
    if codes := CODE_READERS[field](cell):
        metadata[field] = list(dict.fromkeys([*metadata.get(field, ()), *codes]))
