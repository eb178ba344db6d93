"""A 0.1.0 database reaches this release whole, by each of the ways."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from difflib import unified_diff

import psycopg
import pytest
from click.testing import CliRunner
from psycopg.types.json import Jsonb

import profidb
from profidb.cli import cli
from profidb.database.migrate import migrate
from profidb.database.revision import REVISION, REVISION_QUERY
from profidb.database.script import read
from profidb.database.upgrade import list_objects, released_objects
from tests.installs import definitions
from tests.operations.support import column, connect, is_blocked, keys, run, value, wait_until
from tests.upgrade.old import Old, mark, store

OLD_EXTENSION = "CREATE EXTENSION profidb VERSION '0.1.0'"


@pytest.fixture(params=["migrate", "script", "update extension", "create extension"])
def upgrade(request):
    if "extension" in request.param:
        request.getfixturevalue("extension")

    def upgrade(url):
        if request.param == "script":
            script = CliRunner().invoke(cli, ["migrate", "--sql"]).stdout
            run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url, input=script)
            return
        with connect(url) as connection:
            if request.param == "migrate":
                assert migrate(connection)
            elif request.param == "create extension":
                connection.execute("CREATE EXTENSION profidb")
            else:
                connection.execute(OLD_EXTENSION)
                connection.execute("ALTER EXTENSION profidb UPDATE")
            assert value(connection, "SELECT current_user = session_user")

    return upgrade


def revision(url):
    with connect(url) as connection:
        return value(connection, REVISION_QUERY)  # what a client of any release asks first


def test_the_list_of_released_objects_is_the_frozen_scripts(empty_database, extension):
    with connect(empty_database()) as owner:
        owner.execute(OLD_EXTENSION)
        assert list_objects(owner) == released_objects("0.1.0")


def test_all_that_is_stored_survives(old, upgrade):
    before = old.contents()
    assert all(before.values())
    upgrade(old.url)
    assert revision(old.url) == REVISION
    old.assert_holds(before)
    with connect(old.url) as owner:
        assert not migrate(owner)
        assert column(owner, "SELECT key FROM alike")[0] == "copy"
        assert column(owner, "SELECT key FROM tenant_a ORDER BY 1") == ["copy", "m0", "m2", "m4"]
        owner.execute("SELECT public.file('filed', %s, %s)", mark("m6"))
        assert value(owner, "SELECT metadata FROM profidb.images WHERE key = 'filed'") == {"tenant": "b"}
        assert "filed again" in column(owner, "SELECT key FROM waiting")
        assert {"filed", "filed again"} < set(column(owner, "SELECT name FROM guarded"))
        assert value(owner, "SELECT count(*) FROM audit") > len(before["* FROM audit"])


def test_no_drift_from_a_fresh_install_though_a_superuser_upgrades(
    databases, empty_database, new_role, upgrade
):
    old, fresh = Old(databases, empty_database(), new_role).install().grant(), empty_database()
    upgrade(old.admin_url)
    with connect(fresh) as owner:
        migrate(owner)
        for kind in "reader", "writer", "worker":
            owner.execute(f"SELECT profidb.grant_{kind}('{old.roles[kind]}')")

    def lines(url):  # grants are dumped in the order in which they were made
        dumped = definitions(url).splitlines()
        return sorted(dumped, key=lambda line: line if line.startswith("GRANT") else "")

    drift = "\n".join(unified_diff(lines(fresh), lines(old.url), "fresh", "upgraded", lineterm=""))
    assert not drift, drift


def test_roles_keep_their_level_and_no_more(old):
    with connect(old.url) as owner:
        owner.execute(f"REVOKE DELETE ON profidb.images FROM {old.roles['worker']}")
        owner.execute(f"GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA profidb TO {old.roles['reader']}")
        owner.execute("REVOKE EXECUTE ON FUNCTION profidb.update FROM PUBLIC")
        migrate(owner)
        may_update = "SELECT has_function_privilege(%s, 'profidb.update'::regproc, 'EXECUTE')"
        assert [value(owner, may_update, old.roles[kind]) for kind in ("reader", "writer")] == [True, False]
    for kind in "reader", "auditor":
        with old.login(kind) as reader:
            assert value(reader, "SELECT key FROM profidb.search('m0')") == "copy"
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                store(reader, "new", "m6")
    with old.login("writer") as writer:
        assert store(writer, "new", "m6") == "added"
        writer.execute("UPDATE profidb.images SET note = 'mine' WHERE key = 'new'")
        assert value(writer, "SELECT profidb.remove('new')")
    with old.login("worker") as worker:
        assert {"queued", "queued a"} <= set(column(worker, "SELECT key FROM profidb.queue"))
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            worker.execute("DELETE FROM profidb.images")
    with old.login("tenant") as tenant:
        tenant.execute("SET app.tenant = 'a'")
        assert keys(tenant) == ["copy", "m0", "m2", "m4"]
        assert column(tenant, "SELECT name FROM profidb.watches ORDER BY 1") == [
            "of tenant",
            "sketch of tenant",
        ]
        assert column(tenant, "SELECT key FROM profidb.watch_hits()") == ["copy"]
        assert column(tenant, "SELECT key FROM profidb.queue") == ["queued a"]


def test_a_dump_of_the_old_release_is_restored_and_upgraded(
    old, databases, empty_database, extension, tmp_path
):
    before, dump = old.contents(), tmp_path / "dump"
    with connect(old.url) as owner:
        owner.execute(OLD_EXTENSION)
    run("pg_dump", "--format=custom", "--exclude-extension=vector", f"--file={dump}", old.url)
    old.url = empty_database()
    run("pg_restore", f"--dbname={old.url}", dump)
    assert revision(old.url) == "0.1.0"
    with connect(old.url) as owner:
        assert migrate(owner)
    old.assert_holds(before)


def test_an_unusual_database(databases, empty_database, new_role):
    """pgvector has moved, the owner is under a policy, a load was killed and so was a reindex."""
    old = Old(databases, empty_database(), new_role).install().fill()
    before = old.contents()
    with connect(old.admin_url) as admin, connect(old.url) as owner:
        admin.execute("SELECT profidb._reindex_stage('{1}', ARRAY[%s::json])", [mark("m0")[1]])
        assert value(admin, "SELECT profidb._defer_indexes(5000)")
        admin.execute('CREATE SCHEMA "Odd"; GRANT USAGE ON SCHEMA "Odd" TO PUBLIC')
        admin.execute('ALTER EXTENSION vector SET SCHEMA "Odd"')
        for table in "images", "watches", "jobs":
            owner.execute(f"ALTER TABLE profidb.{table} FORCE ROW LEVEL SECURITY")
        owner.execute("SET default_transaction_isolation = serializable")
        migrate(owner)
        assert keys(owner) == []
        for table in "images", "watches", "jobs":
            owner.execute(f"ALTER TABLE profidb.{table} NO FORCE ROW LEVEL SECURITY")
        old.assert_holds(before)
        assert value(owner, "SELECT to_regclass('profidb.vectors_upright')") is None
        assert value(owner, "SELECT profidb._finish_load()") >= 4
        assert value(owner, "SELECT key FROM profidb.search('m0')") == "copy"


def test_what_only_the_old_release_accepted_stops_nothing(databases, empty_database, new_role):
    old = Old(databases, empty_database(), new_role).install().grant()
    odd = [
        {"nice": "9-12-25", "vienna": "none", "us_design": {"a": 1}, "filed": "31/31/2020"},
        {"nice": [None, 9.5, "IC 009. US 021 023"], "words": ["two", "names"], "owner": 7, "size": 1e15},
        {"words": 501, "Status": "Live", "status": "live", "": "", "x" * 3000: "y" * 9000},
        {"words": "long " * 5000, "kind": "word", "goods": [["nested"]], "huge": "9" * 400},
        {"words": " ", "region": {"not": "EU"}},
        {"words": None, "nice": 9},
    ]
    with connect(old.url) as owner:
        for number, metadata in enumerate(odd):
            store(owner, f"m{number}", f"m{number}", metadata)
        filters = [{"vienna": "none"}, {"nice": "9-12-25"}, {"filed": "31/31/2020"}, {"Status": "Live"}]
        for number, wanted in enumerate([*filters, None]):
            with suppress(psycopg.errors.InvalidParameterValue):
                owner.execute(
                    "SELECT profidb.watch(%s, 'm0', 0.9, %s)", [f"w{number}", wanted and Jsonb(wanted)]
                )
        with old.login("writer") as leaver:
            leaver.execute("SELECT profidb.watch('of a dropped role', 'm0'), profidb.enqueue('q', 'junk')")
        owner.execute(f"SELECT profidb.revoke_access('{old.roles['writer']}')")
        databases.execute(f"ALTER ROLE {old.roles['writer']} RENAME TO gone_{old.roles['writer']}")
        store(owner, "copy", "m0", odd[0] | odd[2])
        hits = "SELECT watch FROM profidb.watch_hits() ORDER BY 1"
        before = column(owner, hits)
        try:
            migrate(owner)
        finally:
            databases.execute(f"ALTER ROLE gone_{old.roles['writer']} RENAME TO {old.roles['writer']}")

        assert column(owner, "SELECT metadata FROM profidb.images ORDER BY id")[:-1] == odd
        assert len(before) > 2
        for entry, found in {
            "nice=12": ["copy", "m0"],
            "nice=21": [],
            "status=LIVE": ["copy", "m2"],
            "size>1000": ["m1"],
            "goods~NEST": ["m3"],
        }.items():
            assert column(owner, f"SELECT key FROM profidb.filtered('\"{entry}\"') ORDER BY key") == found
        assert column(owner, hits) == before
        assert column(owner, "SELECT key FROM profidb.queue") == ["q"]
        assert len(column(owner, "SELECT key FROM profidb.search('m0')")) == len(odd)
        for number in range(len(odd)):
            assert store(owner, f"m{number}", f"m{number}", {"note": "seen"}) == "updated"


def test_a_killed_upgrade_leaves_the_old_release_working(old):
    before = old.contents(), definitions(old.url)
    with connect(old.admin_url) as admin, connect(old.url) as owner, ThreadPoolExecutor() as threads:
        # Holds the upgrade up at its very last statement.
        admin.execute(
            "CREATE RULE hold AS ON UPDATE TO profidb.revision DO ALSO SELECT pg_advisory_xact_lock(7)"
        )
        admin.execute("SELECT pg_advisory_lock(7)")
        upgrading = threads.submit(migrate, owner)
        wait_until(lambda: upgrading.done() or is_blocked(admin, owner))
        admin.execute("SELECT pg_terminate_backend(%s, 10000)", [owner.info.backend_pid])
        assert isinstance(upgrading.exception(), profidb.ConnectionFailedError)
        admin.execute("DROP RULE hold ON profidb.revision")
    assert (old.contents(), definitions(old.url)) == before
    with old.login("writer") as writer:
        assert store(writer, "new", "m6") == "added"


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [
        ("CREATE VIEW nosy AS SELECT profidb._lessons_stamp()", "view nosy depends on function"),
        (
            "CREATE FUNCTION profidb.status(int) RETURNS int RETURN 1",
            r"your own function profidb.status\(integer\)",
        ),
    ],
)
def test_what_is_in_the_way_is_named_and_kept(databases, empty_database, new_role, obstacle, message):
    old = Old(databases, empty_database(), new_role).install().grant()
    with connect(old.url) as owner, old.login("writer") as writer:
        with pytest.raises(profidb.PermissionDeniedError, match="who owns the profidb tables"):
            migrate(writer)
        owner.execute(obstacle)
        with pytest.raises(profidb.DatabaseError, match=message):
            migrate(owner)
    assert revision(old.url) == "0.1.0"


def test_a_client_says_that_the_database_needs_upgrading(old):
    with profidb.connect(old.url) as db:
        with pytest.raises(profidb.NotMigratedError, match=r"schema 0\.1\.0, not .*: run `profidb migrate`"):
            db.count()
        assert db.migrate()
        assert db.count() == 11


def test_pgvector_may_be_in_profidbs_own_schema(databases):
    with connect(databases.create(migrated=False)) as admin:
        admin.execute("CREATE SCHEMA profidb; CREATE EXTENSION vector SCHEMA profidb")
        admin.execute(read("released/0.1.0.sql").encode())
        assert [store(admin, "a", "m0"), migrate(admin), store(admin, "b", "m0")] == ["added", True, "added"]
        assert column(admin, "SELECT key FROM profidb.search('a')") == ["b"]
