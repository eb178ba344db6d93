import pytest

from tests.installs import empty_database, extension  # noqa: F401
from tests.operations.conftest import new_role  # noqa: F401
from tests.upgrade.old import Old


@pytest.fixture
def old(databases, empty_database, new_role):  # noqa: F811
    """A 0.1.0 database that holds some of everything, owned by a role that is no superuser."""
    return Old(databases, empty_database(), new_role).install().fill()
