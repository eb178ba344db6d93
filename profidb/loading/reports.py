"""What a load or a reindex did."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Problem:
    """A file that was not stored, and why."""

    path: str
    reason: str


@dataclass
class AddReport:
    """Every file found is counted once. `failed` also lists manifest rows that have no file."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    failed: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # plainly not images

    def include(self, other: AddReport) -> None:
        self.added += other.added
        self.updated += other.updated
        self.unchanged += other.unchanged
        self.failed += other.failed
        self.skipped += other.skipped

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class ReindexReport:
    version: int  # of the oldest drawing descriptions that searches may still use
    extracted: int = 0  # images that were described
    switched: bool = False  # searches now use something new
    failed: dict[str, str] = field(default_factory=dict)  # key to reason; these hold up nothing else
    channels: list[str] = field(default_factory=list)  # those that have begun to count

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
