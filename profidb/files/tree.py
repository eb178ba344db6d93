"""Finding the images in files, folders and zip archives."""

import os
import re
import stat
from collections.abc import Iterable, Iterator

from profidb.decoding.formats import HEAD_BYTES, IMAGE_EXTENSIONS, identify
from profidb.errors import ImageError
from profidb.files import archives
from profidb.files.entries import Entry, Failed, Item, Skipped

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_OTHER_ARCHIVE = re.compile(r"\.(7z|rar|tar|tgz|tar\.\w+|xml\.(gz|bz2|xz|zst))$", re.IGNORECASE)


def printable(name: str) -> str:
    """A file name as valid text: bytes that are not UTF-8 become escapes such as \\xe9."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")


def find(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Entry]:
    """Every file at or below the paths, once, in order of name."""
    seen: set[str] = set()  # folders, and files that were named singly
    for given in paths:
        path = os.fsdecode(given)
        name = os.path.basename(os.path.abspath(path))
        if os.path.isdir(path):
            if os.path.realpath(path) not in seen:
                yield from _folder(path, name, seen)
            continue
        parent = os.path.realpath(os.path.dirname(path))
        if parent not in seen and os.path.join(parent, name) not in seen:
            seen.add(os.path.join(parent, name))
            yield from _named_file(path, name)


def _named_file(path: str, name: str) -> Iterator[Entry]:
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        yield Failed(printable(path), f"cannot be read: {error.strerror}")
        return
    item = _item(path, name)
    # Reading a pipe's first bytes to identify it would consume them.
    yield from _file(item) if stat.S_ISREG(mode) else [item]


def _folder(root: str, name: str, seen: set[str]) -> Iterator[Entry]:
    pending = [(root, name)]
    links: list[tuple[str, str]] = []  # followed last, so that a folder's own path gives the keys
    while pending or links:
        folder, prefix = (pending or links).pop()
        real = os.path.realpath(folder)
        if real in seen or (folder != root and _contains(real, root)):
            if os.path.islink(folder):
                yield Skipped(printable(folder), "a link to a folder that is already being read")
            continue
        seen.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            yield Failed(printable(folder), f"the folder cannot be read: {error.strerror}")
            continue
        below: list[tuple[str, str]] = []
        for child in names:
            path, key = os.path.join(folder, child), f"{prefix}/{child}" if prefix else child
            if os.path.isfile(path):
                if os.path.join(real, child) not in seen:
                    yield from _file(_item(path, key))
            elif not os.path.isdir(path):
                yield _not_a_file(path)
            elif child in _VERSION_CONTROL:
                yield Skipped(printable(path), "a version control folder")
            else:
                (links if os.path.islink(path) else below).append((path, key))
        pending.extend(reversed(below))


def _contains(real: str, root: str) -> bool:
    """A link up the tree is a loop too, and would bring in all the neighbours."""
    return (os.path.realpath(root) + os.sep).startswith(real.rstrip(os.sep) + os.sep)


def _not_a_file(path: str) -> Entry:
    try:
        os.stat(path)
    except PermissionError as error:
        return Failed(printable(path), f"cannot be read: {error.strerror}")
    except OSError:
        reason = "a link that leads nowhere"
    else:
        reason = "a pipe, socket or device, not a file"
    return (Failed if _named_like_image(path) else Skipped)(printable(path), reason)


def _item(path: str, key: str) -> Item:
    return Item(printable(key), printable(path), os.path.abspath(path))


def _named_like_image(path: str) -> bool:
    name = os.path.basename(path)
    return os.path.splitext(name)[1].lower() in IMAGE_EXTENSIONS and not name.startswith("._")


def _file(item: Item) -> Iterator[Entry]:
    """A file named like an image is left to the decoder, which names its fault. Others go by content."""
    assert item.location is not None
    if "__MACOSX" in item.key.split("/"):
        yield Skipped(item.path, "macOS metadata")
        return
    if _named_like_image(item.key):
        yield item
        return
    try:
        head = _head(item.location, item.members)
        if (item.key.lower().endswith(".zip") and not identify(head)) or (
            head.startswith(b"PK\x03\x04") and not archives.is_document(item.location, item.members)
        ):
            for name, position in archives.members_of(item.location, item.members):
                inside = (*item.members, position)
                yield from _file(Item(f"{item.key}/{name}", f"{item.path}/{name}", item.location, inside))
        elif identify(head):
            yield item
        elif _OTHER_ARCHIVE.search(item.key):
            yield Failed(item.path, "only zip archives are read; unpack this one first")
        else:
            yield Skipped(item.path, "not an image", item)
    except ImageError as error:
        yield Failed(item.path, str(error))
    except OSError as error:
        yield Failed(item.path, f"cannot be read: {error.strerror}")


def _head(location: str, members: tuple[int, ...]) -> bytes:
    if members:
        return archives.read_member(location, members, HEAD_BYTES)
    with open(location, "rb") as stream:
        return stream.read(HEAD_BYTES)
