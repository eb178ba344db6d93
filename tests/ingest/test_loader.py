import asyncio
import json
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from click.testing import CliRunner

import profidb
from profidb.cli import cli
from profidb.errors import VersionMismatchError
from profidb.files import Item
from profidb.loading import loader
from tests import marks
from tests.ingest.support import blocked, counts, reasons, until, whole_keys
from tests.operations.support import column, restrict
from tests.servers import url_with

HNSW = (
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'profidb' AND indexdef LIKE '%USING hnsw%' ORDER BY 1"
)


def write_manifest(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_every_file_is_counted_once(database_url, sql, tmp_path):
    folder = tmp_path / "logos"
    marks.write_marks(folder, 2)
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("inner.png", marks.png(7))
    (folder / "blank.png").write_bytes(marks.blank())
    (folder / "cut.png").write_bytes(marks.png(3)[:200])
    (folder / "notes.txt").write_text("filed in May")

    result = CliRunner().invoke(
        cli, ["add", str(folder), str(tmp_path / "gone.png"), "--json", "--db", database_url]
    )

    assert result.exit_code == 1
    report = json.loads(result.stdout)
    assert list(report) == ["added", "updated", "unchanged", "failed", "skipped"]
    assert (report["added"], report["updated"], report["unchanged"]) == (3, 0, 0)
    assert [p["path"].rpartition("/")[2] for p in report["failed"]] == ["blank.png", "cut.png", "gone.png"]
    assert report["failed"][0] == {"path": str(folder / "blank.png"), "reason": "no shapes found"}
    assert [problem["path"] for problem in report["skipped"]] == [str(folder / "notes.txt")]
    assert "7/7" in result.stderr
    assert len(whole_keys(sql)) == 3


def test_a_decoder_that_misbehaves_fails_only_its_own_file(db, sql, traps, tmp_path):
    marks.write_marks(tmp_path / "in", 3)
    words = ["crash", "bug", *(["swell"] if sys.platform == "linux" else [])]
    for word in words:
        (tmp_path / "in" / f"{word}.png").write_bytes(marks.png(9) + b" " + word.encode())

    failed = reasons(db.add_many(tmp_path / "in"))

    causes = {"crash": "crashed (Segmentation fault", "bug": "IndexError: tile 7", "swell": "out of memory"}
    assert len(failed) == len(words)
    assert all(causes[word] in failed[f"{word}.png"] for word in words)
    assert len(whole_keys(sql)) == 3


def test_a_second_run_extracts_only_what_it_replaces(db, traps, tmp_path):
    folder = tmp_path / "in"
    paths = marks.write_marks(folder, 3)
    assert counts(db.add_many(folder, workers=1)) == (3, 0, 0, 0, 0)
    assert counts(db.add_many(folder)) == (0, 0, 3, 0, 0)

    rows = [{"file": path.name, "key": f"in/{path.name}", "metadata": {"nice": [9]}} for path in paths]
    manifest = write_manifest(tmp_path / "rows.jsonl", rows)
    assert counts(db.add_many(folder, manifest=manifest)) == (0, 3, 0, 0, 0)
    assert counts(db.add_many(folder, manifest=manifest)) == (0, 0, 3, 0, 0)

    paths[0].write_bytes(marks.png(8))
    assert "already holds another image" in reasons(db.add_many(folder))[paths[0].name]
    assert traps.decoded() == 3

    assert counts(db.add_many(folder, replace=True)) == (0, 1, 2, 0, 0)
    assert traps.decoded() == 4
    assert db.original("in/mark-000.png") == marks.png(8)
    assert db.get("in/mark-000.png").metadata == {"nice": [9]}


def test_of_two_files_with_one_key_the_second_is_reported_even_with_replace(db, tmp_path):
    paths = []
    for folder, seed in (("a", 1), ("b", 2), ("c", 1)):
        (tmp_path / folder).mkdir()
        paths.append(tmp_path / folder / "logo.png")
        paths[-1].write_bytes(marks.png(seed))

    report = db.add_many(paths, replace=True, workers=1)

    assert counts(report) == (1, 0, 1, 1, 0)
    assert report.failed[0].path == str(paths[1])
    assert str(paths[0]) in report.failed[0].reason
    assert db.original("logo.png") == marks.png(1)


def test_rows_and_files_that_lack_each_other_are_reported(db, tmp_path):
    marks.write_marks(tmp_path / "in", 2)
    (tmp_path / "rows.csv").write_text("file,key\nmark-000.png,007\nlost.png,008\n")
    report = db.add_many(tmp_path / "in", manifest=tmp_path / "rows.csv", workers=1)
    assert counts(report) == (1, 0, 0, 2, 0)
    assert "lost.png" in str(report.failed)
    assert "mark-001.png" in str(report.failed)


def test_a_row_that_the_database_refuses_fails_alone(db, sql, tmp_path, monkeypatch):
    sql.execute("ALTER TABLE profidb.images ADD CONSTRAINT house_rule CHECK (key <> 'banned')")
    entries = {
        "fine": {"name": "é"},
        "nul": {"name": "a\0b"},
        "nan": {"fee": float("nan")},
        "also fine": None,
        "surrogate": {"name": "\udc80"},
        "banned": None,
        "k" * 9000: None,
    }
    paths = marks.write_marks(tmp_path, len(entries))
    items = [
        Item(key, key[:9], str(path), metadata=metadata)
        for path, (key, metadata) in zip(paths, entries.items(), strict=True)
    ]
    monkeypatch.setattr(loader, "walk", lambda *_: items)  # past the manifest reader's own checks

    failed = reasons(db.add_many(paths, workers=1))

    assert whole_keys(sql) == ["also fine", "fine"]
    causes = {
        "nul": "u0000",
        "nan": "NaN",
        "surrogate": "surrogate",
        "banned": "house_rule",
        "k" * 9: "2,000",
    }
    assert {name: cause for name, cause in causes.items() if cause in failed[name]} == causes


def test_a_policy_refuses_only_the_rows_that_break_it(database_url, databases, sql, tmp_path):
    role = f"tenant_{sql.info.dbname}"
    databases.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
    databases.roles.append(role)
    sql.execute("SELECT profidb.grant_writer(%s)", [role])
    restrict(sql, role, "a")
    paths = marks.write_marks(tmp_path / "in", 3)
    rows = [{"file": p.name, "metadata": {"tenant": tenant}} for p, tenant in zip(paths, "aba", strict=True)]
    with profidb.connect(url_with(database_url, user=role, password=role)) as tenant:
        report = tenant.add_many(paths, manifest=write_manifest(tmp_path / "rows.jsonl", rows), workers=1)
    assert counts(report) == (2, 0, 0, 1, 0)
    assert "row-level security" in reasons(report)["mark-001.png"]


def test_several_writers_count_as_one(db, sql, tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "PROCESSES_PER_WRITER", 0.25)
    monkeypatch.setattr(loader, "BATCH_IMAGES", 2)
    paths = marks.write_marks(tmp_path / "a", 12) + marks.write_marks(tmp_path / "b", [11, 10])
    assert counts(db.add_many(paths, workers=1)) == (12, 0, 2, 0, 0)
    assert len(whole_keys(sql)) == 12


def test_coco_objects_take_the_place_of_segmentation(database_url, db, tmp_path):
    marks.write_marks(tmp_path / "in", 1)
    coco = {
        "images": [{"id": 1, "file_name": "mark-000.png", "width": 192, "height": 192}],
        "categories": [{"id": 1, "name": "roof"}, {"id": 2, "name": "door"}],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 1, "bbox": [20, 20, 150, 50]},
            {"id": 2, "image_id": 1, "category_id": 2, "bbox": [80, 110, 30, 60]},
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    arguments = ["add", str(tmp_path / "in"), "--coco", str(tmp_path / "coco.json"), "--db", database_url]
    assert CliRunner().invoke(cli, arguments).stdout.startswith("1 added")
    assert db.describe(key="in/mark-000.png")["signature"] == {"roof": 1, "door": 1}
    assert CliRunner().invoke(cli, arguments).stdout.startswith("0 added, 0 updated, 1 unchanged")


def test_classes_taught_before_and_during_a_load_apply(db, sql, traps, tmp_path):
    db.teach("heart", [marks.draw([("heart", 0.5, 0.5, 0.4)])])
    picture = marks.draw([("heart", 0.25, 0.5, 0.2), ("arrow", 0.75, 0.5, 0.2)])
    (tmp_path / "both.png").write_bytes(marks.encode(picture) + b" gate")
    with ThreadPoolExecutor() as threads:
        load = threads.submit(db.add_many, tmp_path / "both.png")
        until(traps.stuck)
        db.teach("arrow", [marks.draw([("arrow", 0.5, 0.5, 0.4)])])
        traps.open_gate()
        assert load.result().added == 1
    assert column(sql, "SELECT class FROM profidb.objects ORDER BY 1") == ["arrow", "heart"]


def test_another_extractor_version_stops_the_load(db, sql, tmp_path):
    sql.execute("UPDATE profidb.channels SET version = 99, oldest = 99 WHERE name = 'drawing'")
    with pytest.raises(VersionMismatchError):
        db.add_many(marks.write_marks(tmp_path, 1))


def test_the_callers_transaction_stays_the_callers(database_url, sql, tmp_path):
    sql.execute("ALTER TABLE profidb.images ADD CHECK (key <> 'mark-001.png')")
    with psycopg.connect(database_url, row_factory=psycopg.rows.dict_row) as connection:
        report = profidb.connect(connection).add_many(marks.write_marks(tmp_path, 3), workers=1)
        assert counts(report) == (2, 0, 0, 1, 0)
        assert connection.execute("SELECT count(*) FROM profidb.images").fetchone() == {"count": 2}
        assert whole_keys(sql) == []
        connection.rollback()
    assert whole_keys(sql) == []


def test_async_loads_leave_the_loop_free_and_can_be_cancelled(database_url, sql, traps, tmp_path):
    sql.execute("ALTER TABLE profidb.images ADD CHECK (key <> 'mark-001.png')")
    (tmp_path / "slow.png").write_bytes(marks.png(9) + b" gate")

    async def main():
        async with await psycopg.AsyncConnection.connect(database_url) as connection:
            db = await profidb.connect_async(connection)
            report = await db.add_many(marks.write_marks(tmp_path, 3), workers=1)
            assert counts(report) == (2, 0, 0, 1, 0)
            assert whole_keys(sql) == []

            load = asyncio.create_task(db.add_many(tmp_path / "slow.png"))
            await asyncio.to_thread(until, traps.stuck)
            load.cancel()
            asyncio.get_running_loop().call_later(0.05, traps.open_gate)
            with pytest.raises(asyncio.CancelledError):
                await load

    asyncio.run(main())
    assert whole_keys(sql) == ["mark-000.png", "mark-002.png"]


def test_a_load_killed_in_the_middle_of_a_batch_resumes(database_url, db, sql, traps, start, tmp_path):
    keys = [f"in/{path.name}" for path in marks.write_marks(tmp_path / "in", 200, size=64)]
    indexes = column(sql, HNSW)
    small_batches = (
        "import profidb.cli, profidb.loading.loader as loader;"
        "loader.BATCH_IMAGES, loader.BATCH_SECONDS = 80, 3600; profidb.cli.main()"
    )
    sql.execute(
        """
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
        CREATE TRIGGER pause BEFORE INSERT ON profidb.images
        FOR EACH ROW WHEN (NEW.key = 'in/mark-100.png') EXECUTE FUNCTION pause();
        SELECT pg_advisory_lock(1)
        """
    )
    process = start("-c", small_batches, "add", tmp_path / "in", "--db", database_url)
    until(lambda: blocked(sql))
    until(lambda: traps.decoded() == 200)  # extraction goes on while the database is busy
    process.kill()
    process.wait()
    sql.execute("SELECT pg_advisory_unlock(1)")

    assert whole_keys(sql) == keys[:80]
    assert column(sql, HNSW) == []
    assert db.search(tmp_path / "in/mark-005.png", k=1)[0].key == keys[5]

    assert counts(db.add_many(tmp_path / "in")) == (120, 0, 80, 0, 0)
    assert whole_keys(sql) == keys
    assert column(sql, HNSW) == indexes != []
