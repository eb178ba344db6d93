"""Rows from a grid of text cells, below whatever title a person put above it."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from profidb.errors import InvalidArgumentError
from profidb.files.columns import Columns, names_image
from profidb.files.headings import CODE_FIELDS, FILE_FIELDS, KEY_FIELDS, field_name
from profidb.files.rows import HOLDS_NUL, CodeReader, Row, add_codes, tidy

Line = tuple[int, list[str]]  # the number that a spreadsheet shows, and the cells

_log = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_HEADER_LINES = 50  # lines in which the header is looked for
_SAMPLE = 5000  # lines by which the columns are judged
_ROLES = (FILE_FIELDS, KEY_FIELDS, ("nice",), ("vienna",))
_FORCED_TEXT = re.compile(r"""="(.*)"|'(\d[\d.,; ]*)""")  # ="007" and '007 keep their zeros in a spreadsheet
_MANGLED_KEY = re.compile(
    r"\d(?:[.,]\d+)?E\+\d\d|#(?:N/A|[A-Z/0]+[!?]|#+)|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", re.I
)


def csv_lines(lines: Callable[[], Iterator[str]], name: str) -> Iterator[Line]:
    """Split by the delimiter that gives the best header: cells hold commas and semicolons of their own.

    csv.Sniffer is misled by those, and by a title above the header.
    """

    def split(delimiter: str, strict: bool) -> Any:
        return csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)

    def score(delimiter: str) -> tuple[int, int]:
        top: list[Line] = []
        with suppress(csv.Error):
            top.extend(islice(_non_empty(enumerate(split(delimiter, strict=False))), _HEADER_LINES))
        at = _header_position(top)
        return (-1, 0) if at is None else _header_score(top[at][1])

    number = 0
    try:
        for number, cells in enumerate(split(max(_DELIMITERS, key=score), strict=True), 1):
            yield number, cells
    except csv.Error as error:
        raise InvalidArgumentError(
            f"{name} row {number + 1}: a quotation mark is out of place ({error})"
        ) from error


def read_table(
    lines: Iterable[Line], name: str, read_codes: CodeReader, *, delimited: bool = False
) -> tuple[Columns, Iterator[Row]] | None:
    """None if no header names a column of files or keys."""
    filled = _non_empty(lines)
    top = list(islice(filled, _HEADER_LINES))
    at = _header_position(top)
    if at is None:
        return None
    header, body = top[at][1], top[at + 1 :]
    fields = [field_name(heading) for heading in header]
    while fields and not fields[-1]:
        fields.pop()
    fields = [field or f"column_{number}" for number, field in enumerate(fields, 1)]
    for field in fields:
        if fields.count(field) > 1 and field not in CODE_FIELDS:
            raise InvalidArgumentError(f"{name} has more than one column named {field!r}")

    lines = (line for line in chain(body, filled) if line[1] != header and not _is_comment(line[1]))
    sample = list(islice(lines, _SAMPLE))
    columns = Columns.of(fields, [cells for _, cells in sample], read_codes)
    if columns.file is None and columns.key is None:
        return None
    _log.info("Columns of %s: %s", name, columns.summary(header))
    numbered = chain(sample, lines)
    return columns, (_row(f"{name} row {n}", cells, columns, read_codes, delimited) for n, cells in numbered)


def _non_empty(lines: Iterable[Line]) -> Iterator[Line]:
    for number, cells in lines:
        cells = [_clean(cell) for cell in cells]
        if any(cells):
            yield number, cells


def _clean(cell: str) -> str:
    cell = tidy(cell)
    forced = _FORCED_TEXT.fullmatch(cell)
    return (forced[1] or forced[2] or "") if forced else cell


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "```")) and not any(map(names_image, cells))


def _header_score(cells: list[str]) -> tuple[int, int]:
    fields = {field_name(cell) for cell in cells} - {""}
    return sum(not fields.isdisjoint(role) for role in _ROLES), len(fields)


def _header_position(top: list[Line]) -> int | None:
    """The line with most known headings; with none, the widest above the first that names an image."""
    data = next((at for at, (_, cells) in enumerate(top) if any(map(names_image, cells))), len(top))
    scores = [_header_score(cells) for _, cells in top]
    # From the first line that names an image on, one known heading may be a chance cell, so two are needed.
    known = [at for at in range(len(top)) if scores[at][0] > (at >= data)]
    if known:
        return max(known, key=scores.__getitem__)
    return max(reversed(range(data)), key=scores.__getitem__) if 0 < data < len(top) else None


def _row(where: str, cells: list[str], columns: Columns, read_codes: CodeReader, delimited: bool) -> Row:
    fields, file_field, key_field = columns.fields, columns.file, columns.key
    named = dict(zip(fields, cells, strict=False))
    file, key = named.get(file_field or "") or None, named.get(key_field or "") or None
    metadata: dict[str, Any] = {}
    try:
        _check_width(cells, fields)
        if delimited:
            _check_unquoted_list(cells, columns)
        if any("\0" in cell for cell in cells):
            raise InvalidArgumentError(HOLDS_NUL)
        if key_field and not key:
            raise InvalidArgumentError(f"its {key_field} is empty")
        if key and _MANGLED_KEY.fullmatch(key):
            raise InvalidArgumentError(
                f"the key {key!r} was mangled by a spreadsheet; format the column as text and type it again"
            )
        for field, cell in zip(fields, cells, strict=False):
            if field in CODE_FIELDS:
                add_codes(metadata, field, read_codes(field, cell) if cell else [])
            elif cell and field not in (file_field, key_field):
                metadata[field] = cell
                if field == columns.classes:
                    add_codes(metadata, "nice", read_codes("nice", cell))
    except InvalidArgumentError as error:
        return Row(where, file, key, problem=str(error))
    row = Row(where, file, key, metadata if set(fields) - {file_field, key_field} else None)
    return replace(row, no_picture=True) if file_field and row.has_only_words else row


def _check_width(cells: list[str], fields: list[str]) -> None:
    """Refuse a row with extra cells. An unquoted `9, 42` shifts the later ones, so the extra may be empty."""
    pushed = len(cells) > len(fields) and any(
        field in CODE_FIELDS and after not in CODE_FIELDS and re.fullmatch(r"\d\d?(\.\d\d?\.\d\d?)?", cell)
        for field, after, cell in zip(fields, fields[1:], cells[1:], strict=False)
    )
    if pushed or any(cells[len(fields) :]):
        raise InvalidArgumentError(
            f"it has more cells than the header's {len(fields)}; quote any cell that holds the separator"
        )


def _check_unquoted_list(cells: list[str], columns: Columns) -> None:
    """Where a row leaves out its last cells, an unquoted `9, 42` does not make it too wide."""
    for field, after, code, cell in zip(columns.fields, columns.fields[1:], cells, cells[1:], strict=False):
        pattern = r"A?\d\d?\.\d\d?\.\d\d?" if field in ("vienna", "us_design") else r"0?[1-9]|[1-3]\d|4[0-5]"
        if (
            after in columns.text_after_codes
            and re.fullmatch(r"A?[\d.]+", code)
            and re.fullmatch(pattern, cell)
        ):
            raise InvalidArgumentError(
                f"its {after} is {cell!r}, which seems to belong to its {field}; "
                "quote any cell that holds the separator, or save the manifest as xlsx"
            )
