import base64
import csv
import io
import unicodedata
from datetime import date
from html.parser import HTMLParser

import openpyxl
import pypdfium2
import pytest
from PIL import Image

from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.models import Match
from profidb.report import wording
from profidb.report.building import report_of_results
from profidb.report.figures import Figures
from profidb.report.formats import MEDIA_TYPES, render
from profidb.report.pages import notebook_html
from profidb.report.results import Results
from profidb.report.save import save_report
from tests import marks

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }} #panic() *x* $y$'
SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
    <script>alert(1)</script><circle cx="4" cy="4" r="3"/></svg>"""


def match(key, **metadata):
    whole = {"part": 0, "kind": "whole", "box": [0, 0, 90, 90], "size": [100, 100]}
    device = {"part": 2, "kind": "device", "box": [20, 10, 100, 80], "size": [200, 100]}
    values = {"shape": 0.9, "layout": None, "pcv": None, "signature": 0.5}
    fused = {
        "channel": "drawing",
        "reason": "the devices are alike",
        "channels": {"drawing": {"score": 0.875}},
    }
    return Match(key, 0.875, metadata, {"query": whole, "match": device, "by": "upright", **values, **fused})


def word_match(key, **metadata):
    evidence = {"channel": "words", "reason": "they sound alike", "channels": {"words": {"score": 0.7}}}
    return Match(key, 0.7, metadata, evidence)


def written(format, results, source_of=lambda key: None, settings=None, title=None):
    return render(report_of_results(results, settings or {}, title), format, Figures(source_of))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html if isinstance(html, str) else html.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    def frames(self):
        return [attributes["style"] for _, attributes in self.tags if attributes.get("class") == "region"]


def cells(content, delimiter=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


def text_of(content, format):
    """What a reader sees, with each run of white space as one blank."""
    if format == "pdf":
        with pypdfium2.PdfDocument(content) as document:
            text = " ".join(page.get_textpage().get_text_range() for page in document)
    elif format == "xlsx":
        book = openpyxl.load_workbook(io.BytesIO(content))
        text = " ".join(str(value) for sheet in book for row in sheet.values for value in row if value)
    else:
        text = Page(content).text if format == "html" else " ".join(map(" ".join, cells(content)))
    return " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())


def test_a_page_is_dated_and_shows_settings_ranks_the_record_and_the_region():
    results = [
        Results("query.png", marks.png(1), [match("acme", nice=[9, 42], filed="2021-03-04")], ranks=[17])
    ]
    page = Page(written("html", results, lambda key: marks.png(2), {"mode": "layout", "threshold": None}))
    assert page.all("datetime")[0].startswith(date.today().isoformat())
    for expected in ("query.png", "are arranged", "17", "acme", "Classes9, 42", "4 March 2021", "0.88"):
        assert expected in page.text
    assert "left out" not in page.text
    [region] = page.frames()
    assert "left: 10.0%; top: 10.0%; right: 50.0%; bottom: 20.0%" in region


def test_a_small_mark_on_a_big_page_is_shown_close_up():
    page = Image.new("L", (1400, 2000), "white")
    page.paste(0, (1100, 200, 1260, 360))
    found = match("scan")
    found.evidence["match"] = {
        "part": 0,
        "kind": "whole",
        "box": [1100, 200, 1260, 360],
        "size": [1400, 2000],
    }
    [uri] = Page(written("html", [Results("q", None, [found])], lambda key: marks.encode(page))).all("src")
    shown = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).convert("L")
    assert sum(shown.histogram()[:128]) / (shown.width * shown.height) == pytest.approx(0.64, abs=0.05)


def test_a_logo_cropped_from_a_page_is_shown_close_up():
    page = Image.new("L", (1400, 2000), "white")
    page.paste(0, (500, 200, 800, 320))
    query = Results("q", marks.encode(page), [], crop=(500, 200, 800, 320))
    [uri] = Page(written("html", [query], lambda key: None)).all("src")
    shown = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).convert("L")
    assert sum(shown.histogram()[:128]) / (shown.width * shown.height) > 0.08


def test_users_text_stays_text_and_pictures_are_fresh_rasters():
    matches = [match(MARKUP, **{MARKUP: [MARKUP]}), word_match("w", words=MARKUP)]
    results = [Results(MARKUP, SVG, matches, note=MARKUP), Results("bad", None, [], error=MARKUP)]
    arguments = results, {MARKUP: SVG}.get, {MARKUP: {MARKUP: MARKUP}}, MARKUP
    for page in (Page(written("html", *arguments)), Page(notebook_html(matches, {MARKUP: SVG}.get))):
        assert "script" not in dict(page.tags)
        assert MARKUP in page.text
        assert all(target.startswith("#") for target in page.all("href"))
        pictures = [base64.b64decode(uri.removeprefix("data:image/jpeg;base64,")) for uri in page.all("src")]
        assert {Image.open(io.BytesIO(picture)).format for picture in pictures} == {"JPEG"}
    assert "#panic() *x* $y$" in text_of(written("pdf", *arguments), "pdf")


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_what_cannot_be_shown_is_still_reported(tmp_path, format):
    def source_of(key):
        if key == "removed":
            raise UnknownKeyError(key)
        return b"not an image"

    results = [
        Results("caf\udce9.png", marks.png(1), [match("removed", owner="a\x01b"), match("unreadable")]),
        Results("broken.png", b"junk", [], error="not an image"),
        Results("lonely.png", marks.png(2), []),
    ]
    path = tmp_path / f"report.{format.upper()}"
    save_report(path, results, source_of, {})
    text = text_of(path.read_bytes(), format)
    for expected in ("caf", "removed", "unreadable", "broken.png", "not an image", "lonely.png"):
        assert expected in text


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InvalidArgumentError, match=r"\.pdf, \.html, \.xlsx or \.csv"):
        save_report(tmp_path / "report.docx", [], lambda key: None, {})
    assert not list(tmp_path.iterdir())


def test_names_in_any_script_have_glyphs_in_the_pdf():
    names = [
        "Żółć Đạt",
        "Ромашка",
        "Ωμέγα",
        "株式会社さくら",
        "臺灣啤酒",
        "삼성전자",
        "ไทย",
        "भारत",
        "தமிழ்",
        "שלום",
        "سلام",
    ]
    matches = [word_match(f"w{number}", words=name, owner=name) for number, name in enumerate(names)]
    content = written("pdf", [Results("q", None, matches)])
    text = text_of(content, "pdf")
    # Right-to-left and reordered scripts come back from a PDF in the order of their glyphs.
    assert [name for name in names if not set(name) <= set(text)] == []
    assert all(name in text for name in names[:6])
    for script in ("CJK", "Thai", "Devanagari", "Tamil", "Hebrew", "Arabic"):
        assert f"NotoSans{script}".encode() in content


def test_a_note_that_is_longer_than_a_page_is_printed_whole():
    note = "\n".join(f"line {number}" for number in range(150))
    found = type("Judged", (Match,), {"risk": "high", "note": note})("acme", 0.7, {}, word_match("").evidence)
    content = written("pdf", [Results("q", None, [found])])
    with pypdfium2.PdfDocument(content) as document:  # text that ran off a page is not within its bounds
        text = " ".join(page.get_textpage().get_text_bounded() for page in document)
    assert [number for number in range(150) if f"line {number}" not in text] == []


def test_csv_has_a_row_for_each_match_and_a_column_for_each_field():
    matches = [match("007", nice=[9, 42]), word_match("é", score='a "b",\nc')]
    header, *rows = cells(written("csv", [Results("q", None, matches)], settings={"exact": True}))
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    assert [first[name] for name in ("key", "score", "layout", "metadata.nice")] == [
        "007",
        "0.8750",
        "",
        "9, 42",
    ]
    assert (second["rank"], second["key"], second["metadata.score"]) == ("2", "é", 'a "b",\nc')
    assert second["date"].startswith(date.today().isoformat())
    assert "compared in full" in second["settings"]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1+1;", "a\n=1"]
)
def test_no_cell_starts_a_formula_whichever_separator_the_spreadsheet_assumes(text):
    results = [Results(text, None, [match(text, **{text: text})]), Results("q", None, [], error=text)]
    report = written("csv", results)
    for delimiter in ",;\t":
        found = [cell for row in cells(report, delimiter) for cell in row]
        assert not [cell for cell in found if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert cells(report)[1][2].replace("'", "") == text


def test_a_workbook_keeps_keys_and_formulas_as_text():
    matches = [match("007", owner="=1+1", **{"=A1": "#N/A"})]
    book = openpyxl.load_workbook(
        io.BytesIO(written("xlsx", [Results("=q", None, matches)], lambda key: SVG))
    )
    row = dict(zip(*book["Marks"].values, strict=True))
    assert (row["Key"], row["Likeness"], row["Owner"], row["=A1"]) == ("007", 0.875, "=1+1", "#N/A")
    assert {cell.data_type for sheet in book for line in sheet for cell in line} == {"s", "n"}


def test_a_low_score_is_not_called_a_match():
    unrelated = [Match("other", 0.05, {}, match("other").evidence)]
    assert "Little likeness" in Page(written("html", [Results("q", None, unrelated)])).text
    assert "Little likeness" in notebook_html(unrelated, lambda key: None)


def test_classes_shared_with_the_client_are_pointed_out():
    assert wording.record({"nice": ["09", 25, 42]}, (9, 2, 42)) == [
        ("Classes", "09, 25, 42 (shares 9 and 42)")
    ]


@pytest.mark.parametrize(
    ("name", "font"), [("东风汽车", b"CJKsc"), ("臺灣啤酒產業", b"CJKtc"), ("株式会社", b"CJKjp")]
)
def test_chinese_and_japanese_names_get_their_own_forms(name, font):
    assert font in written("pdf", [Results("q", None, [word_match("w", owner=name)])])


@pytest.mark.parametrize(("kind", "warned"), [("combined", True), ("word", False)])
def test_a_mark_without_its_picture_does_not_pass_for_a_word_mark(kind, warned):
    results = [Results("query", marks.png(1), [word_match("a", words="ACME", kind=kind)])]
    assert (wording.NO_PICTURE in written("html", results).decode()) == warned


def test_joint_owners_stay_apart():
    record = wording.record({"owner": ["Acme, Inc.", "Bolt AG"], "owner_id": ["1", "2"]})
    assert record == [("Owner", "Acme, Inc.; Bolt AG"), ("Owner's no.", "1, 2")]
