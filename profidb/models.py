"""What operations return."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from os import PathLike
from typing import Any, Literal

from profidb.description import CHANNELS

Path = str | PathLike[str]
Metadata = dict[str, Any]
Filter = dict[str, Any] | str | Sequence[str | dict[str, Any]]  # as JSON, or entries as people type them
Mode = str
DRAWING_MODES = ("layout", "shape", "objects")
MODES = ("overall", *DRAWING_MODES, *(name for name in CHANNELS if name != "drawing"))
Outcome = Literal["added", "updated", "unchanged"]
VERDICTS = ("seen", "oppose", "monitor", "ignore")  # on the hit of a watch
MAX_MATCHES = 10_000  # the largest k that profidb.search takes


@dataclass(frozen=True, slots=True)
class Match:
    """One search result."""

    key: str
    score: float  # 0 to 1, higher is closer
    metadata: Metadata
    evidence: dict[str, Any]  # the matched region in each image, and what each kind of evidence gave

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "score": self.score, "metadata": self.metadata, "evidence": self.evidence}


@dataclass(frozen=True, slots=True)
class Image:
    """A stored mark, without its bytes."""

    key: str
    metadata: Metadata
    digest: str  # SHA-256 in hexadecimal
    added_at: datetime
    width: int
    height: int
    supplied: bool  # its objects are the user's own


@dataclass(frozen=True, slots=True)
class ObjectClass:
    """A class that objects can have."""

    name: str
    origin: Literal["geometric", "supplied", "taught"]
    examples: int  # how many it was taught from
    objects: int  # how many stored objects have it


@dataclass(frozen=True, slots=True)
class Backlog:
    """Enqueued images that searches cannot find."""

    queued: int
    failed: int


@dataclass(frozen=True, slots=True)
class Channel:
    """One kind of evidence, in one database."""

    name: str
    version: int
    enabled: bool
    counting: bool  # it has been complete, so `overall` ranks by it
    pending: int  # pictures that it has yet to describe
    outdated: int  # pictures that an older version described
    failed: int  # pictures that it could not describe


@dataclass(frozen=True, slots=True)
class Status:
    """The state of a collection, as the SQL function `profidb.status` reports it."""

    images: int
    objects: int
    parts: int
    classes: int
    versions: dict[str, Any]
    sizes: dict[str, int]  # in bytes
    queue: dict[str, Any]
    indexes: list[dict[str, Any]]
    reindex: dict[str, Any]
    channels: list[dict[str, Any]]
    damaged: int  # images that a restore left half written
    no_picture: int  # figurative marks whose pictures have not come
    waiting_pictures: int  # imported pictures whose records have not come

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
