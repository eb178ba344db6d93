import base64
import csv
import io
from datetime import date
from html.parser import HTMLParser

import pytest
from PIL import Image

from profidb.errors import UnknownKeyError
from profidb.models import Match
from profidb.report.html import html_report, notebook_html
from profidb.report.results import Results
from profidb.report.save import save_report
from profidb.report.table import csv_report
from tests import marks

HOSTILE = '"><script>alert(1)</script>{{ 7 * 7 }}'
SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
    <script>alert(1)</script><circle cx="4" cy="4" r="3"/></svg>"""


def match(key, **metadata):
    whole = {"part": 0, "kind": "whole", "box": [0, 0, 90, 90], "size": [100, 100]}
    device = {"part": 2, "kind": "device", "box": [20, 10, 100, 80], "size": [200, 100]}
    values = {"shape": 0.9, "layout": None, "pcv": None, "signature": 0.5}
    return Match(key, 0.875, metadata, {"query": whole, "match": device, "by": "upright", **values})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def test_a_report_is_dated_and_shows_settings_ranks_metadata_and_the_region():
    results = [Results("query.png", marks.png(1), [match("acme", nice=[9, 42])], ranks=[17])]
    page = Page(html_report(results, lambda key: marks.png(2), {"mode": "layout", "threshold": None}))
    assert page.all("datetime")[0].startswith(date.today().isoformat())
    for expected in ("query.png", "modelayout", "17", "acme", "nice9, 42", "0.875"):
        assert expected in page.text
    assert "threshold" not in page.text
    [region] = [attributes["style"] for _, attributes in page.tags if attributes.get("class") == "region"]
    assert "left: 10.0%; top: 10.0%; right: 50.0%; bottom: 20.0%" in region


def test_a_small_mark_on_a_big_page_is_shown_close_up():
    page = Image.new("L", (1400, 2000), "white")
    page.paste(0, (1100, 200, 1260, 360))
    found = match("scan")
    found.evidence["match"] |= {
        "part": 0,
        "kind": "whole",
        "box": [1100, 200, 1260, 360],
        "size": [1400, 2000],
    }
    [uri] = Page(html_report([Results("q", None, [found])], lambda key: marks.encode(page), {})).all("src")
    shown = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2]))).convert("L")
    assert sum(shown.histogram()[:128]) / (shown.width * shown.height) == pytest.approx(0.64, abs=0.05)


def test_users_text_stays_text_and_pictures_are_fresh_rasters():
    matches = [match(HOSTILE, **{HOSTILE: [HOSTILE]})]
    results = [Results(HOSTILE, SVG, matches, note=HOSTILE), Results("bad", None, [], error=HOSTILE)]
    report = html_report(results, lambda key: SVG, {HOSTILE: {HOSTILE: HOSTILE}}, title=HOSTILE)
    for page in (Page(report), Page(notebook_html(matches, lambda key: SVG))):
        assert "script" not in dict(page.tags)
        assert HOSTILE in page.text
        assert all(target.startswith("#") for target in page.all("href"))
        pictures = [base64.b64decode(uri.removeprefix("data:image/jpeg;base64,")) for uri in page.all("src")]
        assert {Image.open(io.BytesIO(picture)).format for picture in pictures} == {"JPEG"}


def test_what_cannot_be_shown_is_still_reported(tmp_path):
    def source_of(key):
        if key == "removed":
            raise UnknownKeyError(key)
        return b"not an image"

    results = [
        Results("caf\udce9.png", marks.png(1), [match("removed"), match("unreadable")]),
        Results("broken.png", b"junk", [], error="not an image"),
        Results("lonely.png", marks.png(2), []),
    ]
    for name in ("report.html", "report.CSV"):
        save_report(tmp_path / name, results, source_of, {})
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert text.startswith("<!doctype") == name.endswith("html")
        for expected in ("caf\\udce9", "removed", "unreadable", "broken.png", "not an image", "lonely.png"):
            assert expected in text


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=delimiter))


def test_csv_has_a_row_for_each_match_and_a_column_for_each_field():
    header, *rows = cells(
        csv_report([Results("q", None, [match("007", nice=[9, 42]), match("é", score='a "b",\nc')])])
    )
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    assert (first["key"], first["score"], first["layout"], first["metadata.nice"]) == (
        "007",
        "0.8750",
        "",
        "9, 42",
    )
    assert (second["rank"], second["key"], second["metadata.score"]) == ("2", "é", 'a "b",\nc')


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "a;=1+1;", "a\n=1"]
)
def test_no_cell_starts_a_formula_whichever_separator_the_spreadsheet_assumes(text):
    report = csv_report(
        [Results(text, None, [match(text, **{text: text})]), Results("q", None, [], error=text)]
    )
    for delimiter in ",;\t":
        found = [cell for row in cells(report, delimiter) for cell in row]
        assert not [cell for cell in found if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert cells(report)[1][2].replace("'", "") == text


def test_a_low_score_is_not_called_a_match():
    unrelated = [Match("other", 0.05, {}, match("other").evidence)]
    assert "Little likeness" in html_report([Results("q", None, unrelated)], lambda key: None, {})
    assert "Little likeness" in notebook_html(unrelated, lambda key: None)
