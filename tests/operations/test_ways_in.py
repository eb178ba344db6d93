"""CREATE EXTENSION, migrate and the printed script give one schema, which survives a dump."""

# ruff: noqa: F811

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.database.migrate import migrate
from tests.installs import definitions, empty_database, extension  # noqa: F401
from tests.operations.support import (
    column,
    connect,
    keys,
    load,
    restrict,
    run,
    search,
    store,
    value,
)
from tests.servers import is_external, url_with


@pytest.fixture(params=["migrate", "extension"])
def installed(request, empty_database):
    url = empty_database()
    with connect(url) as owner:
        if request.param == "migrate":
            migrate(owner)
        else:
            request.getfixturevalue("extension")
            owner.execute("CREATE EXTENSION profidb")
    return url


def test_no_drift_between_the_ways_in(empty_database, extension):
    migrated, extended, scripted = empty_database(), empty_database(), empty_database()
    with connect(migrated) as first, connect(extended) as second:
        migrate(first)
        second.execute("CREATE EXTENSION profidb")
        assert not migrate(second)
        for table in ("revision", "settings", "classes"):
            rows = f"SELECT t::text FROM profidb.{table} t ORDER BY 1"
            assert column(first, rows) == column(second, rows)
    script = CliRunner().invoke(cli, ["migrate", "--sql"]).stdout
    run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", scripted, input=script)

    expected = definitions(migrated)
    assert "CREATE FUNCTION profidb.search_by" in expected
    assert definitions(extended) == expected
    assert definitions(scripted) == expected


def statements(url):
    """Every word of the definitions. Parsed again, a function's body may get other parentheses."""
    return re.sub(r"[()]", " ", definitions(url)).split()


def test_dump_and_restore_without_a_superuser(installed, empty_database, new_role, tmp_path):
    reader, options = new_role()
    with connect(installed) as owner:
        load(owner)
        owner.execute(f"SELECT profidb.grant_reader('{reader}'), profidb.enqueue('queued', 'x')")
        owner.execute("CREATE INDEX by_tenant ON profidb.images ((metadata ->> 'tenant'))")
        restrict(owner, reader, "a")
        found, versions = search(owner), value(owner, "SELECT profidb.status()")["versions"]

    restored, dump = empty_database(), tmp_path / "dump"
    # The host's administrator owns pgvector, so its comment is not ours to restore.
    run("pg_dump", "--format=custom", "--exclude-extension=vector", f"--file={dump}", installed)
    run("pg_restore", "--single-transaction", f"--dbname={restored}", dump)

    assert statements(restored) == statements(installed)
    with connect(restored) as owner, connect(url_with(restored, **options)) as tenant:
        assert search(owner) == found
        assert value(owner, "SELECT profidb.status()")["versions"] == versions
        assert keys(tenant) == ["m0", "m10", "m2", "m4", "m6", "m8"]
        assert column(owner, "SELECT key FROM profidb.queue") == ["queued"]
        assert store(owner, "copy", 0) == "added"
        assert search(owner)[0][0] == "copy"


def test_dropping_the_extension_keeps_the_images(databases, extension):
    with connect(databases.create(migrated=False)) as admin:
        admin.execute("SET row_security = off")  # as a dump does, which this session is not
        admin.execute("CREATE EXTENSION profidb CASCADE")
        load(admin)
        found = search(admin)
        admin.execute("DROP EXTENSION profidb CASCADE")
        assert search(admin) == found
        admin.execute("CREATE EXTENSION profidb")
        assert search(admin) == found


def test_the_extension_installs_after_a_dumps_preamble(empty_database, extension):
    url = empty_database()
    preamble = "".join(
        re.findall(r"^(?:SET|SELECT pg_catalog.set_config).*", run("pg_dump", url), re.MULTILINE)
    )
    assert "xmloption" in preamble
    with connect(url) as owner:
        owner.execute(preamble)
        owner.execute("CREATE EXTENSION IF NOT EXISTS profidb;")
        assert store(owner, "a", 0) == "added"


@pytest.mark.skipif(is_external(), reason="it creates a role with a fixed name")
def test_the_server_images_script_gives_the_collection_to_an_ordinary_role(databases, extension):
    url, script = databases.create(migrated=False), Path(__file__).parents[2] / "docker" / "init.sql"
    run(
        "psql",
        "--no-psqlrc",
        "--set=ON_ERROR_STOP=1",
        f"--file={script}",
        url,
        env={"PROFIDB_PASSWORD": "it's"},
    )
    with connect(url_with(url, user="profidb_owner")) as owner:
        assert value(owner, "SHOW is_superuser") == "off"
        assert store(owner, "a", 0) == "added"
