"""A report as an Excel workbook: the marks with their pictures, and the searches."""

import io
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.drawing.image import Image
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from profidb.report import wording
from profidb.report.document import RISKS, Report
from profidb.report.figures import Figures

SIDE = 88  # of a picture on the screen, in pixels; it holds twice as many
LONGEST_CELL = 32_767  # Excel's limit
WIDE = 48  # characters, for a column of sentences

_TOP = Alignment(vertical="top", wrap_text=True)


def workbook(report: Report, figures: Figures) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.title, book.properties.creator = _text(report.title), "profidb"
    _marks(book.create_sheet("Marks"), report, figures)

    sheet = book.create_sheet("Searches")
    _head(sheet, {"Search": 28, "When": 26} | dict.fromkeys(("How", "Among", "Found", "Not searched"), WIDE))
    for number, s in enumerate(report.searches, 2):
        _row(sheet, number, [s.title, wording.moment(s.when), s.how, s.among, s.found, s.gaps])

    sheet = book.create_sheet("About")
    _head(sheet, {report.title: 28, wording.moment(report.made): 2 * WIDE})
    facts = [
        fact
        for section in report.sections
        for fact in [("Matter" if report.is_matter else "Query", section.name), *section.facts]
    ]
    for number, fact in enumerate([*facts, ("Likeness", wording.CAVEAT)], 2):
        _row(sheet, number, fact)

    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _marks(sheet: Worksheet, report: Report, figures: Figures) -> None:
    entries = [entry for section in report.sections for entry in section.entries]
    fields = wording.in_order({field for entry in entries for field in entry.match.metadata})
    first = {"Query": 18, "No.": 6, "Picture": 14, "Key": 22, "Risk": 13, "Likeness": 10, "Why": WIDE}
    first |= {"Note": WIDE, "Found by": 22}
    _head(sheet, [*first.items(), *((wording.FIELDS.get(field, field), 20) for field in fields)])
    number = 1
    for section in report.sections:
        if not section.entries:
            why = f"Not searched: {section.error}" if section.error else "No marks."
            _row(sheet, number := number + 1, [section.name, *[None] * 5, why])
        for entry in section.entries:
            match = entry.match
            risk = RISKS[entry.risk] if report.is_matter or entry.risk else None
            why = " ".join(filter(None, (entry.reason, entry.warning)))
            cells = [section.name, entry.rank, None, match.key, risk, round(match.score, 4), why, entry.note]
            record = [wording.as_text(match.metadata.get(field)) for field in fields]
            _row(sheet, number := number + 1, [*cells, entry.found_by, *record])
            if (figure := figures.draw(entry.mark, 2 * SIDE)).picture:
                picture, scale = Image(io.BytesIO(figure.picture)), SIDE / max(figure.width, figure.height)
                picture.width, picture.height = figure.width * scale, figure.height * scale
                sheet.add_image(picture, f"C{number}")
                sheet.row_dimensions[number].height = 0.8 * SIDE  # points
    sheet.auto_filter.ref = sheet.dimensions


def _head(sheet: Worksheet, columns: dict[str, int] | list[tuple[str, int]]) -> None:
    titled = list(columns.items()) if isinstance(columns, dict) else columns
    _row(sheet, 1, [title for title, _ in titled])
    for column, (_, width) in enumerate(titled, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
        sheet.cell(1, column).font = Font(bold=True)
        sheet.cell(1, column).fill = PatternFill("solid", fgColor="E9ECF2")
    sheet.freeze_panes = "A2"


def _row(sheet: Worksheet, number: int, values: Sequence[Any]) -> None:
    for column, value in enumerate(values, 1):
        cell = sheet.cell(number, column, _text(value) or None if isinstance(value, str) else value)
        cell.alignment = _TOP
        if isinstance(cell.value, str):  # or openpyxl would write "=…" as a formula, and "#N/A" as an error
            cell.data_type, cell.quotePrefix = "s", True


def _text(text: str) -> str:
    """Without what XML cannot hold, and shortened visibly where Excel would do it in silence."""
    text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", wording.encodable(text))
    text = text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 13] + "… (shortened)"
