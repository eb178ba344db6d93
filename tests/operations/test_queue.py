from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import Error, Rollback, errors

from profidb.decoding import MAX_BYTES
from tests.operations.support import (
    SEEDS,
    claim,
    column,
    complete,
    connect,
    enqueue,
    image,
    is_blocked,
    keys,
    load,
    restrict,
    store,
    value,
    wait_until,
)


def claim_and_die(sql, url):
    with connect(url) as worker:
        jobs, pid = claim(worker), worker.info.backend_pid
    wait_until(lambda: not column(sql, "SELECT 1 FROM pg_stat_activity WHERE pid = %s", pid))
    return [key for _, key, _ in jobs]


def test_enqueue_is_part_of_the_callers_transaction(sql, login):
    writer, worker = login("writer"), login("worker")
    worker.execute("LISTEN profidb_queue")
    with writer.transaction():
        enqueue(writer, "dropped", 0)
        raise Rollback
    enqueue(writer, "kept", 1)
    assert len(list(worker.notifies(timeout=30, stop_after=1))) == 1
    assert complete(worker, claim(worker)) == ["added"]
    assert keys(sql) == ["kept"]
    assert column(sql, "SELECT key FROM profidb.queue") == []


def test_workers_share_the_queue_but_keep_one_keys_order(sql, login):
    first, second = login("worker"), login("worker")
    for key, seed in [("a", 0), ("a", 1), ("b", 2)]:
        enqueue(sql, key, seed, replace=True)
    held = claim(first, 1)
    assert [key for _, key, _ in claim(second)] == ["b"]
    assert complete(first, held) == ["added"]
    assert complete(first, held) == []
    assert complete(second, claim(second)) == ["updated"]
    assert column(sql, "SELECT content FROM profidb.originals") == [image(1)[0]]


def test_an_image_that_kills_workers_fails_alone(sql, database_url):
    enqueue(sql, "poison", 0)
    enqueue(sql, "good", 1)
    claims = [claim_and_die(sql, database_url) for _ in range(3)]
    assert claims == [["poison", "good"], ["poison"], ["poison"]]
    assert complete(sql, claim(sql)) == ["added"]
    [(key, error)] = sql.execute("SELECT key, error FROM profidb.failures")
    assert (key, error) == ("poison", "the worker stopped 3 times while working on this image")

    assert value(sql, "SELECT profidb.retry()") == 1
    assert complete(sql, claim(sql)) == ["added"]


def test_a_claim_ends_on_release_or_with_its_lease(sql):
    job = enqueue(sql, "a", 0)
    assert [len(claim(sql)), len(claim(sql))] == [1, 0]
    sql.execute("SELECT profidb._release(%s::bigint[])", [[job]])
    assert value(sql, "SELECT attempts FROM profidb.queue") == 0
    assert len(claim(sql)) == 1
    assert column(sql, "SELECT id FROM profidb._claim(1, lease => '0')") == [job]


def test_a_claim_reads_little_of_a_queue_that_was_empty_when_last_analyzed(sql):
    enqueue(sql, "a", 0)
    sql.execute("ALTER TABLE profidb.jobs SET (autovacuum_enabled = off); DELETE FROM profidb.jobs")
    sql.execute("VACUUM ANALYZE profidb.jobs")
    rows_read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'jobs'"
    with sql.transaction():
        sql.execute("SELECT profidb.enqueue(n::text, 'x') FROM generate_series(1, 2000) n")
        assert len(claim(sql)) == 10
        assert value(sql, rows_read) < 100


def test_a_conflict_is_a_failure_until_the_key_is_stored(sql):
    store(sql, "a", 0)
    enqueue(sql, "a", 1)
    assert complete(sql, claim(sql)) == ["conflict"]
    assert "replace => true" in value(sql, "SELECT error FROM profidb.failures")
    enqueue(sql, "a", 1, replace=True)
    assert complete(sql, claim(sql)) == ["updated"]
    assert column(sql, "SELECT key FROM profidb.failures") == []


def test_remove_wins_whenever_it_meets_a_worker(sql, login):
    writer, worker = login("writer"), login("worker")
    enqueue(writer, "claimed", 0)
    jobs = claim(worker)
    assert value(writer, "SELECT profidb.remove('claimed')")
    assert complete(worker, jobs) == []

    enqueue(writer, "being stored", 0)
    jobs = claim(worker)
    with ThreadPoolExecutor() as threads:
        with worker.transaction():
            complete(worker, jobs)
            removal = threads.submit(value, writer, "SELECT profidb.remove('being stored')")
            wait_until(lambda: is_blocked(sql, writer))
        assert removal.result()
    assert keys(sql) == []


def test_bad_entries_are_refused_at_once(sql):
    too_big = f"'a', repeat(repeat('x', 1024), {MAX_BYTES // 1024 + 1})::bytea"
    for arguments in [too_big, "NULL, 'x'", "'', 'x'", "'a', ''", "'a', NULL", "'a', 'x', '[9]'"]:
        with pytest.raises(errors.InvalidParameterValue):
            sql.execute(f"SELECT profidb.enqueue({arguments})")


def test_a_reader_searches_with_a_private_image(sql, login):
    load(sql, 3)
    reader, worker = login("reader"), login("worker")
    enqueue(sql, "earlier", 3)
    query = value(reader, "SELECT profidb.submit_query(%s)", image(1)[0])
    with pytest.raises(Error, match="not described yet"):
        reader.execute("SELECT profidb.query_description(%s, wait => '0')", [query])
    for other in (login("reader"), login("writer")):
        assert column(other, "SELECT id FROM profidb.jobs WHERE key IS NULL") == []
        with pytest.raises(Error, match="another role's"):
            other.execute("SELECT profidb.query_description(%s)", [query])

    with ThreadPoolExecutor() as threads:
        found = threads.submit(
            column, reader, "SELECT key FROM profidb.search_by(profidb.query_description(%s))", query
        )
        assert complete(worker, claim(worker, 1)) == ["described"]
    assert found.result()[0] == "m1"
    assert sorted(found.result()) == keys(sql) == ["m0", "m1", "m2"]
    assert value(sql, "SELECT content FROM profidb.jobs WHERE id = %s", query) is None


def test_a_query_image_says_why_it_has_no_description(sql):
    def wait_for(query):
        sql.execute("SELECT profidb.query_description(%s)", [query])

    with pytest.raises(Error, match="not committed"), sql.transaction():
        wait_for(value(sql, "SELECT profidb.submit_query('x')"))

    broken = value(sql, "SELECT profidb.submit_query('x')")
    sql.execute("SELECT profidb._fail(%s, 'not an image')", [broken])
    with pytest.raises(Error, match="cannot be read: not an image"):
        wait_for(broken)

    expired = value(sql, "SELECT profidb.submit_query('x', keep => '1 microsecond')")
    with pytest.raises(Error, match="expired"):
        wait_for(expired)
    assert claim(sql) == []
    assert column(sql, "SELECT id FROM profidb.jobs") == [broken]


@pytest.mark.parametrize(("seed", "replace"), [(SEEDS[0], False), (SEEDS[1], True)])
def test_a_tenant_cannot_take_over_a_key_that_another_has_queued(sql, login, seed, replace):
    first, second = login("writer"), login("writer")
    statement = "SELECT profidb.enqueue('k', %s, jsonb_build_object('tenant', %s::text, 'n', %s::int), %s)"
    for writer, tenant in (first, "a"), (second, "b"):
        restrict(sql, writer.info.user, tenant)
    first.execute(statement, [image(SEEDS[1])[0], "a", 1, False])
    first.execute(statement, [image(SEEDS[0])[0], "a", 2, True])
    second.execute(statement, [image(seed)[0], "b", 3, replace])

    assert [complete(sql, claim(sql)) for _ in range(3)] == [["added"], ["updated"], ["conflict"]]
    assert column(sql, "SELECT metadata FROM profidb.images") == [{"tenant": "a", "n": 2}]
    assert column(second, "SELECT key FROM profidb.failures") == ["k"]
