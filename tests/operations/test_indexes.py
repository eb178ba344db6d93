from tests.operations.support import column, connect, load, search, value, wait_until

DEFINITIONS = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'profidb' AND indexdef ~ 'hnsw' ORDER BY 1"


def test_a_writer_defers_and_builds_the_indexes(sql, login):
    writer = login("writer")
    indexes = column(sql, DEFINITIONS)
    assert not value(writer, "SELECT profidb._defer_indexes(10)")
    assert value(writer, "SELECT profidb._defer_indexes(5000)")
    assert column(sql, DEFINITIONS) == []
    assert [i["deferred"] for i in value(sql, "SELECT profidb.status()")["indexes"]] == [True] * len(indexes)

    load(writer)
    found = search(sql)
    assert value(writer, "SELECT profidb._finish_load()") == len(indexes) > 0
    assert column(sql, DEFINITIONS) == indexes
    assert search(sql) == found
    assert value(sql, "SELECT reltuples FROM pg_class WHERE oid = 'profidb.images'::regclass") == 12


def test_indexes_stay_with_a_collection_that_needs_them(sql):
    sql.execute("INSERT INTO profidb.images (key, digest) SELECT n, '' FROM generate_series(1, 100) n")
    assert not value(sql, "SELECT profidb._defer_indexes(1000000)")


def test_deferring_gives_way_to_a_reader(sql, login):
    reader = login("reader")
    indexes = column(sql, DEFINITIONS)
    with reader.transaction():
        reader.execute("SELECT FROM profidb.vectors")
        assert not value(sql, "SELECT profidb._defer_indexes(5000)")
    assert column(sql, DEFINITIONS) == indexes


def test_indexes_of_a_killed_load_are_built_by_whoever_comes_next(sql, database_url):
    indexes = column(sql, DEFINITIONS)
    with connect(database_url) as loader:
        loader.execute("SELECT profidb._defer_indexes(5000)")
        assert value(sql, "SELECT profidb._finish_load(abandoned_only => true)") == 0
    wait_until(lambda: value(sql, "SELECT profidb._finish_load(abandoned_only => true)"))
    assert column(sql, DEFINITIONS) == indexes
