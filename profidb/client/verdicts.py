"""Verdicts on the hits of watches."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from profidb.client.hits import Hit
from profidb.client.images import checked_key
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, rows, value
from profidb.errors import InvalidArgumentError
from profidb.models import VERDICTS as VERDICTS
from profidb.models import Metadata


@dataclass(frozen=True, slots=True)
class Verdict:
    """What someone made of a hit."""

    watch: str
    watch_id: int
    key: str
    verdict: str
    note: str | None
    score: float | None
    judged_at: datetime
    judged_by: str
    undone_at: datetime | None
    current: bool  # False once it is revised or undone, or its mark has changed
    metadata: Metadata | None  # the mark's, unless that has been removed

    @property
    def watch_ref(self) -> str:
        """A name for its watch that no other tenant's has."""
        return f"{self.watch}#{self.watch_id}"

    def to_json(self) -> dict[str, Any]:
        undone_at = self.undone_at and self.undone_at.isoformat()
        return asdict(self) | {"judged_at": self.judged_at.isoformat(), "undone_at": undone_at}


def acknowledge(
    session: Session,
    hit: Hit | str,
    key: str | None = None,
    image_id: int | None = None,
    *,
    verdict: str = "seen",
    note: str | None = None,
) -> Operation[bool]:
    """Close a hit, given as a `Hit` or as a watch's name and a key, with a verdict and a note.

    The verdict is "seen", "oppose", "monitor" or "ignore". A closed hit may be given another.
    A `Hit`, or an `image_id`, stands for the image that was looked at. If that has been replaced
    since, the result is False and the replacement stays listed. An image that is no hit of
    the watch raises `UnknownKeyError`.
    """
    if verdict not in VERDICTS:
        raise InvalidArgumentError(f"a verdict is one of {', '.join(VERDICTS)}, not {verdict!r}")
    if not isinstance(note, str | None):
        raise InvalidArgumentError(f"a note is text, not {note!r}")
    parameters = [*_named(hit, key), hit.image_id if isinstance(hit, Hit) else image_id, verdict, note]
    return (yield from value("SELECT profidb.acknowledge(%s, %s, %s::bigint, %s, %s)", parameters))


def reopen(session: Session, hit: Hit | Verdict | str, key: str | None = None) -> Operation[bool]:
    """Undo the verdict on a hit, which is then listed again. False if it had none."""
    return (yield from value("SELECT profidb.reopen(%s, %s)", _named(hit, key)))


def verdicts(session: Session, name: str | None = None, key: str | None = None) -> Operation[list[Verdict]]:
    """Every verdict ever given, newest first. A watch's `name` and a mark's `key` narrow the list."""
    chosen = [None if text is None else checked_key(text) for text in (name, key)]
    return [
        Verdict(*row) for row in (yield from rows("SELECT * FROM profidb.watch_verdicts(%s, %s)", chosen))
    ]


def _named(hit: Hit | Verdict | str, key: str | None) -> list[str]:
    return (
        [hit.watch_ref, hit.key] if isinstance(hit, Hit | Verdict) else [checked_key(hit), checked_key(key)]
    )


class Methods:
    acknowledge = Method(acknowledge)
    reopen = Method(reopen)
    verdicts = Method(verdicts)
