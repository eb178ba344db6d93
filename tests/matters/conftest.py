from tests.cli.conftest import run, stocked
from tests.operations.conftest import login, new_role, tenant

__all__ = ["login", "new_role", "run", "stocked", "tenant"]
