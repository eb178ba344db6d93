"""Who sees and changes which watches. One policy on profidb.images decides."""

import re
from pathlib import Path

import psycopg
import pytest

import profidb
from tests.operations.support import column, restrict, store, value
from tests.watching.support import OTHER, OURS, hits, watch

TABLES = (
    "watches",
    "watch_descriptions",
    "watch_checks",
    "watch_scores",
    "acknowledgements",
    "verdicts",
    "watch_notifications",
)


def visible(connection):
    return [table for table in TABLES if value(connection, f"SELECT count(*) FROM profidb.{table}")]


def names(connection):
    return column(connection, "SELECT name FROM profidb.watches ORDER BY name")


def test_readers_list_and_only_writers_change(login):
    reader, writer = login("reader"), login("writer")
    store(writer, "ours", OURS)
    writer.execute("SELECT profidb.watch('ours', 'ours')")
    store(writer, "copy", OURS)
    assert [hit.key for hit in profidb.connect(reader).hits()] == ["copy"]
    assert [value(role, "SELECT profidb.check_watches()") for role in (reader, writer)] == [0, 1]
    assert hits(reader) == ["copy"]
    for call in (
        "watch('new', 'ours')",
        "acknowledge('ours', 'copy')",
        "reopen('ours', 'copy')",
        "unwatch('ours')",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute(f"SELECT profidb.{call}")
    assert value(writer, "SELECT profidb.acknowledge('ours', 'copy')")
    assert value(writer, "SELECT profidb.reopen('ours', 'copy')")
    assert value(writer, "SELECT profidb.unwatch('ours')")
    assert not value(writer, "SELECT profidb.unwatch('ours')")


def test_tenants_with_roles_of_their_own(sql, db, login):
    a, b = login("writer"), login("writer")
    restrict(sql, a.info.user, "a")
    restrict(sql, b.info.user, "b")
    watch(a)
    for key in ("a new", "a judged", "b new", "b judged"):
        store(sql, key, OURS, {"tenant": key[0]})
    assert value(a, "SELECT profidb.check_watches()") == 0  # it could not have looked at every mark
    assert hits(a) == ["a judged", "a new"]
    assert db.check_watches() == 1
    a.execute("SELECT profidb.acknowledge('ours', 'a judged', note => 'ours')")
    db.acknowledge("ours", "b judged", note="not for a")
    assert (hits(a), hits(b), hits(sql)) == (["a new"], [], ["a new", "b new"])
    assert column(a, "SELECT key FROM profidb.watch_verdicts()") == ["a judged"]
    assert column(a, "SELECT key FROM profidb.watch_log ORDER BY key") == ["a judged", "a new"]
    assert visible(b) == []
    assert not value(b, "SELECT profidb.unwatch('ours')")
    with pytest.raises(psycopg.Error, match="b new"):
        a.execute("SELECT profidb.watch('theft', 'b new')")

    watch(b, seed=OTHER, replace=True)  # the name is free for b
    assert hits(a) == ["a new"]
    with pytest.raises(profidb.InvalidArgumentError, match="several watches"):
        db.unwatch("ours")
    assert db.unwatch(db.watches()[1].ref)
    assert (names(a), names(b)) == (["ours"], [])


def test_tenants_that_share_a_role(sql, login):
    application, colleague = login("writer"), login("writer")
    sql.execute("ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY")
    sql.execute(
        "CREATE POLICY own ON profidb.images USING (metadata ->> 'tenant' = current_setting('app.tenant'))"
    )
    for role in (application, colleague):
        role.execute("SET app.tenant = 'a'")
    store(application, "mark", OURS, {"tenant": "a"})
    db = profidb.connect(application)
    assert db.watch("of a stored mark", key="mark").metadata == {"tenant": "a"}
    db.watch("with metadata", description=db.describe(key="mark"), metadata={"tenant": "a"})
    watch(application, "without")
    with pytest.raises(profidb.PermissionDeniedError):
        db.watch("planted", key="mark", metadata={"tenant": "b"})
    store(application, "copy", OURS, {"tenant": "a"})
    db.acknowledge("without", "copy", note="private")
    sql.execute("SELECT profidb.check_watches()")

    assert names(application) == ["of a stored mark", "with metadata", "without"]
    assert (names(colleague), hits(colleague)) == (["of a stored mark", "with metadata"], ["copy"] * 2)
    application.execute("SET app.tenant = 'b'")
    assert (visible(application), hits(application)) == ([], [])


def test_a_watch_stays_with_a_renamed_role(sql, databases, login):
    tenant, admin = login("writer"), sql
    name = tenant.info.user
    restrict(sql, name, "a")
    watch(tenant)
    store(sql, "copy", OURS, {"tenant": "a"})
    admin.execute(f"ALTER ROLE {name} RENAME TO {name}_2; CREATE ROLE {name}")
    databases.roles.append(f"{name}_2")
    admin.execute(f"SELECT profidb.grant_writer('{name}')")
    admin.execute(f"CREATE POLICY later ON profidb.images TO {name} USING (key = 'copy')")
    assert hits(tenant) == ["copy"]
    admin.execute(f"SET ROLE {name}")
    assert visible(admin) == []


def test_the_manuals_recipe_with_a_column_of_ones_own(sql, login):
    manual = (Path(__file__).parents[2] / "docs" / "watch.md").read_text(encoding="utf-8")
    sql.execute(re.search(r"ALTER TABLE profidb.watches[^`]*", manual)[0])
    application = login("writer")
    application.execute("SET app.tenant = 'a'")
    watch(application)
    store(sql, "copy", OURS)
    assert value(application, "SELECT profidb.check_watches()") == 1
    assert hits(application) == ["copy"]
    application.execute("SET app.tenant = 'b'")
    assert (visible(application), hits(application)) == ([], [])
