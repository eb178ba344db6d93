"""Writes to a key take effect in the order in which they were made, queued or not."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

import profidb
from tests import marks
from tests.operations.support import (
    claim,
    column,
    complete,
    connect,
    contents,
    drain,
    enqueue,
    is_blocked,
    keys,
    restrict,
    store,
    value,
    wait_until,
)
from tests.servers import url_with

HEART = marks.draw([("heart", 0.5, 0.5, 0.4)])


@pytest.mark.parametrize("claimed", [False, True])
def test_a_later_write_wins_over_a_queued_one(sql, claimed):
    for key in ("added", "updated", "merged"):
        store(sql, key, 0, {"v": 0})
        enqueue(sql, key, 1, True, {"v": 1, "queued": True})
    jobs = claim(sql) if claimed else []
    store(sql, "added", 2, {"v": 2}, replace=True)
    sql.execute(
        """SELECT profidb.update('updated', '{"v": 2}'), profidb.update('merged', '{"v": 2}', true)"""
    )
    complete(sql, jobs)
    drain(sql)
    assert contents(sql) == {
        "added": (2, {"v": 2}),
        "updated": (1, {"v": 2}),
        "merged": (1, {"v": 2, "queued": True}),
    }


@pytest.mark.parametrize("limited", [False, True])
def test_a_plain_update_or_delete_wins_over_a_queued_picture(sql, login, limited):
    writer = login("writer")
    if limited:
        restrict(sql, writer.info.user, "a")
    for key in ("deleted", "updated"):
        store(writer, key, 0, {"tenant": "a", "v": 0, "gone": 0})
        enqueue(writer, key, 1, True, {"tenant": "a", "v": 1, "gone": 1, "queued": True})
    with writer.transaction():
        store(writer, "other", 2, {"tenant": "a"})
        writer.execute("""
            SELECT profidb.update('other', '{"v": 3}', true);
            DELETE FROM profidb.images WHERE key IN ('deleted', 'other');
            UPDATE profidb.images SET metadata = metadata - 'gone' || '{"v": 2}'""")
    drain(sql)
    assert contents(sql) == {"updated": (1, {"tenant": "a", "v": 2, "queued": True})}
    assert column(sql, "SELECT key FROM profidb.jobs") == []


@pytest.mark.parametrize("first", ["retried", "later"])
def test_a_retried_image_does_not_overtake_a_later_one(sql, login, first):
    sql.execute("SELECT profidb._fail(%s, 'out of memory')", [enqueue(sql, "a", 1, True, {"v": 1})])
    enqueue(sql, "a", 2, True, {"v": 2})
    jobs = {"later": claim(sql)}
    assert value(sql, "SELECT profidb.retry()") == 1
    jobs["retried"] = claim(login("worker"))
    complete(sql, jobs.pop(first))
    complete(sql, jobs.popitem()[1])
    assert contents(sql) == {"a": (2, {"v": 2})}
    assert value(sql, "SELECT count(*) FROM profidb.jobs") == 0


def test_what_a_colleague_removed_stays_removed(sql, login, new_role):
    group, _ = new_role()
    first, second = login("writer"), login("writer")
    sql.execute(f"""
        GRANT {group} TO {first.info.user}, {second.info.user};
        ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY;
        CREATE POLICY team ON profidb.images TO {group} USING (metadata ->> 'tenant' = 'a')""")
    store(first, "k", 0, {"tenant": "a"})
    enqueue(first, "k", 1, replace=True)
    assert value(second, "SELECT profidb.remove('k')")
    drain(sql)
    assert keys(sql) == column(sql, "SELECT key FROM profidb.jobs") == []


def test_fields_that_are_not_mentioned_stay(db, tmp_path):
    [path] = marks.write_marks(tmp_path, [0])
    manifest = tmp_path / "marks.jsonl"
    manifest.write_text(json.dumps({"file": path.name, "key": "k", "metadata": {"nice": [42]}}))
    db.add(path, "k", {"tenant": "a", "nice": [1]})
    assert db.add(path, "k", {"nice": [9]}) == "updated"
    assert db.get("k").metadata == {"tenant": "a", "nice": [9]}
    for replace, expected in (False, {"tenant": "a", "nice": [42]}), (True, {"nice": [42]}):
        assert db.add_many(path, manifest=manifest, replace=replace, workers=1).updated == 1
        assert db.get("k").metadata == expected


@pytest.mark.parametrize("rival", ["teach", "worker"])
def test_calls_in_key_order_do_not_deadlock(db, sql, login, rival):
    for key in "ab":
        db.add(HEART, key)
    writer, worker = login("writer"), login("worker")
    for key in "ba":
        enqueue(sql, key, 1, replace=True)
    jobs = claim(worker)
    with ThreadPoolExecutor() as threads:
        with writer.transaction():
            writer.execute("""SELECT profidb.update('a', '{"v": 1}')""")
            if rival == "teach":
                waiting = threads.submit(profidb.connect(worker).teach, "heart", [HEART])
            else:
                waiting = threads.submit(complete, worker, jobs)
            wait_until(lambda: is_blocked(sql, worker))
            assert value(writer, "SELECT profidb.remove('b')")
        assert waiting.result() == (1 if rival == "teach" else ["updated"])
    assert [(image.key, image.metadata) for image in db.images()] == [("a", {"v": 1})]


def test_an_add_that_overlaps_teaching_under_repeatable_read(db, sql, database_url):
    url = url_with(database_url, options=r"-c default_transaction_isolation=repeatable\ read")
    with connect(url) as adder, ThreadPoolExecutor() as threads:
        client = profidb.connect(adder)
        client.add(HEART, "before")
        with sql.transaction():
            profidb.connect(sql).teach("heart", [HEART])
            adding = threads.submit(client.add, HEART, "during")
            wait_until(lambda: is_blocked(sql, adder))
        assert adding.result() == "added"
        assert column(sql, "SELECT class FROM profidb.objects") == ["heart", "heart"]

        # A transaction of the caller's own cannot see the change, so it is told to start again.
        with adder.transaction():
            adder.execute("SELECT")
            db.forget("heart")
            with pytest.raises(profidb.DatabaseError) as refusal:
                client.add(HEART, "stale")
        assert isinstance(refusal.value.__cause__, errors.SerializationFailure)
