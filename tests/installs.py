"""Fixtures for the tests of installing and upgrading."""

import os
import re
import tempfile

import pytest
from click.testing import CliRunner

from profidb.cli import cli
from tests.operations.support import column, connect, run, value, wait_until
from tests.servers import is_external, url_with

AVAILABLE = "SELECT 1 FROM pg_available_extensions WHERE name = 'profidb'"


@pytest.fixture(scope="module")
def extension(databases):
    """Installs the extension for the embedded server alone, and not among the programs that others share."""
    if is_external():
        with connect(databases.url) as admin:
            if not column(admin, AVAILABLE):
                pytest.skip("run `profidb extension install` on the server under test")
        yield
        return
    with tempfile.TemporaryDirectory() as share:  # root's tmp_path is closed to the server's account
        assert CliRunner().invoke(cli, ["extension", "install", "--to", f"{share}/extension"]).exit_code == 0
        for folder in (share, f"{share}/extension"):
            os.chmod(folder, 0o755)
        databases.execute(f"ALTER SYSTEM SET extension_control_path = '{share}:$system'")
        databases.execute("SELECT pg_reload_conf()")
        with connect(databases.url) as admin:
            wait_until(lambda: share in value(admin, "SHOW extension_control_path"))
        yield


@pytest.fixture
def empty_database(databases, new_role):
    """Makes a database as a managed host does: pgvector is there, and its owner is no superuser."""
    name, options = new_role()

    def make():
        url = databases.create(migrated=False)
        with connect(url) as admin:
            admin.execute(f"CREATE EXTENSION vector; ALTER DATABASE {admin.info.dbname} OWNER TO {name}")
        return url_with(url, **options)

    return make


def definitions(url):
    """Every object in the schema, with its owner, rights, policies and comment."""
    dump = run("pg_dump", "--schema-only", "--schema=profidb", url)
    return re.sub(r"^\\(un)?restrict .*", "", dump, flags=re.MULTILINE)  # a random key in each dump
