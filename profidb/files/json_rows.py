"""Rows from JSON Lines, or from one JSON list."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from profidb.errors import InvalidArgumentError
from profidb.files.headings import CODE_FIELDS, FILE_FIELDS, KEY_FIELDS, field_name
from profidb.files.rows import HOLDS_NUL, CodeReader, Row, add_codes, tidy

_MAX_DEPTH = 100
_TOO_DEEP = f"is nested deeper than the limit of {_MAX_DEPTH}"
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for an empty cell
_BETWEEN_RECORDS = re.compile(r"\s*(?:(\]\s*\Z)|[\[,]\s*(\]\s*\Z)?)")


def is_remark(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(("#", "//", "```"))


def json_rows(lines: Iterator[str], name: str, read_codes: CodeReader) -> Iterator[Row]:
    first = True
    for number, line in enumerate(lines, 1):
        where = f"{name} line {number}"
        try:
            if line.lstrip().startswith("[") and first:
                for position, record in enumerate(_list_items(line + "".join(lines)), 1):
                    yield _row(record, f"{name} record {position}", read_codes)
            elif not is_remark(line):
                first = False
                yield _row(_DECODER.decode(line.rstrip()), where, read_codes)
        except json.JSONDecodeError as error:
            where = f"{name} line {number + error.lineno - 1}, column {error.colno}"
            raise InvalidArgumentError(f"{where} is not JSON: {error.msg}") from error
        except RecursionError:
            raise InvalidArgumentError(f"{where} {_TOO_DEEP}") from None


def _list_items(text: str) -> Iterator[Any]:
    """One record at a time, since json.loads would take several times the memory of the text."""
    at = 0
    while (between := _BETWEEN_RECORDS.match(text, at)) and not between.lastindex:
        record, at = _DECODER.raw_decode(text, between.end())
        yield record
    if not between:
        raise json.JSONDecodeError("Expecting ',' or a final ']'", text, at)


def _problem(value: Any, depth: int = 0) -> str | None:
    if isinstance(value, str):
        return HOLDS_NUL if "\0" in value else None
    if depth > _MAX_DEPTH:
        return f"it {_TOO_DEEP}"
    inner = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, (_problem(part, depth + 1) for part in inner)), None)


def _row(record: Any, where: str, read_codes: CodeReader) -> Row:
    """A `metadata` object is taken as it is. Other fields are read like cells, keeping their types."""
    if not isinstance(record, dict):
        return Row(where, problem="it is not a JSON object")
    fields = {field_name(name): value for name, value in record.items() if value is not None}
    file = next((fields.pop(name) for name in FILE_FIELDS if isinstance(fields.get(name), str)), None)
    key = next((fields.pop(name) for name in KEY_FIELDS if name in fields), None)
    if type(key) not in (str, int, type(None)) or key == "":
        return Row(where, file, problem=f"the key {key!r:.80} is neither text nor a whole number")
    row = Row(where, file, None if key is None else str(key), problem=_problem(record), no_picture=file == "")
    if row.problem or not fields:
        return row
    if isinstance(fields.get("objects"), list) and all(isinstance(one, dict) for one in fields["objects"]):
        sized = isinstance(fields.get("size"), list) and len(fields["size"]) == 2
        row = replace(row, objects=fields.pop("objects"), size=tuple(fields.pop("size")) if sized else None)
        if not fields:
            return row
    metadata = fields.pop("metadata") if isinstance(fields.get("metadata"), dict) else {}
    exported_words = "words" in metadata and not file
    try:
        for name, value in fields.items():
            if name in CODE_FIELDS:
                for code in value if isinstance(value, list) else [value]:
                    add_codes(metadata, name, read_codes(name, str(code)))
            elif (kept := tidy(value) if isinstance(value, str) else value) != "":
                metadata[name] = kept
    except InvalidArgumentError as error:
        return replace(row, problem=str(error))
    return replace(row, metadata=metadata, no_picture=row.no_picture or exported_words)
