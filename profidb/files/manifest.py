"""Reading a manifest: keys and metadata for files, as CSV, TSV, JSON Lines or xlsx, known by content."""

import json
import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from profidb.decoding import to_bytes
from profidb.errors import ImageError, InvalidArgumentError
from profidb.files.headings import FILE_FIELDS, KEY_FIELDS, field_name
from profidb.files.rows import CODE_READERS, HOLDS_NUL, Row, add_codes, disagreeing, tidy
from profidb.files.tables import csv_lines, table_rows
from profidb.files.tree import printable

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GIBBERISH = 0.2  # charset-normalizer's own default
_ESCAPED_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
_REMARK = r"\s*(?:#|//|```)[^\r\n]*+"
_JSON = re.compile(rf"(?:{_REMARK})*+\s*(?:\[\s*)?\{{")


def read_manifest(path: str | os.PathLike[str]) -> list[Row]:
    """A faulty row comes back with its `problem`; a faulty manifest raises InvalidArgumentError."""
    name, data = read_named(path)
    if not data:
        raise InvalidArgumentError(f"{name} is empty")
    if data.startswith(_OLD_EXCEL):
        raise InvalidArgumentError(f"{name} is an xls or password-protected workbook; save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        from profidb.files import workbook

        tables = [table_rows(lines, where) for where, lines in workbook.sheets(data, name)]
        # Beside a sheet that names files, one with keys alone is a look-up table.
        tables = [table for table in tables if table and any(row.file for row in table)] or tables
    elif _JSON.match(text := _text(data, name)):
        tables = [list(_json_rows(text, name))]
    else:
        tables = [table_rows(csv_lines(text, name), name, delimited=True)]
    if all(table is None for table in tables):
        raise InvalidArgumentError(f"{name} has no header with a column named file or key")
    return _without_repeats([row for table in tables for row in table or ()])


def read_named(path: str | os.PathLike[str]) -> tuple[str, bytes]:
    """A file's name for messages, and its content."""
    name = printable(os.fsdecode(path))
    try:
        return name, to_bytes(path)
    except ImageError as error:
        raise InvalidArgumentError(f"{name}: {error}") from error


def _text(data: bytes, name: str) -> str:
    import charset_normalizer

    # Only what Western spreadsheets save: a few accents are too little to choose among all code pages.
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if text is None or (text.encoding == "cp1252" and text.chaos > _GIBBERISH):
        raise InvalidArgumentError(f"{name} is not text in a known encoding; save it as CSV UTF-8")
    return str(text)


def _json_rows(text: str, name: str) -> Iterator[Row]:
    """One record a line, or one list of them."""
    whole = text.lstrip().startswith("[")
    for number, line in enumerate([text] if whole else re.split(r"\r\n?|\n", text), 1):
        if not line.strip() or re.match(_REMARK, line):
            continue
        try:
            value = json.loads(line, parse_constant=lambda _: None)  # pandas writes NaN for an empty cell
        except json.JSONDecodeError as error:
            where = f"{name} line {number + error.lineno - 1}, column {error.colno}"
            raise InvalidArgumentError(f"{where} is not JSON: {error.msg}") from error
        if whole:
            yield from (_json_row(record, f"{name} record {n}") for n, record in enumerate(value, 1))
        else:
            yield _json_row(value, f"{name} line {number}")


def _json_row(record: Any, where: str) -> Row:
    """A `metadata` object is taken as it is. Other fields are read like cells, keeping their types."""
    if not isinstance(record, dict):
        return Row(where, problem="it is not a JSON object")
    fields = {field_name(name): value for name, value in record.items() if value is not None}
    file = next((fields.pop(name) for name in FILE_FIELDS if isinstance(fields.get(name), str)), None)
    key = next((fields.pop(name) for name in KEY_FIELDS if name in fields), None)
    if type(key) not in (str, int, type(None)) or key == "":
        return Row(where, file, problem=f"the key {key!r} is neither text nor a whole number")
    row = Row(where, file, None if key is None else str(key))
    if _ESCAPED_NUL.search(json.dumps(record)):
        return replace(row, problem=HOLDS_NUL)
    if isinstance(fields.get("objects"), list) and all(isinstance(one, dict) for one in fields["objects"]):
        size = (
            fields.pop("size") if isinstance(fields.get("size"), list) and len(fields["size"]) == 2 else None
        )
        row = replace(row, objects=fields.pop("objects"), size=tuple(size) if size else None)
    if not fields:
        return row
    metadata = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
    try:
        for name, value in fields.items():
            if name in CODE_READERS:
                for code in value if isinstance(value, list) else [value]:
                    add_codes(metadata, name, str(code))
            elif (kept := tidy(value) if isinstance(value, str) else value) != "":
                metadata[name] = kept
    except InvalidArgumentError as error:
        return replace(row, problem=str(error))
    return replace(row, metadata=metadata)


def _without_repeats(rows: list[Row]) -> list[Row]:
    """A row said twice counts once."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        group = groups.setdefault(row.key or (row.file or row.where,), [])
        if not group or replace(row, where=group[0].where) != group[0]:
            group.append(row)
    return [row for group in groups.values() for row in (disagreeing(group) if group[0].key else group)]
