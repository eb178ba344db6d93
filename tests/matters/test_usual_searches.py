"""The searches that start a matter, with the real model."""

from tests.marks import encode
from tests.subject.conftest import database_url, things_url  # noqa: F401
from tests.subject.pictures import SIGNS, sign


def test_the_subject_is_searched_among_all_marks_and_under_its_codes(db):
    name, other = list(SIGNS)[:2]
    matter = db.create_matter("Acme", encode(sign(name)))
    searches = db.start_matter(matter, k=3)
    assert (searches[-1].label, searches[-1].matches[0].key) == ("Subject", name)
    assert "no stored mark has a code" in searches.notices[-1]

    db.update(name, {"vienna": ["03.01.01"], "status": "pending"})
    db.update(other, {"vienna": ["03.01.01"], "status": "dead"})
    coded = db.start_matter(matter, k=3, filter={"status": "pending"})[-1]
    assert (coded.label, [match.key for match in coded.matches]) == ("Vienna codes", [name])
    assert "03.01" in coded.settings["filter"]["vienna"]
    assert b"Vienna codes" in db.matter_report(matter, "html")

    for typed in ("status!=dead", ["status=pending", "status!=dead"]):
        coded = db.start_matter(matter, k=3, filter=typed)[-1]
        assert (coded.label, [match.key for match in coded.matches]) == ("Vienna codes", [name])
    assert "names its own" in db.start_matter(matter, k=3, filter=["Vienna=3.1"]).notices[-1]
