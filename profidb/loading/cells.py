"""Reading a manifest's classes and codes with the database's parser."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from profidb.database.steps import Run, rows
from profidb.errors import InvalidArgumentError


def code_reader(run: Run) -> Callable[[str, str], list[Any]]:
    """A function from a field (`nice`, `vienna` or `us_design`) and a cell to its codes.

    It raises InvalidArgumentError for a cell that is wrong, ambiguous or mangled by a spreadsheet.
    """

    @lru_cache(maxsize=50_000)  # most cells repeat
    def parsed(field: str, cell: str) -> tuple[list[Any], str | None]:
        # The fault comes back as a value, since an error would end the caller's transaction.
        [(codes, fault)] = run(rows("SELECT * FROM profidb._read_cell(%s, %s)", [field, cell]))
        return codes, fault

    def read(field: str, cell: str) -> list[Any]:
        codes, fault = parsed(field, cell.replace("\0", "\ufffd"))
        if fault:
            raise InvalidArgumentError(fault)
        return list(codes)

    return read
