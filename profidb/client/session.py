"""What a client remembers between operations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from profidb.database.revision import REVISION_QUERY, check_revision
from profidb.database.steps import Operation, rows
from profidb.description import Lessons
from profidb.models import Match

T = TypeVar("T")


class StampedLessons(NamedTuple):
    stamp: str
    examples: Lessons


class Session:
    """Threads and tasks share it: each attribute is replaced whole, and an outdated one is only retried."""

    def __init__(self, draw: Callable[[Sequence[Match]], str | None]) -> None:
        self.draw = draw  # matches as HTML, for notebooks
        self.lessons = StampedLessons("", {})  # a guess that statements verify: nothing has been taught
        self._schema_checked = False

    def checked(self, operation: Operation[T]) -> Operation[T]:
        """Run an operation, once the schema is known to be this release's."""
        if not self._schema_checked:
            found = yield from rows(REVISION_QUERY)
            check_revision(found[0][0] if found else None)
            self._schema_checked = True
        return (yield from operation)

    def refresh(self) -> Operation[StampedLessons]:
        [row] = yield from rows("SELECT profidb._lessons_stamp(), profidb.lessons()")
        self.lessons = lessons = StampedLessons(*row)
        return lessons
