"""Which of an office's records are hits."""

import pytest

from tests import marks
from tests.records.offices import case, daily, figurative
from tests.watching.support import OURS, watch


@pytest.fixture
def bring(db, tmp_path_factory):
    """Import one file, and give the keys of the open hits."""

    def bring(name, content, **options):
        path = tmp_path_factory.mktemp("office") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        assert db.import_records(path, workers=1, **options).failed == []
        return sorted(hit.key for hit in db.hits())

    return bring


def test_a_filing_that_is_new_to_the_collection_is_a_hit_and_a_new_status_is_not(sql, db, bring):
    sql.execute("SELECT profidb.enable_channel('words')")
    bring("0.xml", daily(case(1, "ZENTRIK")))
    db.watch("ours", words="Zentrik")
    assert bring("1.xml", daily(case(2, "ZENTRIK")), back_file=True) == []
    assert bring("2.xml", daily(case(3, "ZENTRIK"), case(4, "ZENTRIC", day="19990101"))) == ["US/3", "US/4"]
    db.acknowledge("ours", "US/3")
    registered = [case(number, "ZENTRIK", status="700", day="20260601") for number in (1, 2, 3)]
    assert bring("3.xml", daily(*registered)) == ["US/4"]
    assert db.get("US/3").metadata["status"] == "registered"


def test_a_picture_that_comes_later_is_a_hit_unless_both_are_old(sql, bring):
    for number in (1, 2):
        bring("old.xml", figurative(number, f"{number}.png"))
    watch(sql)
    assert bring("new.xml", figurative(3, "3.png")) == []
    assert bring("1.png", marks.png(OURS)) == ["EM/1"]
    assert bring("2.png", marks.png(OURS), back_file=True) == ["EM/1"]
    assert bring("3.png", marks.png(OURS), back_file=True) == ["EM/1", "EM/3"]
