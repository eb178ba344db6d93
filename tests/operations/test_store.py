import json

import pytest
from psycopg import Error

from tests.operations.support import (
    column,
    half_stored,
    house,
    image,
    keys,
    load,
    store,
    store_batch,
    value,
)


def test_a_description_comes_back_as_it_went_in(sql):
    store(sql, "a", 1)
    to_half_precision = json.loads(
        image(1)[1], parse_float=lambda text: pytest.approx(float(text), 1e-3, 1e-6)
    )
    assert value(sql, "SELECT profidb.description('a')") == to_half_precision


def test_outcomes(sql):
    assert store(sql, "a", 1, {"n": 1}) == "added"
    first = value(sql, "SELECT id FROM profidb.images")
    assert store(sql, "a", 1) == store(sql, "a", 1, {"n": 1}, replace=True) == "unchanged"
    assert store(sql, "a", 1, {"n": 2}) == "updated"
    assert store(sql, "a", 2, {"n": 3}) == "conflict"
    assert sql.execute("SELECT id, metadata FROM profidb.images").fetchall() == [(first, {"n": 2})]

    assert store(sql, "a", 2, replace=True) == "updated"
    [(second, metadata)] = sql.execute("SELECT id, metadata FROM profidb.images")
    assert second > first
    assert metadata == {"n": 2}
    assert column(sql, "SELECT content FROM profidb.originals") == [image(2)[0]]


@pytest.mark.parametrize(("replace", "last", "kept"), [(False, "conflict", 1), (True, "updated", 2)])
def test_a_key_that_repeats_in_a_batch_is_applied_in_order(sql, replace, last, kept):
    rows = [("b", None, *image(1)), ("a", None, *image(3)), ("b", None, *image(1)), ("b", None, *image(2))]
    assert store_batch(sql, rows, replace) == ["added", "added", "unchanged", last]
    assert column(sql, "SELECT content FROM profidb.originals ORDER BY image_id") == [
        image(3)[0],
        image(kept)[0],
    ]
    assert half_stored(sql) == []


def test_rows_with_only_metadata(sql):
    store(sql, "a", 1)
    rows = [("a", {"n": 1}, None, None), ("gone", {"n": 1}, None, None)]
    assert store_batch(sql, rows) == ["updated", "missing"]
    assert keys(sql) == ["a"]


def test_objects_without_pixels(sql):
    rows = [("h", None, None, house()), ("h", None, b"", house()), ("h", None, None, house(door_left=20))]
    assert store_batch(sql, rows) == ["added", "unchanged", "conflict"]
    assert value(sql, "SELECT count(*) FROM profidb.originals") == 0
    supplied = column(sql, "SELECT name FROM profidb.classes WHERE origin = 'supplied' ORDER BY name")
    assert supplied == ["door", "roof", "wall"]


def test_supplied_objects_update_an_image_and_survive_a_plain_add(sql):
    content, description = image(1)
    rows = [("h", None, content, text) for text in (description, house(), house(), description)]
    assert store_batch(sql, rows) == ["added", "updated", "unchanged", "unchanged"]
    assert value(sql, "SELECT profidb.description('h')")["signature"] == {"door": 1, "roof": 1, "wall": 1}


@pytest.mark.parametrize(
    ("key", "metadata", "change", "state"),
    [
        ("b", None, {"version": 99}, "PD002"),
        ("b", None, {"version": None}, "22023"),
        ("b", None, {"parts": []}, "22023"),
        ("b", [9], {}, "22023"),
        ("", None, {}, "22023"),
        ("é" * 1001, None, {}, "22023"),
    ],
    ids=["version", "no version", "no parts", "metadata", "empty key", "long key"],
)
def test_a_refused_batch_stores_nothing(sql, key, metadata, change, state):
    content, description = image(2)
    rows = [("a", None, *image(1)), (key, metadata, content, json.dumps(json.loads(description) | change))]
    with pytest.raises(Error) as refusal:
        store_batch(sql, rows)
    assert refusal.value.sqlstate == state
    assert keys(sql) == []


def test_update_and_remove(sql):
    load(sql, 3)
    assert column(sql, """SELECT profidb.update('m0', '{"n": 1}') FROM generate_series(1, 2)""") == [
        True,
        False,
    ]
    with pytest.raises(Error, match="no image has the key 'x'"):
        sql.execute("SELECT profidb.update('x', '{}')")
    assert column(sql, "SELECT profidb.remove(ARRAY['m2', 'x', 'm1', 'm2'])") == ["m1", "m2"]
    assert column(sql, "SELECT profidb.remove('m0') FROM generate_series(1, 2)") == [True, False]
    status = value(sql, "SELECT profidb.status()")
    assert (status["images"], status["objects"], status["parts"]) == (0, 0, 0)
