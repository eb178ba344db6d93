import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import profidb
from profidb.cli import cli
from profidb.client import exporting
from profidb.database.steps import rows
from tests import marks

KEYS = [
    "../../outside.png",
    "/etc/absolute",
    "007",
    " spaced ",
    "a/b",
    "a",
    "A",
    "=1+1",
    "zażółć\n\x1b",
    "x" * 900,
]


def contents(db):
    for image in db.images():
        objects = [(o["class"], o["outline"], o["colour"]) for o in db.describe(key=image.key)["objects"]]
        yield replace(image, added_at=None), db.original(image.key), objects


def test_an_export_is_read_back_whole(db, databases, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "BATCH_IMAGES", 4)
    monkeypatch.setattr(exporting, "BATCH_BYTES", 2500)
    for seed, key in enumerate(KEYS):
        db.add(marks.png(seed, 96), key, {"nice": [seed + 1], "number": "0042", "Owner": {"name": None}})
    objects = [
        {"class": "sun", "box": [5, 5, 30, 30], "colour": "#ffcc00"},
        {"class": "star", "box": [40, 9, 70, 40]},
    ]
    db.add(key="objects alone", objects=objects)
    db.add(marks.png(20), "objects on pixels", objects=objects)

    folder = tmp_path / "deep" / "er" / "out"
    assert db.export(folder) == len(KEYS) + 2
    assert all(folder in path.parents for path in tmp_path.rglob("*") if path.is_file())

    with profidb.connect(databases.create()) as copy:
        report = copy.add_many(folder, manifest=folder / "manifest.jsonl", workers=1)
        assert (report.added, report.failed) == (len(KEYS) + 2, [])
        assert list(contents(copy)) == list(contents(db))
    assert db.add_many(folder, manifest=folder / "manifest.jsonl", workers=1).unchanged == len(KEYS) + 2


HEART = marks.draw([("heart", 0.5, 0.5, 0.4)])


@pytest.fixture
def worked(db, sql):
    """A database with some of every kind of work."""
    db.add(marks.png(1), "before the watch", {"nice": [9]})
    db.watch("ours", marks.png(1, 160))
    for key in ("open", "opposed"):
        db.add(marks.png(1, 150), key)
    db.acknowledge("ours", "opposed", verdict="oppose", note="A copy")
    db.add(HEART, "heart")
    db.teach("heart", [HEART])
    db.add(key="words", words="Żółw\u2028& Co", metadata={"nice": [25]})
    db.add(key="objects", objects=[{"class": "sun", "box": [5, 5, 30, 30]}])
    sql.execute("""SELECT profidb.store('record', '', '{}', '{"kind": "figurative"}')""")
    db.enqueue(marks.png(2), "open", {"n": 2}, replace=True)
    sql.execute("SELECT profidb._fail(profidb.enqueue('broken', 'x'), 'not an image')")

    sql.execute("""
        INSERT INTO profidb.records
        VALUES ('record', '2024', '{-9007199254740993}', 'a/', ARRAY[sha256('x')]);
        INSERT INTO profidb.waiting_pictures (name, path, digest, content)
        VALUES ('b/', 'b.png', sha256('y'), 'y')
    """)

    db.create_matter("Words", words="ACME")
    matter = db.create_matter("Acme", marks.png(1, 170), nice=[9], client="Acme Ltd")
    db.search_matter(matter, k=3)
    found = db.search_matter(matter, marks.png(1, 140), label="Variant")
    db.judge(matter, "open", "low", search=found.id)
    db.judge(matter, "open", "high", "In use")
    db.add(marks.png(3), "gone")
    db.judge(matter, "gone", "none")
    db.remove("gone")
    return db


def work(db):
    log = [db.matter_search("Acme", entry.id) for entry in db.matter_searches("Acme")]
    ids = [None, *(entry.id for entry in log)]
    jobs = rows("SELECT key, metadata, replace, error, content FROM profidb.jobs ORDER BY id")
    return {
        "marks": [(replace(image, added_at=None), db.original(image.key)) for image in db.images()],
        "classes": (db.classes(), db.lessons()),
        "queue": db.run(jobs),
        "records": db.run(rows("SELECT * FROM profidb.records")),
        "waiting": db.run(rows("SELECT name, path, digest, content, came_at FROM profidb.waiting_pictures")),
        "hits": [(hit.watch, hit.key, hit.score) for hit in db.hits()],
        "verdicts": [replace(verdict, watch_id=None) for verdict in db.verdicts()],
        "matters": [(replace(matter, id=None), db.matter_mark(matter)) for matter in db.matters()],
        "log": [(replace(entry, id=None), db.searched_picture("Acme", entry.id)) for entry in log],
        "shortlist": [replace(mark, search=ids.index(mark.search)) for mark in db.shortlist("Acme")],
    }


def test_all_work_goes_out_and_comes_back(worked, database_url, databases, tmp_path):
    def command(*words):
        result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    folder, target = tmp_path / "out", databases.create()
    assert command("export", folder, "--json", "--db", database_url)["exported"] == 7
    expected = work(worked)
    assert [key for _, key, _ in expected["hits"]] == ["open"]
    with profidb.connect(target) as copy:
        copy.search_matter(copy.create_matter("To use up ids", marks.png(4)))
        copy.remove_matter("To use up ids")
        for counts in ([7, 1, 2, 1, 2], [0, 0, 0, 0, 0]):  # a second run changes nothing
            report = command("restore", folder, "--workers", 1, "--json", "--db", target)
            kinds = ("classes", "queued", "watches", "matters")
            assert [report["marks"]["added"], *(report[kind] for kind in kinds)] == counts
            assert work(copy) == expected


def test_a_damaged_export_is_never_restored_in_silence(db, tmp_path):
    db.add(key="a", words="ACME")
    db.create_matter("Acme", words="ACME")
    folder = tmp_path / "out"
    db.export(folder)
    db.remove_matter("Acme")
    (folder / "classes.jsonl").write_text('{"name": "x", "examples": [[1, 2]]}\n{}\n')
    (folder / "queue.jsonl").write_text("{}\n")
    (folder / "watches.jsonl").write_text('{"name": "x"}\n')
    (folder / "matters.jsonl").write_text("{}\n" + (folder / "matters.jsonl").read_text())
    report = db.restore(folder, workers=1)
    assert (len(report.failed), report.matters, db.lessons()) == (5, 1, {})

    for line, message in (
        ('{"key": "b", "metadata": {}, "file": "../secret.png"}', "outside the export"),
        ('{"key": "b", "meta', "line 1 is damaged"),
    ):
        (folder / "manifest.jsonl").write_text(line)
        with pytest.raises(profidb.InvalidArgumentError, match=message):
            db.restore(folder, workers=1)
    (folder / "matters.jsonl").unlink()
    with pytest.raises(profidb.InvalidArgumentError, match=r"no matters\.jsonl"):
        db.restore(folder)


def test_an_export_of_marks_alone_is_restored(db, tmp_path):
    (tmp_path / "a.png").write_bytes(marks.png(1))
    (tmp_path / "manifest.jsonl").write_text('{"key": "a", "metadata": {"n": 1}, "file": "a.png"}\n')
    assert db.restore(tmp_path, workers=1).marks.added == 1
    assert (db.get("a").metadata, db.original("a")) == ({"n": 1}, marks.png(1))
