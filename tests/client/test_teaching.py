"""The user's own objects and classes."""

import threading
import time

import psycopg
import pytest
from PIL import Image, ImageDraw

import profidb
from tests import marks

HEART = marks.draw([("heart", 0.5, 0.5, 0.4)])


def hearts(size=256):
    return marks.draw(
        [("heart", 0.25, 0.3, 0.2), ("heart", 0.75, 0.3, 0.16, 0.5), ("circle", 0.5, 0.75, 0.15)], size
    )


def house(windows, scale=1.0, extras=()):
    boxes = [("wall", (0, 40, 100, 110)), ("door", (44, 85, 56, 110)), *extras]
    boxes += [("window", (x, y, x + 12, y + 12)) for x, y in windows]
    roof = {"class": "roof", "outline": [[scale * x, scale * y] for x, y in ((-8, 40), (50, 0), (108, 40))]}
    return [roof, *({"class": name, "box": [scale * side for side in box]} for name, box in boxes)]


ROW = [(8, 50), (32, 50), (56, 50), (80, 50)]
STACK = [(8, 45), (8, 61), (8, 77), (8, 93)]


def test_houses_are_found_by_their_labelled_objects(either):
    either.add(key="row", objects=house(ROW, scale=3))
    either.add(key="stack", objects=house(STACK))
    either.add(key="chimney", objects=house(ROW, extras=[("chimney", (75, 0, 85, 25))]))
    either.add(key="three windows", objects=house(ROW[:3]))
    either.add(key="hut", objects=house(ROW[:1]))

    def found(query, **options):
        return [match.key for match in either.search(objects=query, mode="objects", **options)]

    query = house([(x + 1, y - 1) for x, y in ROW])
    assert found(query)[0] == "row"
    assert found(house(STACK, scale=0.01))[0] == "stack"
    assert set(found(query)) == {"row", "stack", "chimney", "three windows"}
    assert set(found(query, threshold=0)) == {"row", "stack", "chimney"}
    assert len(found(house(ROW[:1]), threshold=0)) == 5  # a stored image may hold more than the query

    assert either.describe(key="hut")["signature"] == {"door": 1, "roof": 1, "wall": 1, "window": 1}
    assert (either.get("hut").supplied, either.original("hut")) == (True, b"")
    assert profidb.ObjectClass("window", "supplied", 0, 16) in either.classes()


def test_teaching_relabels_what_is_stored_as_if_it_were_added_afterwards(either, sql):
    either.add(hearts(), "before")
    either.add(marks.draw([("circle", 0.5, 0.5, 0.3)]), "disc")
    either.add(key="own", objects=[{"class": "leaf", "outline": marks.outline("heart", 50, 50, 40)}])
    untaught = either.describe(key="before")

    assert either.teach("heart", [HEART]) == 1
    either.add(hearts(), "after")
    assert either.describe(key="before") == either.describe(key="after")
    assert either.describe(key="before")["signature"] == {"circle": 1, "heart": 2}
    assert either.describe(key="own")["signature"] == {"leaf": 1}
    assert sql.execute("SELECT count(*) FROM profidb.objects WHERE class = 'heart'").fetchone() == (4,)
    assert profidb.ObjectClass("heart", "taught", 1, 4) in either.classes()

    assert either.forget("heart") == 2
    assert either.describe(key="before") == untaught
    assert "heart" not in [item.name for item in either.classes()]


def test_other_clients_follow_a_change_of_lessons(db, database_url, tmp_path):
    def found(client, **query):
        return [match.key for match in client.search(**query, mode="objects", threshold=0)]

    with profidb.connect(database_url) as searcher, profidb.connect(database_url) as adder:
        adder.add(hearts(), "a")
        untaught = searcher.describe(hearts(300))
        db.teach("heart", [HEART])
        assert found(searcher, source=hearts(300)) == found(searcher, description=untaught) == ["a"]
        adder.add(hearts(), "b")
        hearts().save(tmp_path / "c.png")
        adder.add_many(tmp_path / "c.png", workers=1)
        assert found(searcher, source=hearts(300)) == ["a", "b", "c.png"]
        taught = searcher.describe(hearts(300))
        db.forget("heart")
        assert found(searcher, description=taught) == ["a", "b", "c.png"]


def test_teaching_waits_for_an_image_that_is_being_added(db, database_url, sql):
    teacher = threading.Thread(target=db.teach, args=("heart", [HEART]))
    waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
    with psycopg.connect(database_url) as connection:
        profidb.connect(connection).add(hearts(), "uncommitted")
        teacher.start()
        while teacher.is_alive() and not sql.execute(waiting).rowcount:
            time.sleep(0.01)
    teacher.join()
    assert db.describe(key="uncommitted")["signature"]["heart"] == 2


def test_a_role_that_sees_only_some_images_cannot_teach(sql):
    with sql.transaction(force_rollback=True):
        sql.execute("CREATE ROLE teacher; SELECT profidb.grant_writer('teacher'); SET ROLE teacher")
        db = profidb.connect(sql)
        db.add(hearts(), "a")
        assert db.teach("heart", [HEART]) == 1
        sql.execute("RESET ROLE; ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY; SET ROLE teacher")
        with pytest.raises(profidb.PermissionDeniedError, match="row-level security"):
            db.forget("heart")


def test_examples_add_up_unless_replaced(db):
    arrow = marks.draw([("arrow", 0.5, 0.5, 0.4)])
    db.add(hearts(), "a")
    assert db.teach("sign", [HEART]) == 1
    assert db.teach("sign", [HEART, arrow]) == 0
    assert len(db.lessons()["sign"]) == 2
    assert db.teach("sign", [db.describe(arrow)], replace=True) == 1
    assert "sign" not in db.describe(key="a")["signature"]


def test_a_forgotten_name_stays_where_users_supplied_it(db):
    db.add(key="own", objects=house(ROW))
    for name in ("roof", "star"):
        db.teach(name, [HEART])
        db.forget(name)
    origins = {item.name: item.origin for item in db.classes()}
    assert (origins["roof"], origins["star"]) == ("supplied", "geometric")


def test_bad_lessons_teach_nothing(db):
    for name, examples in (("", [HEART]), ("a\nb", [HEART]), ("heart", []), ("heart", "heart.png")):
        with pytest.raises(profidb.InvalidArgumentError):
            db.teach(name, examples)
    for description in ({}, {"objects": []}, {"objects": [{}]}, {"objects": 5}):
        with pytest.raises(profidb.InvalidArgumentError, match="an example is"):
            db.teach("heart", [description])
    with pytest.raises(profidb.NoShapesError):
        db.teach("heart", [HEART, marks.blank()])
    assert db.lessons() == {}


def test_scores_of_labelled_objects_can_be_read(db):
    db.add(key="same", objects=house(ROW, scale=2))
    db.add(key="chimney", objects=house(ROW, extras=[("chimney", (75, 0, 85, 25))]))
    db.add(marks.mark(1), "logo")
    same, chimney, logo = db.search(objects=house(ROW), mode="objects", threshold=9)
    assert (same.key, chimney.key) == ("same", "chimney")
    assert same.score > 0.95 > chimney.score > 0.4
    assert logo.score < 0.15


def test_a_taught_class_takes_in_no_other_blob(db):
    db.teach("heart", [HEART])
    blobs = [marks.outline(name, 50, 50, 40) for name in ("triangle", "arrow", "circle")]
    blobs += [
        [(10, 40), (60, 10), (95, 45), (45, 95)],
        [(10, 20), (50, 5), (90, 20), (85, 60), (50, 98), (15, 60)],
    ]
    mirrored = [(100 - x, y) for x, y in marks.outline("heart", 50, 50, 25, turn=2)]
    found = []
    for outline in [*blobs, mirrored]:
        picture = Image.new("L", (200, 200), "white")
        ImageDraw.Draw(picture).polygon([(2 * x, 2 * y) for x, y in outline], "black")
        found.append("heart" in db.describe(picture)["signature"])
    assert found == [False] * len(blobs) + [True]
