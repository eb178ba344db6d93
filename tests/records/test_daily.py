"""Importing day after day."""

import json

import psycopg
import pytest
from click.testing import CliRunner

import profidb
from profidb.cli import cli
from profidb.records import importer
from tests import marks
from tests.records.offices import case, daily, figurative, mark66, nest, st66

OLD = case("1", day="20260101")
NEW = case("1", day="20260301", status="700", owner="Buyer AG", nice=42)


def counts(report):
    assert report.failed == []
    return report.added, report.updated, report.unchanged


def test_a_later_record_updates_and_the_users_fields_stay(db, bring):
    assert counts(bring(daily(OLD))) == (1, 0, 0)
    db.update("US/1", {"client": "ours", "words": "ACMÉ"}, merge=True)
    assert counts(bring(daily(OLD))) == (0, 0, 1)
    assert db.get("US/1").metadata["words"] == "ACMÉ"
    assert counts(bring(daily(NEW))) == (0, 1, 0)
    stored = db.get("US/1").metadata
    assert [stored[name] for name in ("status", "owner", "nice", "client")] == [
        "registered",
        "Buyer AG",
        [42],
        "ours",
    ]
    assert "Secret" not in json.dumps(stored)


@pytest.mark.parametrize("runs", [[[NEW], [OLD]], [[NEW, OLD]], [[OLD, NEW, OLD]]])
def test_an_older_record_never_overwrites_a_newer(db, bring, runs):
    for cases in runs:
        bring(daily(*cases))
    assert db.get("US/1").metadata["owner"] == "Buyer AG"


def test_two_records_of_one_day_do_not_take_turns(db, bring):
    both = daily(OLD, case("1", status="638"))
    assert counts(bring(both)) == (1, 1, 0)
    assert counts(bring(both)) == (0, 0, 2)


def test_a_removed_mark_can_be_imported_again(db, bring, sql):
    bring(daily(NEW))
    db.remove("US/1")
    assert sql.execute("SELECT count(*) FROM profidb.records").fetchone() == (0,)
    assert counts(bring(daily(OLD))) == (1, 0, 0)


@pytest.mark.parametrize(
    ("order", "sent"), [(1, "2021-01-01T08:00:00"), (-1, "2021-01-01T08:00:00"), (1, "")]
)
def test_a_notice_of_deletion_makes_a_mark_dead(db, bring, order, sent):
    record = st66(mark66("5", "BOLT"), sent="2020-01-01T08:00:00")
    notice = st66(mark66("5", feature="", status="", operation="Delete"), sent=sent)
    for document in [*[record, notice][::order], record]:
        bring(document)
    stored = db.get("EM/5").metadata
    assert (stored["status"], stored["words"], stored["kind"]) == ("dead", "BOLT", "word")


def test_a_bare_notice_of_deletion_beats_a_record_of_the_same_time(db, bring):
    sent = "2020-01-01T08:00:00"
    bring(st66(mark66("5", "BOLT", more=nest("MarkCurrentStatusDate", "2020-01-01")), sent=sent))
    notice = st66('<TradeMark operationCode="Delete"/>', sent=sent)
    bring(notice.replace("<TransactionData>", nest("TransactionIdentifier", 5) + "<TransactionData>"))
    assert db.get("EM/5").metadata["status"] == "dead"


def test_an_interrupted_import_resumes(db, bring, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_RECORDS", 2)
    file = daily(*(case(number) for number in range(1, 8)))
    with monkeypatch.context() as patch:
        row = importer._Records._row

        def interrupted(self, found):
            if found.record.number == "6":
                raise KeyboardInterrupt
            return row(self, found)

        patch.setattr(importer._Records, "_row", interrupted)
        with pytest.raises(KeyboardInterrupt):
            bring(file)
    assert counts(bring(file)) == (3, 0, 4)


def test_what_is_a_hit(db, bring):
    db.enable_channels("words")
    db.watch("words", words="ZORBLAX")
    db.watch("logo", marks.png(1))

    def hits():
        found = sorted((hit.watch, hit.key) for hit in db.hits())
        for watch, key in found:
            db.acknowledge(watch, key)
        return found

    old = {"old.xml": daily(case("1", "ZORBLAX"), case("2", "OLD", drawing="3")), "2.png": marks.png(1)}
    assert bring(old, back_file=True).pictures == 1
    assert hits() == []
    bring({"us.xml": daily(case("3", "ZORBLAX")), "eu.xml": figurative("4", "file://4/123456789.JPG", "NEW")})
    assert hits() == [("words", "US/3")]
    bring(daily(*(case(number, "ZORBLAX", day="20260301", status="700") for number in (1, 3))))
    assert hits() == []
    bring({"123456789.png": marks.png(1)})
    assert hits() == [("logo", "EM/4")]


def test_a_writer_imports_in_its_own_transaction(databases, database_url, sql, tmp_path):
    role = f"importer_{sql.info.dbname}"
    databases.roles.append(role)
    sql.execute(f"CREATE ROLE {role}; SELECT profidb.grant_writer('{role}')")
    (tmp_path / "day.xml").write_text(daily(OLD, NEW))
    (tmp_path / "7654321.png").write_bytes(marks.png(1))
    with psycopg.connect(database_url) as connection:
        connection.execute(f"SET ROLE {role}")
        report = profidb.connect(connection).import_records(tmp_path, back_file=True)
        assert (counts(report), report.waiting) == ((1, 1, 0), 1)
        assert connection.execute("SELECT profidb._is_back_file()").fetchone() == (False,)
        connection.rollback()
    assert sql.execute("SELECT count(*) FROM profidb.images").fetchone() == (0,)


def test_the_command(database_url, tmp_path):
    def run(*words):
        return CliRunner().invoke(cli, [*words, "--db", database_url], catch_exceptions=False)

    (tmp_path / "day.xml").write_text(daily(OLD, case(""), case("2", "LION", drawing="3")))
    result = run("import", str(tmp_path), "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["added"], report["no_picture"]) == (1, 2, 1)
    assert report["failed"] == [{"path": f"{tmp_path}/day.xml:4", "reason": "it has no application number"}]
    assert "1 figurative mark without a picture" in run("status").stdout
    assert run("import").exit_code == 2
