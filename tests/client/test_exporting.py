from dataclasses import replace

import profidb
from profidb.client import exporting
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
