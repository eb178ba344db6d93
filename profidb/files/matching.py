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

Identity = tuple[str | None, tuple[int, ...]]
Spelling = tuple[str, str]  # a way of comparing, and the text compared

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")
_URL = re.compile(r"(?:https?|ftp|file|s3|gs)://[^/]*(/[^?#]*)", re.IGNORECASE)


def join(find: Callable[[], Iterable[Entry]], rows: list[Row], manifest: str) -> Iterator[Entry]:
    """Each file with what its row says, then the rows left over."""
    folder = os.path.dirname(os.path.abspath(manifest))
    entries = list(find())
    # Only namesakes can fit, so the many spellings of a path are needed for a few paths at a time.
    namesakes: dict[str, tuple[list[Row], list[Item]]] = {}
    for row in rows:
        namesakes.setdefault(_bare_name(_path(row)), ([], []))[0].append(row)
    for entry in entries:
        if isinstance(entry, Item) and (name := _bare_name(entry.path)) in namesakes:
            namesakes[name][1].append(entry)
    claims: dict[Identity, list[Row]] = {}
    leftovers = [entry for group in namesakes.values() for entry in _claim(*group, folder, claims)]
    namesakes.clear()

    for entry in entries:
        if not isinstance(entry, Item):
            yield entry
        elif (entry.location, entry.members) not in claims:
            yield Failed(entry.path, f"no row of {manifest} names this file")
        else:
            yield from (_apply(row, entry) for row in claims[entry.location, entry.members])
    yield from leftovers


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


def _claim(rows: list[Row], items: list[Item], folder: str, claims: dict[Identity, list[Row]]) -> list[Entry]:
    """Enter in `claims` the rows that fit one file, and report the others."""
    files: dict[Spelling, list[Item]] = {}
    for item in items:
        for spelling in _file_spellings(item):
            files.setdefault(spelling, []).append(item)

    # Each row's closest spelling that fits a file. Closer rows choose first; looser ones get what is left.
    fits = [
        next(
            ((n, spelling) for n, spelling in enumerate(_row_spellings(row, folder)) if spelling in files),
            None,
        )
        for row in rows
    ]
    leftovers = [_leftover(row, []) for row, fit in zip(rows, fits, strict=True) if fit is None]
    sharing: dict[tuple[int, Spelling], list[Row]] = {}
    for row, fit in zip(rows, fits, strict=True):
        if fit:
            sharing.setdefault(fit, []).append(row)
    for (_, spelling), group in sorted(sharing.items(), key=lambda pair: pair[0][0]):
        free = [item for item in files[spelling] if (item.location, item.members) not in claims]
        # One file may be stored under several keys, but only by rows that spell it alike.
        if len(free) == 1 and (spelling[0] == "here" or len({_path(row) for row in group}) == 1):
            keyless = disagreeing([row for row in group if not row.key])
            claims[free[0].location, free[0].members] = [row for row in group if row.key] + keyless[:1]
        else:
            leftovers += [_leftover(row, free) for row in group]
    return leftovers


def _leftover(row: Row, candidates: list[Item]) -> Entry:
    name = row.file or row.key
    if row.problem:
        return Unmatched(name or row.where, f"{row.where}: {row.problem}")
    if row.objects and row.key and not row.file:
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
    """As Windows and macOS compare names, and as a tidied cell spells them."""
    return unicodedata.normalize("NFC", path).casefold().replace("\xa0", " ")


def _bare_name(path: str) -> str:
    return _folded(path.replace("\\", "/").rpartition("/")[2]).partition(".")[0]


def _tails(path: str) -> list[str]:
    """a/b/c, b/c and c."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _row_spellings(row: Row, folder: str) -> Iterator[Spelling]:
    """From the strictest to the loosest."""
    if not row.file and (row.objects or not row.key):
        return
    path, here = _path(row), local_path(row, folder)
    if _URL.match(row.file or ""):
        for way in ("tail", "folded tail", "stem"):
            yield from ((way, tail) for tail in _tails(path if way == "tail" else _folded(path)))
        return
    yield "here", here.replace("\\", "/")
    yield from (("key", path), ("below", path), ("tail", path))
    yield from (("folded below", _folded(path)), ("folded tail", _folded(path)), ("stem", _folded(path)))
    if "/" in path and not os.path.exists(here):
        # A path from another machine ends in the file's key, though the folder may have been renamed.
        for tail in _tails(_folded(path))[1:]:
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
    for tail, folded in zip(_tails(here), _tails(_folded(here)), strict=True):
        yield from (("tail", tail), ("folded tail", folded), ("stem", posixpath.splitext(folded)[0]))
