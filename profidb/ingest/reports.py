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
    """Every file found is counted in exactly one of the first five fields."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    failed: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # plainly not images
    rows_without_file: list[str] = field(default_factory=list)  # of the manifest or COCO file
    files_without_row: list[str] = field(default_factory=list)  # loaded under their default keys

    def to_json(self) -> dict[str, Any]:
        """The last line of `profidb add --json`. Mismatches with a manifest appear only if there are any."""
        mismatches = ("rows_without_file", "files_without_row")
        return {name: value for name, value in asdict(self).items() if value or name not in mismatches}


@dataclass
class ReindexReport:
    extracted: int = 0
    switched: bool = False  # whether searches now use the new descriptions
    failed: dict[str, str] = field(default_factory=dict)  # key to reason

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
