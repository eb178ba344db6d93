from tests.cli.conftest import run  # noqa: F401
from tests.operations.conftest import login, new_role  # noqa: F401
