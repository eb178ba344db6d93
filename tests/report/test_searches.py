"""Reports of real searches."""

import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.errors import UnknownKeyError
from profidb.report.formats import MEDIA_TYPES
from tests import marks
from tests.report.test_reports import Page, cells, text_of


@pytest.fixture
def register(db):
    for seed in range(5):
        fields = {"nice": [9 if seed else 25], "filed": f"202{seed}-03-04", "owner": f"Owner {seed}"}
        db.add(marks.png(seed), f"m{seed}", fields)
    return db


def test_every_format_says_what_was_searched_and_that_the_list_was_cut(register, database_url, tmp_path):
    register.enqueue(marks.png(9), "waiting")
    for format in MEDIA_TYPES:
        path = tmp_path / f"report.{format}"
        arguments = ["search", "--key", "m1", "-k", "2", "--filter", "nice=9", "--report", str(path)]
        assert (
            CliRunner().invoke(cli, [*arguments, "--db", database_url], catch_exceptions=False).exit_code == 0
        )
        text = text_of(path.read_bytes(), format)
        for expected in (
            "4 of the 5 marks in the collection",
            "latest filing date among them is 4 March 2024",
            "cut after the closest 2 marks",
            "1 mark still waiting to be added",
            "Nice class is 9",
        ):
            assert expected in text, format


def test_an_unknown_suffix_is_refused_before_the_search(tmp_path):
    result = CliRunner().invoke(cli, ["search", "--key", "m1", "--report", str(tmp_path / "report.txt")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert ".pdf, .html, .xlsx or .csv" in result.stderr


def test_ticked_marks_are_reported_though_they_are_not_among_the_matches(register):
    ranked = register.search(marks.png(2), k=5, mode="shape")
    ticked = [ranked[4].key, ranked[1].key]
    header, *rows = cells(register.search_report(marks.png(2), format="csv", keys=ticked, k=2, mode="shape"))
    assert header[1:4] == ["rank", "key", "score"]
    assert [row[1:4] for row in rows] == [
        ["2", ranked[1].key, f"{ranked[1].score:.4f}"],
        ["", ranked[4].key, f"{ranked[4].score:.4f}"],
    ]
    with pytest.raises(UnknownKeyError, match="gone"):
        register.search_report(marks.png(2), format="csv", keys=["gone"])


def test_a_cropped_or_picked_query_is_shown_whole_with_the_part_framed(db):
    db.add(marks.draw([("star", 0.5, 0.5, 0.4)]), "star")
    query = marks.draw([("star", 0.25, 0.25, 0.2), ("heart", 0.75, 0.75, 0.2)], size=200)
    objects = db.describe(query)["objects"]
    star = min(range(len(objects)), key=lambda number: objects[number]["centroid"])
    for part in ({"crop": (0, 0, 100, 100)}, {"select": [star]}):
        page = Page(db.search_report(query, format="html", **part))
        assert "Only a part of the query was searched" in page.text
        assert len(page.frames()) == 2  # at the head, and beside the match
        for style in page.frames():
            edges = dict(rule.strip().split(": ") for rule in style.split(";"))
            assert all(49 < float(edges[edge].rstrip("%")) < 65 for edge in ("right", "bottom"))


def test_a_ticked_word_mark_has_the_score_that_the_search_gives_it(db, sql):
    sql.execute("SELECT profidb.enable_channel('words')")
    for words in ("KOLA", "COLAS"):
        db.add(key=words, words=words)
    _, second = db.search(words="Kola")
    _, row = cells(db.search_report(words="Kola", format="csv", keys=[second.key], k=1))
    assert row[2:4] == [second.key, f"{second.score:.4f}"]
