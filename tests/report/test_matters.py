"""The report of a clearance."""

import pytest

from profidb.report.formats import MEDIA_TYPES
from tests import marks
from tests.report.test_reports import Page, text_of


@pytest.fixture
def matter(db):
    for seed in range(4):
        fields = {"nice": [9, 25], "filed": f"202{seed}-03-04", "owner": f"Owner {seed}", "status": "pending"}
        db.add(marks.png(seed), f"m{seed}", fields)
    db.enqueue(marks.png(9), "waiting")
    matter = db.create_matter("Comet", marks.png(1, 260), nice=[9], client="Comet Ltd")
    whole = db.search_matter(matter, k=3, label="Whole mark")
    other = db.search_matter(matter, marks.png(2), mode="shape", filter={"nice": 9})
    db.judge(matter, "m2", "low", "Other goods", search=other.id)
    db.judge(matter, "m1", "high", "Oppose by June", search=whole.id)
    db.judge(matter, "m3", search=other.id)
    return matter


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_every_format_has_the_verdicts_the_records_and_the_searches(db, matter, format):
    text = text_of(db.matter_report(matter, format), format)
    assert text.index("m1") < text.index("m2") < text.index("m3")
    for expected in (
        "Comet",
        "Owner 1",
        "pending",
        "Oppose by June",
        "Very alike: one drawing is a near copy",
        "4 marks in the collection",
        "4 March 2023",
        "cut after the closest 3 marks",
        "the shapes in their drawings",
        "1 mark still waiting to be added",
    ):
        assert expected in text


def test_the_pages_go_from_the_mark_by_risk_to_what_was_searched(db, matter):
    for format in ("pdf", "html"):
        text = text_of(db.matter_report(matter, format), format)
        order = (
            "Comet Ltd",
            "1 High risk",
            "0 Medium risk",
            "1 Not assessed",
            "shares 9",
            "What was searched",
        )
        places = [text.index(words) for words in order]
        assert places == sorted(places)

    # The client's mark at the head; then each mark beside the query that found it.
    _, *pairs = Page(db.matter_report(matter, "html")).all("src")
    own, _, other, _, again, _ = pairs
    assert own != other == again


def test_a_mark_that_changed_or_went_after_its_verdict_is_said_to(db, matter):
    db.add(marks.png(7), "m1", replace=True)
    db.remove("m2")
    text = text_of(db.matter_report(matter), "pdf")
    for expected in ("have changed since it was assessed", "has since been removed", "Owner 2"):
        assert expected in text


def test_a_mark_found_by_typed_words_stands_beside_those_words(db, sql):
    sql.execute("SELECT profidb.enable_channel('words')")
    db.add(key="w", words="KOMMET")
    matter = db.create_matter("Clearance", words="METEOR")
    db.judge(matter, "w", "high", search=db.search_matter(matter, words="COMET").id)
    assert "COMET Query KOMMET Mark found" in text_of(db.matter_report(matter), "pdf")
