"""An xlsx workbook's cells as the text that a person sees in them.

python-calamine would be shorter, but it gives no number formats, which hold a key's leading zeros.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from profidb.decoding.limits import FREE_EXPANSION
from profidb.decoding.warning_filter import ignoring
from profidb.errors import InvalidArgumentError
from profidb.files.spool import Spool
from profidb.files.tables import Line

_EXACT_DIGITS = 10**15  # a spreadsheet's numbers lose digits from here
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def sheets(data: bytes, name: str) -> list[tuple[str, Spool[Line]]]:
    """The visible sheets, each with its name for messages."""
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > FREE_EXPANSION:
            raise InvalidArgumentError(
                f"{name} unpacks to more than {FREE_EXPANSION // 2**20} MiB; save it as CSV"
            )
        with ignoring(UserWarning):  # of styles and extensions, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            names = [name if len(shown) == 1 else f"{name} sheet {sheet.title!r}" for sheet in shown]
            return [(where, Spool(_lines(sheet, where))) for sheet, where in zip(shown, names, strict=True)]
    except InvalidArgumentError:
        raise
    except Exception as error:  # openpyxl has no base class for a broken file
        raise InvalidArgumentError(
            f"{name} is not a readable xlsx workbook; save it as xlsx or CSV"
        ) from error


def _lines(sheet: Any, name: str) -> Iterator[Line]:
    # openpyxl's streaming reader gives an uncalculated formula or a merged cell as empty, so look at the XML.
    with sheet._get_source() as source:
        markup = source.read()
    if formula := _UNCALCULATED.search(markup):
        raise InvalidArgumentError(
            f"{name} cell {formula[1].decode()} is a formula with no result; save it from a spreadsheet"
        )
    merged = {
        (top, left): bottom
        for left, top, _, bottom in (range_boundaries(r.decode()) for r in _MERGED.findall(markup))
    }
    running: dict[int, tuple[str, int]] = {}  # by column, a merged cell's text and its last row

    sheet.reset_dimensions()  # some writers state them wrongly
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_text(cell) for cell in row]
        for column, text in enumerate(cells):
            if (number, column + 1) in merged:
                running[column] = text, merged[number, column + 1]
        for column, (text, last) in running.items():
            if number <= last and any(cells):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    return str(value)


def _number(value: float, layout: str) -> str:
    if abs(value) >= _EXACT_DIGITS:
        return f"{value:.14E}"
    if value != int(value):
        return f"{value:.15g}"
    # A format such as 000000 or "TM"00\-000 supplies a key's leading zeros and punctuation.
    pieces = re.findall(r'"[^"]*"|\\.|.', layout)
    if value < 0 or not all(piece[0] in '0"\\-/ ' for piece in pieces) or "0" not in pieces:
        return str(int(value))
    digits = list(str(int(value)).zfill(pieces.count("0")))
    shown = [
        digits.pop() if piece == "0" else piece.strip('"').removeprefix("\\") for piece in reversed(pieces)
    ]
    shown.insert(len(pieces) - pieces.index("0"), "".join(digits))
    return "".join(reversed(shown))
