"""A manifest's row, and what its columns are called."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from profidb.description import SuppliedObject
from profidb.files.codes import nice_classes, vienna_codes

# In order of preference; any that is not chosen is ordinary metadata.
FILE_FIELDS = (
    *("file", "path", "file_path", "filepath", "filename", "file_name"),
    *("image_path", "image_file", "image_filename", "image_name", "image", "logo", "picture"),
)
KEY_FIELDS = ("key", "id")
CODE_READERS: dict[str, Callable[[str], list[Any]]] = {"nice": nice_classes, "vienna": vienna_codes}

_CODE_FIELD = re.compile(r"(nice|vienna)_?(?:class(?:es|ifications?)?|codes?)?(?:_(?:e?s|no|numbers?|\d+))?")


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


def field_name(heading: str) -> str:
    """`Filing Date` is `filing_date`, and `Nice Classes` is `nice`."""
    name = re.sub(r"[\s!-/:-@\[-`{-~\ufeff]+", "_", unicodedata.normalize("NFC", heading).lower()).strip("_")
    code = _CODE_FIELD.fullmatch(name)
    return code[1] if code else name


def tidy(cell: str) -> str:
    """Without the invisible characters that come with pasted text and would defeat a filter."""
    return cell.replace("\xa0", " ").strip().strip("\ufeff\u200b")


def add_codes(metadata: dict[str, Any], field: str, cell: str) -> None:
    """Several columns, such as `Nice 1` and `Nice 2`, fill one list."""
    if codes := CODE_READERS[field](cell):
        metadata[field] = list(dict.fromkeys([*metadata.get(field, ()), *codes]))
