"""Pairing the rows of a manifest with the files found, however the rows spell their paths."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from profidb.files.entries import Entry, Failed, Item, Unmatched
from profidb.files.rows import Row, disagreeing
from profidb.files.spool import Spool

Found = tuple[int, Item]  # a file, after its position among those found
# A row fits a file if they share a spelling: one of these ways to write a path, and the path written so.
#   here    the absolute path on this machine
#   key     the file's default key
#   below   its path inside the folder or archive that was given
#   tail    the last few parts of its path
#   stem    a tail without its extension, ignoring case
# "folded" before a way ignores case too.
Spelling = tuple[str, str]

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")
_URL = re.compile(r"(?:https?|ftp|file|s3|gs)://[^/]*(/[^?#]*)", re.IGNORECASE)


def join(find: Callable[[], Iterable[Entry]], rows: Iterable[Row], manifest: str) -> Iterator[Entry]:
    """Each file with what its row says, then the rows left over."""
    folder = os.path.dirname(os.path.abspath(manifest))
    joined: Spool[Entry] = Spool()  # labelled with the file's position
    left_over: Spool[Entry] = Spool()
    by_path: Spool[Row | Found] = Spool()
    by_name: Spool[Row | Found] = Spool()
    for row in rows:
        if _names_a_file(row) and not _URL.match(row.file or ""):
            by_path.add(local_path(row, folder), row)
        else:
            by_name.add(_bare_name(_path(row)), row)
    for position, entry in enumerate(find()):
        if isinstance(entry, Item):
            by_path.add(os.path.abspath(entry.path), (position, entry))
        else:
            joined.add(position, entry)

    def pair(group: list[Row | Found]) -> None:
        rows, files = _rows_and_files(group)
        claims, unmatched = _match(rows, files, folder)
        for position, item in files:
            no_row = Failed(item.path, f"no row of {manifest} names this file")
            for entry in [_apply(row, item) for row in claims.get(position, ())] or [no_row]:
                joined.add(position, entry)
        for entry in unmatched:
            left_over.add(0, entry)

    # Only a few rows and files are in memory at a time: first those with one path, then those with one name.
    for group in by_path.groups():
        if all(_rows_and_files(group)):
            pair(group)
        else:
            for one in group:
                by_name.add(_bare_name(_path(one) if isinstance(one, Row) else one[1].path), one)
    for group in by_name.groups():
        pair(group)
    for entries in joined.groups(by_label=True):
        yield from entries
    yield from left_over


def local_path(row: Row, folder: str) -> str:
    """Where a row's file is if its path holds on this machine. Of a URL, only the name counts."""
    if _URL.match(row.file or ""):
        return os.path.join(folder, posixpath.basename(_path(row)))
    return os.path.normpath(os.path.join(folder, _path(row)))


def _apply(row: Row, item: Item) -> Entry:
    if row.problem:
        return Failed(item.path, f"{row.where}: {row.problem}")
    item = replace(item, key=row.key or item.key, metadata=row.metadata)
    return item if row.objects is None else replace(item, objects=row.objects, size=row.size)


def _rows_and_files(group: list[Row | Found]) -> tuple[list[Row], list[Found]]:
    return [one for one in group if isinstance(one, Row)], [one for one in group if not isinstance(one, Row)]


def _match(rows: list[Row], files: list[Found], folder: str) -> tuple[dict[int, list[Row]], list[Entry]]:
    """The rows that fit each file, by its position, and what becomes of the other rows."""
    spelled: dict[Spelling, list[Found]] = {}
    for found in files if rows else ():
        for spelling in _file_spellings(found[1]):
            spelled.setdefault(spelling, []).append(found)

    # Each row takes its strictest spelling that fits a file. Stricter rows choose first.
    fitting: dict[tuple[int, Spelling], list[Row]] = {}
    claims: dict[int, list[Row]] = {}
    leftovers = []
    for row in rows:
        spellings = enumerate(_row_spellings(row, folder) if spelled else ())
        if fit := next(((rank, spelling) for rank, spelling in spellings if spelling in spelled), None):
            fitting.setdefault(fit, []).append(row)
        else:
            leftovers.append(_leftover(row, []))
    for (_, spelling), group in sorted(fitting.items(), key=lambda fit: fit[0][0]):
        free = [found for found in spelled[spelling] if found[0] not in claims]
        # One file may be stored under several keys, but only by rows that spell it alike.
        if len(free) == 1 and (spelling[0] == "here" or len({_path(row) for row in group}) == 1):
            keyless = disagreeing([row for row in group if not row.key])
            claims[free[0][0]] = [row for row in group if row.key] + keyless[:1]
        else:
            leftovers += [_leftover(row, [item for _, item in free[:2]]) for row in group]
    return claims, leftovers


def _names_a_file(row: Row) -> bool:
    """By its path, or else by its key."""
    return bool(row.file or (row.key and not row.objects))


def _leftover(row: Row, candidates: list[Item]) -> Entry:
    name = row.file or row.key
    if row.problem:
        return Unmatched(name or row.where, f"{row.where}: {row.problem}")
    if (row.objects or (row.no_picture and not candidates)) and row.key and not row.file:
        return Item(row.key, row.where, None, (), row.metadata, row.objects, row.size)
    if name is None:
        return Unmatched(row.where, "the row names no file")
    if len(candidates) > 1:
        both = f"{candidates[0].path} and {candidates[1].path}"
        return Unmatched(name, f"{row.where} fits both {both}; give more of its path")
    if candidates:
        return Unmatched(name, f"{row.where} and a row with another path both fit {candidates[0].path}")
    return Unmatched(name, f"{row.where} names an image that is not among the files given")


def _path(row: Row) -> str:
    if url := _URL.match(row.file or ""):
        return posixpath.normpath(unquote(url[1]))
    return posixpath.normpath((row.file or row.key or "").replace("\\", "/"))


def _folded(path: str) -> str:
    """Without the differences of case, accent encoding and no-break spaces that manifests bring."""
    return unicodedata.normalize("NFC", path).casefold().replace("\xa0", " ")


def _bare_name(path: str) -> str:
    return _folded(path.replace("\\", "/").rpartition("/")[2]).partition(".")[0]


def _suffixes(path: str) -> list[str]:
    """a/b/c, b/c and c."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _row_spellings(row: Row, folder: str) -> Iterator[Spelling]:
    """From the strictest to the loosest."""
    if not _names_a_file(row):
        return
    path, here = _path(row), local_path(row, folder)
    if _URL.match(row.file or ""):
        for way in ("tail", "folded tail", "stem"):
            yield from ((way, tail) for tail in _suffixes(path if way == "tail" else _folded(path)))
        return
    yield "here", here.replace("\\", "/")
    yield from (("key", path), ("below", path), ("tail", path))
    yield from (("folded below", _folded(path)), ("folded tail", _folded(path)), ("stem", _folded(path)))
    if "/" in path and not os.path.exists(here):
        # A path from another machine ends in the file's key, though the folder may have been renamed.
        for tail in _suffixes(_folded(path))[1:]:
            yield "folded key", tail
            if _ABSOLUTE.match(path):
                yield "folded below", tail


def _file_spellings(item: Item) -> Iterator[Spelling]:
    if item.location is None:
        return
    here, key = os.path.abspath(item.path).replace("\\", "/"), item.key.replace("\\", "/")
    below = key.partition("/")[2] or key  # the path inside the folder or archive that was named
    yield from (("here", here), ("key", key), ("below", below))
    yield from (("folded key", _folded(key)), ("folded below", _folded(below)))
    for tail, folded in zip(_suffixes(here), _suffixes(_folded(here)), strict=True):
        yield from (("tail", tail), ("folded tail", folded), ("stem", posixpath.splitext(folded)[0]))
