"""What a walk yields: each file is exactly one of Item, Skipped and Failed."""

from dataclasses import dataclass, field
from typing import Any

from profidb.decoding import to_bytes
from profidb.description import SuppliedObject
from profidb.files.archives import read_member


@dataclass(frozen=True, slots=True)
class Item:
    """An image to read. It is small and picklable; its bytes stay on disk until `read`."""

    key: str
    path: str  # for messages
    location: str | None = None  # of the file or its outermost archive; None for a word mark or bare objects
    members: tuple[int, ...] = ()  # its position in each archive on the way in, since names may repeat
    metadata: dict[str, Any] | None = None  # None if none came with it
    objects: list[SuppliedObject] | None = None
    size: tuple[int, int] | None = None  # of the canvas that `objects` lie on

    def read(self) -> bytes:
        """Raises ImageError if the file has gone, is damaged or is too large."""
        if self.location is None:
            return b""
        return read_member(self.location, self.members) if self.members else to_bytes(self.location)


@dataclass(frozen=True)
class Skipped:
    """A file that is plainly not an image."""

    path: str
    reason: str
    file: Item | None = field(default=None, compare=False, repr=False)  # if it can be read as something else


@dataclass(frozen=True)
class Failed:
    """Something that should have given an image and did not."""

    path: str
    reason: str


class Unmatched(Failed):
    """A manifest's row that has no file. It is not one of the files found."""


Entry = Item | Skipped | Failed
