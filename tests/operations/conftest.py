import uuid
from contextlib import ExitStack

import pytest

from tests.operations.support import connect
from tests.servers import url_with


@pytest.fixture
def new_role(databases):
    """Makes a role that can log in and do nothing else, and returns its name and a URL's options for it."""

    def make():
        name = f"role_{uuid.uuid4().hex}"
        databases.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{name}'")
        databases.roles.append(name)
        return name, {"user": name, "password": name}

    return make


@pytest.fixture
def login(sql, database_url, new_role):
    """A connection to the test's database as a new "reader", "writer" or "worker"."""
    with ExitStack() as stack:

        def make(kind):
            name, options = new_role()
            sql.execute(f"SELECT profidb.grant_{kind}('{name}')")
            return stack.enter_context(connect(url_with(database_url, **options)))

        yield make
