import hashlib
import io

import numpy as np
import pytest

import profidb
from tests import marks


def test_an_image_from_adding_to_removal(either, tmp_path):
    [path] = marks.write_marks(tmp_path, 1)
    key = path.name
    assert either.add(path, metadata={"nice": [9]}) == "added"
    assert either.add(path) == "unchanged"
    assert either.add(path, metadata={"nice": [42]}) == "updated"
    image = either.get(key)
    assert (image.metadata, image.width, image.supplied) == ({"nice": [42]}, 192, False)
    assert image.digest == hashlib.sha256(path.read_bytes()).hexdigest()

    with pytest.raises(profidb.DuplicateKeyError, match=key):
        either.add(marks.png(1), key)
    assert either.original(key) == path.read_bytes()
    assert either.add(marks.png(1), key, replace=True) == "updated"
    assert either.original(key) == marks.png(1)

    assert either.remove(key, "never there") == [key]
    for read in (either.get, either.original, lambda key: either.describe(key=key)):
        with pytest.raises(profidb.UnknownKeyError, match=key):
            read(key)


def test_every_kind_of_source_is_the_same_image(collection, tmp_path):
    [path] = marks.write_marks(tmp_path, [3])
    expected = collection.search(path)
    assert expected[0].key == "m03"
    for source in (
        str(path),
        marks.png(3),
        io.BytesIO(marks.png(3)),
        marks.mark(3),
        np.asarray(marks.mark(3)),
    ):
        assert collection.search(source) == expected


def test_update_replaces_or_merges(either):
    either.add(marks.png(0), "a", {"nice": [9], "owner": "Acme", "note": None})
    assert either.update("a", {"owner": None, "year": 2020}, merge=True)
    assert either.get("a").metadata == {"nice": [9], "note": None, "year": 2020}
    assert not either.update("a", {"year": 2020}, merge=True)
    assert either.update_many({"a": {"nice": [1]}, "b": {}}) == {"a": "updated", "b": "missing"}
    assert [match.metadata for match in either.search(marks.png(0), filter={"nice": 1})] == [{"nice": [1]}]
    with pytest.raises(profidb.UnknownKeyError):
        either.update("b", {})


def test_browsing(collection):
    def keys(**options):
        return [image.key for image in collection.images(**options)]

    assert keys(limit=2) == ["m00", "m01"]
    assert keys(after="m01", limit=2) == ["m02", "m03"]
    assert keys(prefix="m1") == ["m10", "m11"]
    assert keys(prefix="m_") == []
    assert keys(filter={"nice": 2}, after="m01") == ["m04", "m07", "m10"]
    assert (collection.count(), collection.count({"nice": [1, 2]})) == (12, 8)
    assert collection.fields() == ["nice"]


def test_status_recall_and_backlog(either):
    assert either.recall() is None
    for seed in range(3):
        either.add(marks.png(seed), f"m{seed}")
    either.enqueue(marks.png(9), "waiting")
    status = either.status()
    assert (status.images, status.queue["queued"]) == (3, 1)
    assert either.backlog() == profidb.Backlog(queued=1, failed=0)
    assert either.recall(2) == 1


def test_recall_notices_an_index_that_misses(db, sql):
    for seed in range(5):
        db.add(marks.png(seed), f"m{seed}")
    sql.execute("""
        CREATE SCHEMA whole;
        ALTER FUNCTION profidb.search SET SCHEMA whole;
        CREATE FUNCTION profidb.search(key text, k int, mode text, exact bool = false)
        RETURNS TABLE (score float8) LANGUAGE sql
        AS 'SELECT score FROM whole.search($1, k, mode) OFFSET CASE WHEN exact THEN 0 ELSE 1 END'
    """)
    assert db.recall() == 0.75


BAD_CALLS = {
    "pass key=": lambda db: db.add(marks.png(0)),
    "a key is a string": lambda db: db.add(marks.png(0), 42),
    "NUL": lambda db: db.add(marks.png(0), "a\0b"),
    "not valid Unicode": lambda db: db.get("caf\udce9"),
    "1 to 2,000 bytes": lambda db: db.add(marks.png(0), ""),
    "metadata is a dict": lambda db: db.add(marks.png(0), "a", [9]),
    "cannot be stored as JSON": lambda db: db.add(marks.png(0), "a", {"nice": object()}),
    "an image or a list of objects": lambda db: db.add(key="a"),
    "exactly one": lambda db: db.search(marks.png(0), key="m00"),
    "whole number from 1": lambda db: db.search(key="m00", k=2.5),
    "mode must be": lambda db: db.search(key="m00", mode="smell"),
    "NaN": lambda db: db.search(key="m00", filter={"nice": float("nan")}),
    "nize": lambda db: db.search(key="m00", filter={"nize": 9}),
    "not a description": lambda db: db.search(description={"version": 1}),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_arguments_name_their_cause(collection, message):
    with pytest.raises(profidb.InvalidArgumentError, match=message):
        BAD_CALLS[message](collection)


def test_bad_images_name_their_file(collection, tmp_path):
    (tmp_path / "blank.png").write_bytes(marks.blank())
    with pytest.raises(profidb.NoShapesError, match=r"blank\.png: no shapes found"):
        collection.search(tmp_path / "blank.png")
    with pytest.raises(profidb.ImageError, match=r"gone\.png: .*No such file"):
        collection.add(tmp_path / "gone.png")
    with pytest.raises(profidb.ImageError, match="empty"):
        collection.add(b"", "a", objects=[{"class": "sun", "box": [0, 0, 9, 9]}])
