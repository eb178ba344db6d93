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


@pytest.fixture(params=["own roles", "one role"])
def tenant(request, sql, database_url, new_role):
    """Makes a writer's connection for the tenant "a" or "b". One policy is all that keeps them apart."""
    sql.execute("ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY")
    roles = {name: new_role() for name in "ab"}
    if request.param == "one role":
        roles["b"] = roles["a"]
        own = "current_setting('app.tenant')"
    else:
        own = f"CASE current_user WHEN '{roles['a'][0]}' THEN 'a' WHEN '{roles['b'][0]}' THEN 'b' END"
    sql.execute(
        f"CREATE POLICY tenants ON profidb.images USING (metadata ->> 'tenant' IN ({own}, 'shared')) "
        f"WITH CHECK (metadata ->> 'tenant' = {own})"
    )
    for role in {role for role, _ in roles.values()}:
        sql.execute(f"SELECT profidb.grant_writer('{role}')")
    with ExitStack() as stack:

        def make(name):
            connection = stack.enter_context(connect(url_with(database_url, **roles[name][1])))
            if request.param == "one role":
                connection.execute(f"SET app.tenant = '{name}'")
            return connection

        yield make
