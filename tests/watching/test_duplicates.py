import json

from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageOps

from profidb.cli import cli
from profidb.decoding import likeness
from tests import marks
from tests.operations.support import image

HOUSE = [{"class": "roof", "box": [0, 0, 90, 40]}, {"class": "wall", "box": [10, 40, 80, 100]}]


def file(sql, key, picture, *options, **named):
    """Store pixels with another mark's description, which is quick and plays no part here."""
    content = picture if isinstance(picture, bytes) else marks.encode(picture, *options, **named)
    sql.execute("SELECT profidb.store(%s, %s, %s)", [key, content, image(1)[1]])


def label(word, ink="black"):
    picture = marks.draw([("star", 0.5, 0.4, 0.3)], 300, ink)
    ImageDraw.Draw(picture).text((150, 250), word, ink, anchor="mm", font_size=28)
    return picture


def test_copies_are_grouped_and_near_misses_are_not(db, sql, database_url):
    ours = label("AMBER")
    file(sql, "a", ours)
    file(sql, "a same bytes", ours)
    file(sql, "a jpeg", ours, "JPEG", quality=40)
    file(sql, "a small", ours.resize((120, 120)), "JPEG")
    file(sql, "a large", ours.resize((900, 900)), "WEBP")
    file(sql, "a margins", ImageOps.expand(ours, (40, 10), "white"))
    file(sql, "one letter", label("EMBER"))
    file(sql, "red", label("AMBER", "#c62828"))
    file(sql, "mirrored", ImageOps.mirror(ours))
    file(sql, "pale", label("AMBER", "#d8d8d8"))
    file(sql, "pale other", label("WOODY", "#d8d8d8"))
    file(sql, "unreadable", b"not a picture")
    file(sql, "unreadable again", b"not a picture")
    for seed in range(20):
        file(sql, f"m{seed}", marks.mark(seed))
    expected = [
        ["a", "a jpeg", "a large", "a margins", "a same bytes", "a small"],
        ["unreadable", "unreadable again"],
    ]
    assert db.duplicates() == expected
    printed = CliRunner().invoke(cli, ["duplicates", "--json", "--db", database_url], catch_exceptions=False)
    assert [json.loads(line) for line in printed.stdout.splitlines()] == [{"keys": keys} for keys in expected]

    listed = ["m1", "a small", "gone", "red", "a", "m1"]
    assert db.fold(listed) == [["m1"], ["a small", "a"], ["gone"], ["red"]]
    assert (db.fold([]), db.fold("a")) == ([], [["a"]])


def test_marks_without_a_file_go_by_their_words_or_objects(db, sql):
    assert db.duplicates() == []
    for key, words, kind in [
        ("w1", "Acme  Tools", "word"),
        ("w2", "ACME TOOLS", None),
        ("other words", "ACME TOOL", "word"),
        ("picture to come", "ACME TOOLS", "combined"),
        ("another to come", "ACME TOOLS", "combined"),
    ]:
        sql.execute("SELECT profidb.store_words(%s, %s, %s)", [key, words, json.dumps({"kind": kind})])
    db.add(marks.png(1), "logo", {"words": "ACME TOOLS"})
    for key, objects in [("h1", HOUSE), ("h2", HOUSE), ("roof", HOUSE[:1])]:
        db.add(objects=objects, key=key)
    assert db.duplicates() == [["h1", "h2"], ["w1", "w2"]]


def test_more_copies_than_a_picture_has_neighbours_are_one_group(db, sql, monkeypatch):
    monkeypatch.setattr(likeness, "NEIGHBOURS", 3)
    for size in (100, 192):
        for level in range(1, 7):
            picture = marks.mark(3).resize((size, size), Image.Resampling.LANCZOS)
            file(sql, f"{size} {level}", marks.encode(picture) + bytes(level))
    assert [len(keys) for keys in db.duplicates()] == [12]


def test_unlike_pictures_are_never_compared():
    sketches = likeness.sketches([marks.png(seed % 60, 96) for seed in range(61)])
    assert likeness.likely_pairs(sketches) == [(0, 60)]
