import json

import pytest
from psycopg import errors

from tests import marks
from tests.operations.support import column, image, keys, restrict, store, store_batch, value


def store_words(connection, rows, replace=False):
    """Outcomes of (key, words, metadata) rows."""
    names, words, fields = map(list, zip(*rows, strict=True))
    statement = "SELECT outcome FROM profidb.store_many_words(%s, %s, %s::text[]::jsonb[], %s)"
    return column(
        connection, statement, names, words, [each and json.dumps(each) for each in fields], replace
    )


def metadata(connection):
    return dict(connection.execute("SELECT key, metadata FROM profidb.images"))


def test_a_batch_adds_merges_and_keeps_its_order(login):
    writer = login("writer")
    assert value(writer, """SELECT profidb.store_words('b', 'BOLT', '{"nice": [9]}')""") == "added"
    store_words(writer, [("c", "CORE", None), ("d", "DART", {"nice": [1]})])
    rows = [("d", "DART", None), ("a", "ACME", None), ("b", "BOLT", {"owner": "x"}), ("a", "ACNE", None)]
    assert store_words(writer, rows) == ["unchanged", "added", "updated", "updated"]
    assert store_words(writer, [("d", "DART", {"n": 1}), ("b", "BOLT", None)], True) == [
        "updated",
        "unchanged",
    ]
    assert metadata(writer) == {
        "a": {"words": "ACNE"},
        "b": {"words": "BOLT", "nice": [9], "owner": "x"},
        "c": {"words": "CORE"},
        "d": {"words": "DART", "n": 1},
    }
    assert column(writer, "SELECT key FROM profidb.store_many_words('{}', '{}')") == []


@pytest.mark.parametrize(
    "call",
    [
        "store_words('a', ' ')",
        "store_words('a', NULL)",
        "store_words(NULL, 'ACME')",
        "store_words('a', 'ACME', '[9]')",
        "store_many_words('{a, b}', '{ACME}')",
        "store_many_words('{a, b}', '{ACME, BOLT}', ARRAY['{}'::jsonb])",
    ],
)
def test_bad_word_marks_are_refused(sql, call):
    with pytest.raises(errors.InvalidParameterValue):
        sql.execute(f"SELECT profidb.{call}")
    assert keys(sql) == []


def test_words_and_a_picture_join_in_either_order(sql):
    store_words(sql, [("words first", "ACME", {"nice": [9]})])
    assert store(sql, "words first", 1) == "updated"
    store(sql, "picture first", 1, {"nice": [9]})
    assert store_words(sql, [("picture first", "ACME", None)], replace=True) == ["updated"]
    assert list(metadata(sql).values()) == [{"words": "ACME", "nice": [9]}] * 2
    assert column(sql, "SELECT content FROM profidb.originals") == [image(1)[0]] * 2


def test_a_mark_with_no_picture_awaits_no_channel(sql):
    assert store_batch(sql, [("record", {"kind": "figurative"}, b"", "{}")]) == ["added"]
    store_words(sql, [("a", "ACME", None)])
    assert value(sql, "SELECT count(*) FROM profidb.pending") == 0
    assert value(sql, "SELECT profidb.coverage()")["no_picture"] == 1


def test_an_update_cannot_leave_a_word_mark_without_words(sql):
    store_words(sql, [("a", "ACME", None)])
    for arguments in ("""'{"nice": [9]}'""", """'{"words": null}', merge => true"""):
        with pytest.raises(errors.InvalidParameterValue, match="without its words"):
            sql.execute(f"SELECT profidb.update('a', {arguments})")
    store(sql, "a", 1)
    assert value(sql, "SELECT profidb.update('a', '{}')")


def test_a_batch_obeys_row_level_security(sql, login):
    writer = login("writer")
    store_words(sql, [("mine", "A", {"tenant": "a"}), ("hidden", "B", {"tenant": "b"})])
    restrict(sql, writer.info.user, "a")
    rows = [(key, "NEW", {"tenant": "a"}) for key in ("mine", "hidden", "new")]
    assert store_words(writer, rows) == ["updated", "conflict", "added"]
    sql.execute("CREATE POLICY see_all ON profidb.images FOR SELECT USING (true)")
    with pytest.raises(errors.InsufficientPrivilege):
        store_words(writer, rows)
    assert metadata(sql)["hidden"] == {"words": "B", "tenant": "b"}


def test_teaching_passes_over_word_marks(db):
    heart = marks.draw([("heart", 0.5, 0.5, 0.4)])
    db.add(key="a", words="ACME")
    db.add(heart, "b")
    assert db.teach("heart", [heart]) == db.forget("heart") == 1
