"""The table of distinct vectors follows the parts, and no writer waits for another."""

import psycopg
import pytest

from tests.schema.synthetic import LAYOUT, description, part, store


def counts(sql):
    """Rows of shape vectors and of layouts, after checking that every part has its own."""
    lost = """
        SELECT p.key FROM profidb.parts p, unnest(ARRAY[p.shape_fingerprint, p.layout_fingerprint]) AS print
        WHERE print NOT IN (SELECT fingerprint FROM profidb.vectors) AND print IS NOT NULL"""
    assert sql.execute(lost).fetchall() == []
    return sql.execute("SELECT count(upright), count(layout) FROM profidb.vectors").fetchone()


@pytest.fixture
def other(database_url, sql):
    """A second writer, with its transaction left open. Waiting for the other one fails either."""
    with psycopg.connect(database_url) as connection:
        for writer in sql, connection:
            writer.execute("SET lock_timeout = '1s'")
        connection.commit()
        yield connection


def test_each_vector_is_kept_once_and_for_as_long_as_a_part_has_it(sql):
    same_layout = part(3) | {name: part(1)[name] for name in LAYOUT}
    store(sql, {"a": description(1, 2), "b": description(1, part(4, layout=False))})
    store(sql, {"c": description(same_layout, 2)})
    assert counts(sql) == (4, 2)
    sql.execute("SELECT profidb.remove('a')")
    assert counts(sql) == (4, 2)
    sql.execute("SELECT profidb.remove('b')")
    assert counts(sql) == (2, 2)
    sql.execute("UPDATE profidb.parts SET spectrum = NULL, pcv = NULL WHERE number = 1")
    assert counts(sql) == (2, 1)
    sql.execute("TRUNCATE profidb.images CASCADE")
    assert counts(sql) == (0, 0)


def test_two_writers_add_the_same_vectors_in_opposite_orders(sql, other):
    store(other, {"a": description(1)})
    with sql.transaction():
        store(sql, {"b": description(2)})
        store(other, {"c": description(2)})
        store(sql, {"d": description(1)})
    other.commit()
    assert counts(sql) == (4, 4)
    sql.execute("DELETE FROM profidb.images")
    assert counts(sql) == (0, 0)


def test_a_vector_stays_for_a_twin_that_is_not_yet_committed(sql, other):
    store(sql, {"old": description(1)})
    store(other, {"new": description(1)})
    sql.execute("SELECT profidb.remove('old')")
    other.commit()
    assert counts(sql) == (1, 1)


def test_a_vector_that_is_being_deleted_is_added_again(sql, other):
    store(sql, {"old": description(1)})
    other.execute("SELECT profidb.remove('old')")
    store(sql, {"new": description(1)})
    other.commit()
    assert counts(sql) == (1, 1)


def test_an_old_snapshot_deletes_no_vector_and_a_sweep_does(sql, other):
    store(sql, {"old": description(1, 2)})
    other.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    other.execute("SELECT FROM profidb.images")
    store(sql, {"new": description(1)})
    other.execute("SELECT profidb.remove('old')")
    other.commit()
    assert counts(sql) == (2, 2)
    sql.execute("SELECT profidb._delete_unused_vectors(NULL)")
    assert counts(sql) == (1, 1)


def test_a_negative_zero_is_the_same_vector(sql):
    for key, zero in ("a", 0.0), ("b", -0.0):
        same = part(1)
        same["upright"][0] = same["pcv"][0] = same["turned_bias"] = zero
        store(sql, {key: description(same)})
    assert counts(sql) == (1, 1)
