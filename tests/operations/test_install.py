from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.database.migrate import migrate
from profidb.database.revision import REVISION, REVISION_QUERY
from profidb.description import EXTRACTOR_VERSION, GEOMETRIC_CLASSES
from profidb.errors import DatabaseError, NotMigratedError
from tests.operations.support import column, connect, load, search, value
from tests.servers import url_with


def test_a_fresh_database_is_current_and_empty(sql):
    assert sql.execute(REVISION_QUERY).fetchall() == [(REVISION, EXTRACTOR_VERSION)]
    assert set(column(sql, "SELECT name FROM profidb.classes")) == set(GEOMETRIC_CLASSES)
    assert value(sql, "SELECT profidb.status()")["images"] == 0


def test_every_public_function_is_explained(sql):
    unexplained = """SELECT proname FROM pg_proc WHERE pronamespace = 'profidb'::regnamespace
                     AND proname !~ '^_' AND obj_description(oid, 'pg_proc') IS NULL"""
    assert column(sql, unexplained) == []


def test_two_migrations_at_once_install_once(databases):
    url = databases.create(migrated=False)
    with connect(url) as first, connect(url) as second, ThreadPoolExecutor() as threads:
        assert sorted(threads.map(migrate, [first, second])) == [False, True]


def test_the_command_says_what_it_did(databases):
    url = databases.create(migrated=False)
    for said in ("now at", "already at"):
        done = CliRunner().invoke(cli, ["migrate", "--db", url])
        assert (done.exit_code, done.stdout) == (0, "")
        assert said in done.stderr


def test_pgvector_in_any_schema_and_no_search_path(sql, databases, new_role):
    url = databases.create(migrated=False)
    name, options = new_role()
    with connect(url) as admin:
        admin.execute('CREATE SCHEMA "Odd, name"; CREATE EXTENSION vector SCHEMA "Odd, name"')
        admin.execute("SET search_path = nowhere")
        with admin.transaction():
            migrate(admin)
            assert value(admin, "SHOW search_path") == "nowhere"
        admin.execute(f"SELECT profidb.grant_writer('{name}')")
    with connect(url_with(url, **options)) as writer:
        writer.execute("SET search_path = ''")
        writer.execute("SELECT profidb._defer_indexes(5000)")
        load(writer)
        writer.execute("SELECT profidb._finish_load()")
        load(sql)
        assert search(writer) == search(sql)


def test_migrate_follows_pgvector_to_another_schema(sql):
    load(sql)
    found = search(sql)
    sql.execute("CREATE SCHEMA extensions; ALTER EXTENSION vector SET SCHEMA extensions")
    assert [migrate(sql), migrate(sql)] == [True, False]
    assert search(sql) == found
    assert load(sql, 13)[-1] == "added"


def test_a_role_is_told_what_it_lacks_and_then_needs_only_the_schema(databases, new_role):
    url = databases.create(migrated=False)
    name, options = new_role()
    with connect(url) as admin, connect(url_with(url, **options)) as owner:
        with pytest.raises(DatabaseError, match="have an administrator run CREATE EXTENSION vector"):
            migrate(owner)
        admin.execute(f"CREATE EXTENSION vector; CREATE SCHEMA profidb AUTHORIZATION {name}")
        assert migrate(owner)


@pytest.mark.parametrize(("version", "accepted"), [("0.7.4", False), ("0.10.0", True)])
def test_pgvector_must_be_recent(databases, version, accepted):
    with connect(databases.create(migrated=False)) as admin:
        admin.execute("CREATE EXTENSION vector")
        admin.execute("UPDATE pg_extension SET extversion = %s WHERE extname = 'vector'", [version])
        if accepted:
            assert migrate(admin)
        else:
            with pytest.raises(
                DatabaseError, match=r"needs pgvector 0\.8 or later, and this database has 0\.7"
            ):
                migrate(admin)


def test_a_later_releases_schema_is_left_alone(sql):
    sql.execute("UPDATE profidb.revision SET version_num = '0.10.0'")
    with pytest.raises(NotMigratedError, match="upgrade profidb"):
        migrate(sql)
