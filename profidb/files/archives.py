"""Reading zip archives in place, within the limits on what they unpack to."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from profidb.decoding.limits import FREE_EXPANSION, MAX_ARCHIVE_DEPTH, MAX_BYTES, MAX_EXPANSION, TOO_LARGE
from profidb.errors import ImageError

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # a member's flag bits
_CHUNK = 4096
_DOCUMENT_MEMBERS = {"[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF"}


def open_archive(location: str, members: tuple[int, ...]) -> zipfile.ZipFile:
    """The archive in a file, or the one reached from it through nested members. Do not close it."""
    if len(members) >= MAX_ARCHIVE_DEPTH:
        raise ImageError(f"archives are nested deeper than the limit of {MAX_ARCHIVE_DEPTH}")
    with _as_image_error():
        status = os.stat(location)
        # A forked process must not share its parent's file position.
        return _open(location, members, (os.getpid(), status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=MAX_ARCHIVE_DEPTH + 1)
def _open(location: str, members: tuple[int, ...], identity: tuple[int, ...]) -> zipfile.ZipFile:
    """Cached, since reading the directory again for each member would take quadratic time."""
    return zipfile.ZipFile(io.BytesIO(read_member(location, members)) if members else location)


def read_member(location: str, members: tuple[int, ...], head: int | None = None) -> bytes:
    """A member's content, or its first `head` bytes."""
    archive = open_archive(location, members[:-1])
    with _as_image_error():
        member = archive.infolist()[members[-1]]
        if member.flag_bits & _ENCRYPTED:
            raise ImageError("it is protected by a password; unpack the archive first")
        if head is None and member.file_size > MAX_BYTES:
            raise ImageError(TOO_LARGE)
        content = io.BytesIO()
        with archive.open(member) as stream:
            # Small steps bound memory even where the directory understates the size.
            while content.tell() < (head or member.file_size + 1) and (chunk := stream.read(_CHUNK)):
                content.write(chunk)
        return content.getvalue()


def stream_member(location: str, members: tuple[int, ...], chunk_bytes: int) -> Iterator[bytes]:
    """A member of any size, in chunks."""
    archive = open_archive(location, members[:-1])
    member = archive.infolist()[members[-1]]
    if member.file_size > FREE_EXPANSION + MAX_EXPANSION * member.compress_size:
        raise ImageError(f"it unpacks to more than the limit of {MAX_EXPANSION} times its size")
    with _as_image_error(), archive.open(member) as stream:
        while chunk := stream.read(chunk_bytes):
            yield chunk


def members_of(location: str, members: tuple[int, ...]) -> list[tuple[str, int]]:
    """The name and position of each file in an archive, by name."""
    listed = open_archive(location, members).infolist()
    # Members past MAX_BYTES are never unpacked: each fails alone.
    unpacked = sum(member.file_size for member in listed if member.file_size <= MAX_BYTES)
    packed = os.stat(location).st_size
    for depth in range(len(members)):
        # Each nested archive gets its share of the outermost file, or their ratios would multiply.
        siblings = open_archive(location, members[:depth]).infolist()
        packed = packed * siblings[members[depth]].file_size // sum(other.file_size for other in siblings)
    if unpacked > (0 if members else FREE_EXPANSION) + MAX_EXPANSION * packed:
        raise ImageError(f"the archive unpacks to more than the limit of {MAX_EXPANSION} times its size")
    return sorted((_name(member), n) for n, member in enumerate(listed) if not _name(member).endswith("/"))


def is_document(location: str, members: tuple[int, ...]) -> bool:
    """Office documents, e-books and Java programs are zip archives too."""
    return not _DOCUMENT_MEMBERS.isdisjoint(open_archive(location, members).NameToInfo)


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        # macOS and Info-ZIP write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/").removeprefix("./").lstrip("/") or "/"


@contextmanager
def _as_image_error() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except NotImplementedError as error:
        raise ImageError("its zip compression method is not supported; unpack the archive first") from error
    except Exception as error:  # zipfile lets through whatever its decompressors raise
        raise ImageError(f"the zip archive is damaged or truncated: {error}") from error
