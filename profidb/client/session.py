"""What a client remembers between operations."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from profidb import channels
from profidb.database.revision import REVISION_QUERY, check_revision
from profidb.database.steps import Bulk, Operation, rows
from profidb.description import Lessons
from profidb.models import Match, Mode

# Changes whenever the taught classes or the channels in use do.
STAMP = "profidb._lessons_stamp(), profidb._wanted_channels(), profidb._waiting_channels()"


class State(NamedTuple):
    """What a description depends on besides its image."""

    stamp: str  # changes whenever the taught classes do
    channels: list[str]  # those that are enabled
    waiting: list[str]  # those of them that do not count yet
    examples: Lessons

    def is_current(self, stamp: str, channels: list[str], waiting: list[str]) -> bool:
        return (stamp, channels, waiting) == self[:3]

    def channels_for(self, mode: Mode) -> tuple[str, ...]:
        """What a query must be described by. The drawing is always among them, for the threshold."""
        return tuple(
            name
            for name in self.channels
            if name in ("drawing", mode) or (mode == "overall" and name not in self.waiting)
        )


class Session:
    """Threads and tasks share it: each attribute is replaced whole, and an outdated one is only retried."""

    def __init__(self, draw: Callable[[Sequence[Match]], str | None]) -> None:
        self.draw = draw  # matches as HTML, for notebooks
        self.state = State("", [], [], {})  # may be outdated, so statements that rely on it also read STAMP
        self._prepared: dict[Hashable, tuple[str, ...]] = {}
        self._schema_checked = False

    def checked[T](self, operation: Operation[T]) -> Operation[T]:
        """Run an operation, once the schema is known to be this release's."""
        if not self._schema_checked:
            found = yield from rows(REVISION_QUERY)
            check_revision(found[0][0] if found else None)
            self._schema_checked = True
        return (yield from operation)

    def known(self) -> Operation[State]:
        """The state as last seen."""
        return self.state if self.state.channels else (yield from self.refresh())

    def refresh(self) -> Operation[State]:
        [row] = yield from rows(f"SELECT {STAMP}, profidb.lessons()")
        self.state = state = State(*row)
        return state

    def prepared(self, names: Sequence[str], waiting: Sequence[str] = ()) -> Operation[tuple[str, ...]]:
        """`channels.prepare`, remembered, so that a host with no network tries only once."""
        if (asked := (tuple(names), tuple(waiting))) not in self._prepared:
            # Not a compute step, which may run in a process with a time limit.
            self._prepared[asked] = yield Bulk(lambda _: channels.prepare(*asked))
        return self._prepared[asked]
