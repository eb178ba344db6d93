"""The headings of design codes, and the meanings of US status codes.

`vienna.tsv` is the Vienna Classification, by the World Intellectual Property Organization (WIPO), with long
headings cut short. `us_design.tsv` is the Design Search Code Manual and `us_status.tsv` the table of status
codes, both by the United States Patent and Trademark Office (USPTO). The two design lists look alike and
are not the same.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Code(NamedTuple):
    field: str
    code: str
    heading: str


def _rows(name: str) -> list[list[str]]:
    return [
        line.split("\t") for line in files(__name__).joinpath(f"{name}.tsv").read_text("utf-8").splitlines()
    ]


@cache
def headings(field: str = "vienna") -> dict[str, str]:
    """Every category (`03`), division (`03.01`) and section (`03.01.01`) of a list, with its heading."""
    return {row[0]: row[1] for row in _rows(field)}


def heading(code: str, field: str = "vienna") -> str | None:
    """The heading of a code such as `03.01.01`, or else of the nearest level above it that has one."""
    known = headings(field)
    while code and code not in known:
        code = code.rpartition(".")[0]
    return known.get(code)


@cache
def us_statuses() -> dict[str, tuple[str, str]]:
    """For each status code, whether the mark is `pending`, `registered` or `dead`, and the office's term."""
    return {code: (status, term) for code, status, term in _rows("us_status")}
