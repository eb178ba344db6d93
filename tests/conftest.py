"""Real PostgreSQL for every test. docs/operations.md says how to choose the server."""

import os
import uuid

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import profidb
from profidb.database.migrate import migrate
from tests.servers import container_url, is_external, scratch_server, url_with


class Databases:
    """Makes databases on the server under test, and drops them, and the roles listed here, at the end."""

    def __init__(self, url):
        self.url = url
        self.names = []
        self.roles = []
        self.template = self.create(migrated=False)
        with psycopg.connect(self.template) as connection:
            migrate(connection)
            # Tests of the other channels enable them.
            connection.execute(
                "SELECT profidb.disable_channel(name) FROM profidb.channels WHERE name <> 'drawing'"
            )

    def create(self, migrated=True, template=None):
        """The URL of a new database: bare, migrated, or a copy of the one at the URL `template`."""
        source = conninfo_to_dict(template or self.template)["dbname"] if migrated else "template0"
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {source}")
        self.names.append(name)
        return url_with(self.url, dbname=name)

    def drop(self, url):
        name = conninfo_to_dict(url)["dbname"]
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")
        self.names.remove(name)

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as admin:
            admin.execute(statement)


@pytest.fixture(scope="session", autouse=True)
def _no_real_database():
    """No test may reach the developer's own collection."""
    with scratch_server() as default, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROFIDB_HOME", str(default.home))
        patch.delenv("PROFIDB_URL", raising=False)
        yield


@pytest.fixture(scope="session")
def server():
    """An embedded server that tests share, so none may stop it."""
    with scratch_server() as server:
        with psycopg.connect(server.start(), autocommit=True) as admin:
            admin.execute("ALTER SYSTEM SET fsync = off")
            admin.execute("SELECT pg_reload_conf()")
        yield server


@pytest.fixture
def private_server():
    """A running embedded server for one test to kill or reconfigure."""
    with scratch_server() as server:
        server.start()
        yield server


@pytest.fixture(scope="session")
def server_url(request):
    if image := os.environ.get("PROFIDB_TEST_IMAGE"):
        with container_url(image) as url:
            yield url
    else:
        yield os.environ.get("PROFIDB_TEST_URL") or request.getfixturevalue("server").url()


@pytest.fixture(scope="session")
def databases(server_url):
    databases = Databases(server_url)
    yield databases
    if is_external():
        for name in databases.names:
            databases.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        for name in databases.roles:
            databases.execute(f"DROP ROLE {name}")


@pytest.fixture
def database_url(databases):
    url = databases.create()
    yield url
    databases.drop(url)


@pytest.fixture
def sql(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def db(database_url):
    with profidb.connect(database_url) as client:
        yield client
