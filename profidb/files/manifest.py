"""Reading a manifest: keys and metadata for files, as CSV, TSV, JSON Lines or xlsx, known by content."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from profidb.decoding import to_bytes
from profidb.errors import ImageError, InvalidArgumentError
from profidb.files.json_rows import is_remark, json_rows
from profidb.files.rows import CodeReader, Row, codes_as_typed, disagreeing
from profidb.files.spool import Spool
from profidb.files.tables import csv_lines, read_table
from profidb.files.text import text_lines, unstated_encoding
from profidb.files.tree import printable

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_manifest(
    path: str | os.PathLike[str], encoding: str | None = None, read_codes: CodeReader = codes_as_typed
) -> Iterable[Row]:
    """A faulty row comes back with its `problem`; a faulty manifest raises InvalidArgumentError.

    The rows wait on disk, and can be iterated more than once.
    """
    by_key: Spool[Row] = Spool()
    for row in _rows(*read_named(path), encoding, read_codes):
        by_key.add(f"key {row.key}" if row.key else f"file {row.file or row.where}", row)
    return Spool(row for group in by_key.groups() for row in _without_repeats(group))


def read_named(path: str | os.PathLike[str]) -> tuple[str, bytes]:
    """A file's name for messages, and its content."""
    name = printable(os.fsdecode(path))
    try:
        return name, to_bytes(path)
    except ImageError as error:
        raise InvalidArgumentError(f"{name}: {error}") from error


def _rows(name: str, data: bytes, encoding: str | None, read_codes: CodeReader) -> Iterator[Row]:
    if not data:
        raise InvalidArgumentError(f"{name} is empty")
    if data.startswith(_OLD_EXCEL):
        raise InvalidArgumentError(f"{name} is an xls or password-protected workbook; save it as xlsx or CSV")
    if data.startswith(b"PK\x03\x04"):
        from profidb.files import workbook

        found = [read_table(lines, where, read_codes) for where, lines in workbook.sheets(data, name)]
    else:
        lines = partial(text_lines, data, name, encoding or unstated_encoding(data, name))
        content = (line.strip()[:80] for line in lines() if not is_remark(line))
        if re.match(r"(\[\s*)?\{", next(content, "") + next(content, "")):
            return json_rows(lines(), name, read_codes)
        found = [read_table(csv_lines(lines, name), name, read_codes, delimited=True)]
    tables = [table for table in found if table]
    if not tables:
        raise InvalidArgumentError(f"{name} has no header with a column named file or key")
    # If any sheet names files, those with only keys are taken for look-up tables and left out.
    return chain.from_iterable([rows for columns, rows in tables if columns.file] or [t[1] for t in tables])


def _without_repeats(rows: list[Row]) -> list[Row]:
    """Of rows for one image, those that say the same count once."""
    distinct = rows[:1] + [row for row in rows[1:] if replace(row, where=rows[0].where) != rows[0]]
    return disagreeing(distinct) if rows[0].key else distinct
