"""One policy on profidb.images keeps tenants apart, whether or not they share a role."""

from contextlib import suppress

import pytest
from click.testing import CliRunner
from psycopg import errors

import profidb
from profidb.cli import cli
from tests import marks
from tests.operations.support import (
    claim,
    column,
    contents,
    drain,
    enqueue,
    house,
    image,
    restrict,
    store,
    value,
)
from tests.servers import url_with

RELATIONS = """SELECT oid::regclass::text FROM pg_class
               WHERE relnamespace = 'profidb'::regnamespace AND relkind IN ('r', 'v') ORDER BY 1"""
A = {"tenant": "a"}


def everything(connection):
    """All that a role can read, by table or view."""
    found = {}
    for name in column(connection, RELATIONS):
        found[name] = sorted(column(connection, f"SELECT t::text FROM {name} t"))
    del found["profidb._vector_indexes"]  # from the catalog
    return found


def do_some_work(connection, fields):
    db = profidb.connect(connection)
    store(connection, "mark", 0, fields)
    db.watch("of a stored mark", key="mark")
    db.watch("of a file", marks.png(0))
    for key in ("copy", "judged"):
        store(connection, key, 0, fields)
    db.acknowledge("of a file", "judged", note="Secret")
    db.add(key="words", words="SECRET", metadata=fields)
    db.add(key="objects", objects=[{"class": "secret", "box": [0, 0, 9, 9]}], metadata=fields)
    enqueue(connection, "queued", 1, metadata=fields)
    enqueue(connection, "mark", 1, replace=True)
    connection.execute("SELECT profidb.submit_query(%s)", [image(2)[0]])
    db.search_matter(db.create_matter("Secret", marks.png(0)))
    db.judge("Secret", "copy", "high")


def test_a_tenant_sees_and_changes_nothing_of_another(sql, tenant):
    a, b = tenant("a"), tenant("b")
    # As after pg_restore --no-acl, and more: rights to functions and tables must not be what hides rows.
    sql.execute("GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA profidb TO PUBLIC")
    sql.execute("GRANT ALL ON ALL TABLES IN SCHEMA profidb TO PUBLIC")
    before = everything(b)
    do_some_work(a, A)
    assert everything(b) == before
    whole = everything(sql)
    assert {**everything(a), "profidb.queries": []} == whole  # that view shows only the caller's own

    assert claim(b) == []
    assert column(b, "SELECT profidb.remove(ARRAY['mark', 'queued'])") == []
    other = profidb.connect(b)
    assert (other.hits(), other.unwatch("of a file"), other.remove_matter("Secret")) == ([], False, False)
    for table in column(sql, "SELECT oid::regclass::text FROM pg_class WHERE relrowsecurity"):
        b.execute(f"DELETE FROM {table}")
    assert everything(sql) == whole

    other.watch("of a file", marks.png(3))  # names are not taken, which would tell of them
    other.create_matter("Secret", words="OTHER")


def test_an_image_that_may_only_be_read_cannot_be_changed_through_its_rows(db, sql, login):
    db.add(marks.png(0), "shared", {"tenant": "b", "nice": [9], "words": "ACME"})
    sql.execute("SELECT profidb.store('house', '', %s)", [house()])
    db.teach("heart", [marks.draw([("heart", 0.5, 0.5, 0.4)])])
    writer = login("writer")
    restrict(sql, writer.info.user, "a")
    sql.execute("CREATE POLICY see_all ON profidb.images FOR SELECT USING (true)")
    before = everything(sql)
    assert value(writer, "SELECT count(*) FROM profidb.objects") == len(before["profidb.objects"]) > 0

    for statement in (
        *(f"DELETE FROM {table}" for table in before if not table.startswith(("profidb.qu", "profidb.fail"))),
        "UPDATE profidb.objects SET class = 'star'",
        "UPDATE profidb.descriptions SET signature = '{}'",
        "UPDATE profidb.classes SET examples = '[]'",
        "INSERT INTO profidb.classes VALUES ('planted', 'taught', '[[1]]')",
        "INSERT INTO profidb.pending SELECT id, 'planted' FROM profidb.images",
    ):
        with suppress(errors.InsufficientPrivilege):
            writer.execute(statement)
    assert everything(sql) == before


def test_a_renamed_role_keeps_its_work_and_its_old_name_gets_none(sql, login, databases):
    writer = login("writer")
    name = writer.info.user
    sql.execute("ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY")
    sql.execute(f"CREATE POLICY own ON profidb.images TO {name} USING (metadata ->> 'tenant' = 'a')")
    do_some_work(writer, A)
    before = everything(writer)
    sql.execute(
        f"ALTER ROLE {name} RENAME TO {name}_2; CREATE ROLE {name}; SELECT profidb.grant_writer('{name}')"
    )
    databases.roles.append(f"{name}_2")
    assert everything(writer) == before
    assert len(profidb.connect(writer).hits()) == 3
    sql.execute(f"SET ROLE {name}")
    for table in ("watches", "jobs", "matters"):
        assert value(sql, f"SELECT count(*) FROM profidb.{table}") == 0


def test_each_tenant_gets_its_own_back_from_an_export(db, sql, tenant, tmp_path):
    a, b = tenant("a"), tenant("b")
    do_some_work(a, A)
    enqueue(b, "queued", 2, True, {"tenant": "b"})  # must not replace the image that "a" has queued

    def seen(connection):
        client = profidb.connect(connection)
        hits = [(hit.watch, hit.key) for hit in client.hits()]
        queue = column(connection, "SELECT key FROM profidb.queue ORDER BY id")
        return client.count(), hits, queue, [(m.name, m.searches, m.shortlisted) for m in client.matters()]

    before = seen(a), seen(b)
    with pytest.raises(profidb.PermissionDeniedError, match="--visible"):
        profidb.connect(b).export(tmp_path / "b")
    assert profidb.connect(b).export(tmp_path / "b", visible=True) == 0
    assert "ecret" not in "".join(path.read_text() for path in (tmp_path / "b").iterdir())

    db.export(tmp_path / "all")
    sql.execute("TRUNCATE profidb.images, profidb.jobs, profidb.watches, profidb.matters CASCADE")
    assert db.restore(tmp_path / "all", workers=1).failed == []
    assert (seen(a), seen(b)) == before
    drain(sql)
    assert contents(sql)["queued"] == (1, A)


def test_the_owners_work_on_a_mark_goes_to_its_tenant_and_not_to_all_who_share_it(db, sql, tenant, login):
    a, b, reader = tenant("a"), tenant("b"), login("reader")
    sql.execute(f"""
        ALTER POLICY tenants ON profidb.images TO {a.info.user}, {b.info.user};
        CREATE POLICY r ON profidb.images FOR SELECT TO {reader.info.user}
            USING (metadata ->> 'tenant' = 'a')""")
    for key in ("a", "shared"):
        store(sql, key, 0, {"tenant": key})
        db.watch(key, key=key)
        db.create_matter(key, key=key, client="Secret")
    db.watch("published", key="shared", metadata={"tenant": "shared"})

    for table, published in ("watches", ["published"]), ("matters", []):
        names = f"SELECT name FROM profidb.{table} ORDER BY 1"
        assert column(a, names) == ["a", *published]
        assert column(b, names) == published
        assert column(reader, names) == ["a"]


def test_a_worker_runs_under_a_policy_on_watches_that_reads_a_setting(db, sql, database_url, new_role):
    worker, options = new_role()
    sql.execute(f"""
        SELECT profidb.grant_worker('{worker}');
        ALTER TABLE profidb.watches ADD tenant text DEFAULT current_setting('app.tenant', true);
        CREATE POLICY tenant ON profidb.watches AS RESTRICTIVE
            USING (tenant = current_setting('app.tenant'))""")
    db.watch("mark", marks.png(0))
    db.enqueue(marks.png(0), "copy")
    url = url_with(database_url, **options)
    result = CliRunner().invoke(cli, ["worker", "--once", "--workers=1", "--db", url])
    assert result.exit_code == 0, result.output
    assert [hit.key for hit in db.hits()] == ["copy"]
