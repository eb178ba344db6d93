import pytest
from click.testing import CliRunner
from psycopg.errors import InsufficientPrivilege

from profidb.cli import cli
from tests.operations.support import (
    column,
    drain,
    enqueue,
    image,
    keys,
    load,
    restrict,
    run,
    search,
    store,
    store_batch,
    value,
)
from tests.servers import url_with

TABLES = """SELECT oid::regclass::text FROM pg_class
            WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r' AND NOT relrowsecurity"""
SOME_WORK = "SELECT profidb.watch('w', 'm0'), profidb.create_matter('Own', 'm0'), profidb.judge('Own', 'm1')"


def refuses(connection, *statements):
    for statement in statements:
        with pytest.raises(InsufficientPrivilege):
            connection.execute(statement)


def test_a_reader_only_reads(sql, login):
    load(sql)
    reader = login("reader")
    assert search(reader) == search(sql)
    assert value(reader, "SELECT profidb.status()")["images"] == 12
    refuses(
        reader,
        "SELECT profidb.remove('m0')",
        "SELECT profidb.update('m0', '{}')",
        "SELECT profidb.enqueue('new', 'x')",
        "SELECT profidb._defer_indexes(1000)",
        "SELECT profidb.grant_writer(current_user::regrole)",
    )
    with pytest.raises(InsufficientPrivilege):
        store(reader, "new", 1)

    sql.execute(f"SELECT profidb.revoke_access('{reader.info.user}')")
    refuses(reader, "SELECT * FROM profidb.search('m0')")
    assert column(sql, "SELECT objid FROM pg_shdepend WHERE refobjid = %s::regrole", reader.info.user) == []


def test_a_writer_changes_images_and_nothing_else(login):
    writer = login("writer")
    assert load(writer, 2) == ["added", "added"]
    assert store(writer, "m0", 5, replace=True) == store(writer, "m1", 1, {"n": 1}) == "updated"
    assert value(writer, "SELECT profidb.remove('m1')")
    refuses(
        writer,
        "DELETE FROM profidb.terms",
        "UPDATE profidb.originals SET content = 'x'",
        "UPDATE profidb.settings SET extractor_version = 9",
        "INSERT INTO profidb.deferred_indexes VALUES ('a', 'b', 'SELECT')",
        "SELECT profidb._claim(1)",
    )


def test_only_a_worker_may_run_the_worker(database_url, login):
    for kind, code in ("writer", 1), ("worker", 0):
        name = login(kind).info.user
        url = url_with(database_url, user=name, password=name)
        result = CliRunner().invoke(cli, ["worker", "--once", "--workers", "1", "--db", url])
        assert (result.exit_code, "grant_worker" in result.output) == (code, bool(code))


def test_only_tables_without_image_data_lack_row_security(sql):
    open_tables = {"images", "settings", "revision", "deferred_indexes", "channels", "rights"}
    open_tables |= {"key_locks", "last_lesson", "headings", "common_words", "letters"}
    assert {name.removeprefix("profidb.") for name in column(sql, TABLES)} == open_tables


def test_every_table_and_view_declares_its_rights(sql):
    undeclared = """SELECT 'profidb.' || relname FROM pg_class
                    WHERE relnamespace = 'profidb'::regnamespace AND relkind IN ('r', 'v')
                    EXCEPT SELECT object FROM profidb.rights"""
    assert column(sql, undeclared) == []


def test_a_role_that_sees_only_some_rows(sql, login):
    load(sql)
    reader = login("reader")
    restrict(sql, reader.info.user, "a")
    sql.execute("SELECT profidb.enqueue('queued', 'x')")

    assert search(reader, k=5) == [row for row in search(sql, k=12) if row[2]["tenant"] == "a"]
    for statement in ("SELECT * FROM profidb.search('m1')", "SELECT profidb.description('m1')"):
        with pytest.raises(Exception, match="no image has the key"):
            reader.execute(statement)

    # What it sees of every table is what the owner sees once the other images are gone.
    counts = [
        f"SELECT count(*) FROM profidb.{table}"
        for table in ("images", "originals", "descriptions", "objects", "parts", "terms", "vectors", "jobs")
    ]
    seen = [value(reader, count) for count in counts]
    sql.execute("SELECT profidb.remove(ARRAY['queued', 'm1', 'm3', 'm5', 'm7', 'm9', 'm11'])")
    assert seen == [value(sql, count) for count in counts]


def test_a_restricted_writer_cannot_touch_hidden_images_even_through_the_queue(sql, login):
    load(sql, 2)
    writer = login("writer")
    restrict(sql, writer.info.user, "a")
    mine = {"tenant": "a"}

    rows = [("new", mine, *image(5)), ("m0", None, *image(6)), ("m1", mine, *image(7))]
    assert store_batch(writer, rows, replace=True) == ["added", "updated", "conflict"]
    assert not value(writer, "SELECT profidb.remove('m1')")
    refuses(
        writer,
        """SELECT profidb.enqueue('m1', 'x', '{"tenant": "a"}', replace => true)""",
        """SELECT profidb.enqueue('planted', 'x', '{"tenant": "b"}')""",
    )
    writer.execute(
        """SELECT profidb.enqueue('m0', 'x', replace => true), profidb.enqueue('z', 'x', '{"tenant": "a"}')"""
    )
    assert column(writer, "SELECT key FROM profidb.queue ORDER BY id") == ["m0", "z"]
    assert keys(sql) == ["m0", "m1", "new"]


def test_an_image_that_may_be_seen_but_not_changed_is_refused_aloud(sql, login):
    load(sql, 2)
    writer = login("writer")
    restrict(sql, writer.info.user, "a")
    sql.execute("CREATE POLICY see_all ON profidb.images FOR SELECT USING (true)")
    refuses(writer, "SELECT profidb.remove('m1')", "SELECT profidb.update('m1', '{}')")


def test_the_grants_are_enough_where_public_may_execute_nothing(sql, login):
    sql.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA profidb, public FROM PUBLIC")
    writer, reader, worker = login("writer"), login("reader"), login("worker")
    load(writer, 3)
    writer.execute(SOME_WORK)
    enqueue(writer, "copy", 0)
    drain(worker)
    assert search(reader) == search(sql)
    assert column(reader, "SELECT key FROM profidb.watch_hits()") == ["copy"]
    assert value(reader, "SELECT profidb.status()")["images"] == 4


def test_a_role_that_may_read_all_data_makes_a_whole_backup(sql, database_url, login, new_role):
    writer = login("writer")
    load(writer, 2)
    writer.execute(SOME_WORK)
    writer.execute(
        "SELECT profidb.search_matter('Own'), profidb.submit_query('x'), profidb.enqueue('k', 'x')"
    )
    store(writer, "copy", 0)
    name, options = new_role()
    sql.execute(f"GRANT pg_read_all_data TO {name}")

    def dump(url, *flags):
        lines = run("pg_dump", "--data-only", "--restrict-key=same", *flags, url).splitlines()
        return sorted(line for line in lines if not line.startswith("SET row_security"))

    whole, url = dump(database_url), url_with(database_url, **options)
    assert dump(url, "--enable-row-security") == whole
    restrict(sql, writer.info.user, "a")
    sql.execute(f"ALTER ROLE {name} BYPASSRLS")
    assert dump(url) == whole
