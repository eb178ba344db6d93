"""Which stored record a picture file belongs to. Only names are compared: no path in a record is opened."""

import os
import posixpath
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from profidb.database.steps import Operation, rows
from profidb.files.tree import printable

PATH_DEPTH = 6  # the parts of a path that are compared

# An office's identifier. Unlike "logo" or "00000001", such a file name belongs to one mark only.
_IDENTIFIER = re.compile(r"[1-9]\d{5}")


class Claim(NamedTuple):
    """A record that a picture may belong to."""

    key: str
    is_word_mark: bool
    held: bytes | None  # the digest of the mark's picture
    imported: list[bytes]  # those of the pictures that imports have given it
    shared: int  # the parts, from the end, that the picture's path shares with the one in the record
    sure: bool  # if not, only a commonplace file name agrees


def lookup_name(path: str, named: str | None = None) -> str:
    """A picture's path from its end, without extension or case: `a/b/Logo.png` gives `logo/b/a/`.

    So the paths that end most alike are neighbours in an index. With `named`, `path` is a record's file,
    and `named` is how the record names its picture.
    """
    path = printable(os.path.abspath(path)).replace("\\", "/")
    if named is not None:
        relative = re.sub(r"^\w+:/*", "", unquote(named).replace("\\", "/")).lstrip("/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
    parts = posixpath.splitext(path.lower().replace("\0", ""))[0].split("/")
    return "".join(f"{part[:100]}/" for part in reversed(parts[-PATH_DEPTH:]) if part)


def telling_part(name: str) -> str:
    """As much of a lookup name as tells its picture from others."""
    stem = name[: name.index("/") + 1]
    return stem if _IDENTIFIER.search(stem) else name


def claims(names: Sequence[str]) -> Operation[list[list[Claim]]]:
    """For each lookup name, the records that it belongs to: none, one, or several that name one file."""
    places = [place for place, name in enumerate(names) for _ in _numbers(name)]
    numbers = [number for name in names for number in _numbers(name)]
    found = yield from rows(
        "SELECT * FROM profidb._picture_claims(%s::text[], %s::int[], %s::text[])",
        [list(names), places, numbers],
    )
    candidates: list[list[tuple[str | None, Claim]]] = [[] for _ in names]
    for place, key, wanted, *state in found:
        if claim := _claim(names[place], key, wanted, *state):
            candidates[place].append((wanted, claim))
    return [_best(each) for each in candidates]


def _numbers(name: str) -> set[str]:
    """What may be an application number: the file's name, also after `US_` or `sn`, and its folder's."""
    stem, folder, *_ = [*name.upper().split("/"), ""]
    return {stem, re.sub(r"^[A-Z]{2}[-_ ]?(?=\d)", "", stem), folder} - {""}


def _claim(
    name: str, key: str, wanted: str | None, is_word_mark: bool, held: bytes | None, imported: list[bytes]
) -> Claim | None:
    parts, wanted_parts = name.split("/")[:-1], (wanted or "").split("/")[:-1]
    office, _, number = key.lower().partition("/")
    shared = len(list(takewhile(bool, map(str.__eq__, parts, wanted_parts, strict=False))))
    if re.fullmatch(rf"(({office}|sn)[-_ ]?)?{re.escape(number)}", parts[0]):
        sure = True
    elif shared:
        sure = parts == wanted_parts or number in parts or bool(_IDENTIFIER.search(parts[0]))
        if not sure and number in wanted_parts:  # that mark's pictures lie in a folder of its own
            return None
    elif parts[1:2] == [number] and (wanted is None or is_word_mark):
        sure = False
    else:
        return None
    return Claim(key, is_word_mark, held, imported, shared, sure)


def _best(candidates: list[tuple[str | None, Claim]]) -> list[Claim]:
    """The closest claims. None if different files are as close: its own record may be yet to come."""

    def closeness(claim: Claim) -> tuple[int, bool, bool]:
        return claim.shared, claim.sure, not claim.is_word_mark

    top = max((closeness(claim) for _, claim in candidates), default=None)
    best = [(wanted, claim) for wanted, claim in candidates if closeness(claim) == top]
    one_file = len({wanted or claim.key for wanted, claim in best}) == 1
    named_alike = all(claim.shared and claim.sure for _, claim in best)
    return [claim for _, claim in best] if one_file or named_alike else []
