"""What the operations on matters return."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from profidb.description import Box
from profidb.models import Match, Metadata

Risk = Literal["high", "medium", "low", "none"]
RISKS: tuple[Risk, ...] = get_args(Risk)


def _json(record: Any) -> dict[str, Any]:
    return {
        name: item.isoformat() if isinstance(item, datetime) else item
        for name, item in asdict(record).items()
    }


@dataclass(frozen=True, slots=True)
class Matter:
    """One saved clearance of a client's mark."""

    id: int
    name: str
    client: str | None
    note: str | None
    words: str | None
    nice: list[int]
    key: str | None  # the stored mark that it was copied from
    has_picture: bool
    crop: Box | None  # the region of the picture that is the mark
    digest: str | None  # SHA-256 of the picture, in hexadecimal
    metadata: Metadata | None  # what row-level security judges it by
    created_at: datetime
    created_by: str
    searches: int
    shortlisted: int

    def to_json(self) -> dict[str, Any]:
        return _json(self)


@dataclass(frozen=True, slots=True)
class JudgedMatch(Match):
    """A match, with what the matter's shortlist says of it."""

    shortlisted: bool = False
    risk: Risk | None = None
    note: str | None = None

    def to_json(self) -> dict[str, Any]:
        return _json(self)


@dataclass(frozen=True, slots=True)
class LoggedSearch:
    """One entry of a matter's log."""

    id: int
    label: str | None
    query: dict[str, Any]
    settings: dict[str, Any]
    coverage: dict[str, Any]
    notices: list[str]
    found: int
    has_picture: bool  # of its own, other than the matter's
    searched_at: datetime
    searched_by: str
    matches: list[JudgedMatch] = field(default_factory=list, repr=False)

    def to_json(self) -> dict[str, Any]:
        return _json(self)


class UsualSearches(list[LoggedSearch]):
    """The searches that `start_matter` made. `notices` names those that it could not make, and why."""

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[str] = []


@dataclass(frozen=True, slots=True)
class Shortlisted(Match):
    """A mark on a shortlist. The metadata is today's, or that of its last verdict if it has been removed."""

    risk: Risk | None  # None until it is judged
    note: str | None
    search: int | None  # the logged search that gave the score and evidence
    state: Literal["current", "changed", "removed"]  # since it was judged
    judged_at: datetime
    judged_by: str
    history: list[dict[str, Any]]  # earlier verdicts, oldest first

    def to_json(self) -> dict[str, Any]:
        return _json(self)
