"""What a table's columns hold, judging by their headings and their cells."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from profidb.decoding.formats import IMAGE_EXTENSIONS
from profidb.errors import InvalidArgumentError
from profidb.files.headings import CLASS_FIELDS, CODE_FIELDS, FILE_FIELDS, KEY_FIELDS
from profidb.files.rows import CodeReader

_TEXT_HEADING = re.compile(
    r"(?:.*_)?(?:owner|applicant|holder|proprietor|company|inhaber|anmelder|titulaire|titular|name|title"
    r"|status|country|notes?|comments?|description|goods)"
)
_LABEL_NUMBER = re.compile(r"0+|4[6-9]|[5-9]\d")


@dataclass(frozen=True)
class Columns:
    fields: list[str]
    file: str | None
    key: str | None
    classes: str | None  # a column such as `class` that holds the Nice classes
    text_after_codes: frozenset[str]  # text columns just after a code column, where an unquoted list spills

    @classmethod
    def of(cls, fields: list[str], rows: list[list[str]], read_codes: CodeReader) -> Self:
        def cells(field: str) -> list[str]:
            at = fields.index(field)
            return [row[at] for row in rows if at < len(row) and row[at]]

        key = next((field for field in KEY_FIELDS if field in fields), None)
        named = [] if "nice" in fields else [field for field in fields if field in CLASS_FIELDS]
        classes = next((field for field in named if _holds_nice(cells(field), read_codes)), None)
        text_after_codes = frozenset(
            after
            for field, after in pairwise(fields)
            if (field in CODE_FIELDS or field == classes) and _holds_words(after, cells(after))
        )
        return cls(fields, _file_field(fields, rows[:50]), key, classes, text_after_codes)

    def summary(self, header: list[str]) -> str:
        roles = {"file": self.file, "key": self.key, "Nice": self.classes or "nice", "Vienna": "vienna"}
        roles |= {"US design": "us_design"} if "us_design" in self.fields else {}
        named = list(zip(self.fields, header, strict=False))
        return ", ".join(
            f"{role}: " + (" + ".join(repr(text) for field, text in named if field == wanted) or "none")
            for role, wanted in roles.items()
        )


def names_image(cell: str) -> bool:
    return os.path.splitext(cell)[1].lower() in IMAGE_EXTENSIONS


def _file_field(fields: list[str], rows: list[list[str]]) -> str | None:
    """Cells that name images count for more than a heading: `logo` may as well hold yes or no."""
    naming = [
        field
        for column, field in enumerate(fields)
        if field not in KEY_FIELDS
        and any(names_image(cells[column]) for cells in rows if column < len(cells))
    ]
    headed = [field for field in FILE_FIELDS if field in fields]
    # Beside a key, a column of links is metadata, and files are named after their keys.
    unheaded = [field for field in naming if "url" not in field or set(fields).isdisjoint(KEY_FIELDS)]
    unheaded.sort(key=lambda field: "url" in field)
    return next(iter([field for field in headed if field in naming] or headed[:1] or unheaded), None)


def _holds_nice(cells: list[str], read_codes: CodeReader) -> bool:
    """A `class` may as well be a word, or a label numbered from 0 or past the last Nice class."""
    classes = 0
    for cell in cells:
        with suppress(InvalidArgumentError):
            # The US classes A and B are no evidence: they are as likely to be grades.
            classes += any(isinstance(code, int) for code in read_codes("nice", cell))
    return 2 * classes > len(cells) and not any(map(_LABEL_NUMBER.fullmatch, cells))


def _holds_words(field: str, cells: list[str]) -> bool:
    if field in CODE_FIELDS or field in KEY_FIELDS:
        return False
    others = sum(not re.fullmatch(r"[\d.,]+", cell) for cell in cells)
    return bool(_TEXT_HEADING.fullmatch(field)) or 2 * others >= len(cells)
