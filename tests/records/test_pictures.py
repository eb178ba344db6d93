"""Joining pictures to records."""

import base64
import io
import zipfile

from tests import marks
from tests.records.offices import case, daily, figurative, mark66, nest, st66

ONE, TWO, THREE = (marks.png(seed, 96) for seed in (1, 2, 3))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def counts(report):
    assert report.failed == []
    return report.added, report.updated, report.unchanged, report.pictures, report.waiting, report.no_picture


def test_records_and_pictures_come_in_any_order(db, bring, sql):
    def record(n):
        return figurative(f"01800000{n}", f"file://018/01800000{n}/00016000000{n}.JPG", "LION")

    def picture(n):
        return f"images/018/01800000{n}/00016000000{n}.JPG"

    first = {
        "marks.zip": zipped({"1.xml": record(1), "2.xml": record(2)}),
        "images.zip": zipped({picture(1): ONE, picture(3): THREE}),
    }
    assert counts(bring(first)) == (2, 0, 0, 1, 1, 1)
    assert counts(bring(first)) == (0, 0, 2, 0, 1, 1)
    assert db.coverage()["no_picture"] == db.status().no_picture == 1
    assert counts(bring({"3.xml": record(3), picture(2): TWO})) == (1, 1, 0, 2, 0, 0)
    assert [db.original(f"EM/01800000{n}") for n in (1, 2, 3)] == [ONE, TWO, THREE]
    assert db.search(TWO, k=1)[0].metadata["words"] == "LION"

    ids = sql.execute("SELECT id FROM profidb.images ORDER BY id").fetchall()
    later = st66(mark66("018000001", status="Expired", feature="Figurative"), sent="2030-01-01")
    assert counts(bring({"1.xml": later, picture(1): ONE})) == (0, 1, 0, 0, 0, 0)
    assert sql.execute("SELECT id FROM profidb.images ORDER BY id").fetchall() == ids  # not extracted again


def test_a_mark_in_standard_characters_takes_no_picture(db, bring):
    assert bring({"99000001.png": ONE}).waiting == 1
    report = bring({"day.xml": daily(case("99000001"), case("99000002")), "99000002.png": TWO})
    assert counts(report) == (2, 0, 0, 0, 0, 0)
    assert ["is a word mark" in skipped.reason for skipped in report.skipped] == [True, True]
    assert db.status().objects == 0


def test_commonplace_names_go_by_their_folders(db, bring):
    files = {"a/r.xml": figurative("1", "logo.png"), "b/r.xml": figurative("2", "logo.png")}
    files |= {"a/logo.png": ONE, "b/logo.png": TWO, "c/logo.png": THREE}
    files |= {"d/r.xml": figurative("4", "fish.png"), "pictures/fish.png": ONE}
    assert counts(bring(files)) == (3, 0, 0, 3, 1, 0)
    assert counts(bring({"c/r.xml": figurative("3", "logo.png")})) == (1, 0, 0, 1, 0, 0)
    assert [db.original(f"EM/{n}") for n in (1, 2, 3, 4)] == [ONE, TWO, THREE, ONE]


def test_a_record_cannot_name_a_file_outside_what_was_given(db, bring, tmp_path):
    (tmp_path / "private.png").write_bytes(ONE)
    files = {
        "1.xml": figurative("1", (tmp_path / "private.png").as_uri()),
        "2.xml": figurative("2", "../private.png"),
    }
    assert counts(bring(files)) == (2, 0, 0, 0, 0, 2)


def test_a_new_picture_replaces_the_offices_but_not_the_users(db, bring):
    def day(date, picture):
        return {"day.xml": daily(case("99000001", drawing="2", day=date)), "99000001.png": picture}

    bring(day("20260201", ONE))
    assert counts(bring(day("20260301", TWO))) == (0, 1, 0, 1, 0, 0)
    for older in (day("20260101", THREE), {"99000001.png": ONE}):
        assert counts(bring(older)) == (0, 0, 1, 0, 0, 0)
    assert db.original("US/99000001") == TWO

    db.add(marks.png(4), "US/99000001", replace=True)
    assert "by other means" in bring(day("20260401", THREE)).skipped[0].reason
    assert db.original("US/99000001") == marks.png(4)


def test_a_bad_picture_leaves_its_record_and_an_embedded_one_is_used(db, bring):
    inside = nest("MarkImageDetails/MarkImage/MarkImageBinary", base64.b64encode(ONE).decode())
    files = {
        "1.xml": st66(mark66("1", feature="Figurative", more=inside)),
        "2.xml": figurative("2", "fish.png"),
    }
    report = bring(files | {"fish.png": ONE[:100], "stray.png": b"<html>"})
    assert sorted(failed.path.rpartition("/")[2] for failed in report.failed) == ["fish.png", "stray.png"]
    assert (report.added, report.pictures, report.waiting, report.no_picture) == (2, 1, 0, 1)
    assert db.original("EM/1") == ONE
    assert counts(bring(files)) == (0, 0, 2, 0, 0, 1)
