"""What a client remembers between operations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from profidb.database.revision import REVISION_QUERY, check_revision
from profidb.database.steps import Operation, rows
from profidb.description import Lessons
from profidb.models import Match

T = TypeVar("T")


# Changes whenever the taught classes or the enabled channels do.
STAMP = "profidb._lessons_stamp(), profidb._wanted_channels()"


class State(NamedTuple):
    """What a description depends on besides its image."""

    stamp: str  # of the taught classes
    channels: list[str]
    examples: Lessons

    def is_current(self, stamp: str, channels: list[str]) -> bool:
        return (stamp, channels) == (self.stamp, self.channels)


class Session:
    """Threads and tasks share it: each attribute is replaced whole, and an outdated one is only retried."""

    def __init__(self, draw: Callable[[Sequence[Match]], str | None]) -> None:
        self.draw = draw  # matches as HTML, for notebooks
        self.lessons = State("", [], {})  # statements that rely on it check that it still holds
        self.prepared: set[str] = set()  # the channels whose models are at hand
        self._schema_checked = False

    def checked(self, operation: Operation[T]) -> Operation[T]:
        """Run an operation, once the schema is known to be this release's."""
        if not self._schema_checked:
            found = yield from rows(REVISION_QUERY)
            check_revision(found[0][0] if found else None)
            self._schema_checked = True
        return (yield from operation)

    def known(self) -> Operation[State]:
        """The state as last seen."""
        return self.lessons if self.lessons.channels else (yield from self.refresh())

    def refresh(self) -> Operation[State]:
        [row] = yield from rows(f"SELECT {STAMP}, profidb.lessons()")
        self.lessons = state = State(*row)
        return state
