"""The hits of watches: checking for them, listing them and sending them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

from profidb.client.images import checked_key
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Bulk, Operation, noticed
from profidb.models import Match
from profidb.watching.checking import check


@dataclass(frozen=True, slots=True)
class Hit(Match):
    """A mark that is new to a watch and reaches its minimum, and on which nobody has given a verdict."""

    watch: str
    added_at: datetime
    image_id: int  # changes when the image is replaced
    watch_id: int
    deadline: date | None  # the last day to oppose it

    @property
    def watch_ref(self) -> str:
        """A name for its watch that no other tenant's has."""
        return f"{self.watch}#{self.watch_id}"

    def to_json(self) -> dict[str, Any]:
        arrival = {"added_at": self.added_at.isoformat(), "image_id": self.image_id}
        deadline = {"deadline": self.deadline and self.deadline.isoformat()}
        return {"watch": self.watch} | Match.to_json(self) | arrival | {"watch_id": self.watch_id} | deadline


class Hits(list[Hit]):
    def __init__(self, hits: Iterable[Hit], notices: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.notices = list(notices)  # which watches cannot see all that a search would


def hits(session: Session, name: str | None = None) -> Operation[Hits]:
    """The open hits of one watch or of all: the nearest deadline first, then by watch, then best first."""
    name = None if name is None else checked_key(name)
    # On a caller's connection, a check's locks would last until the caller commits.
    yield Bulk(lambda run: run.owned and check(run, name))
    found, notices = yield from noticed(
        """
        SELECT key, score, metadata, evidence, watch, added_at, image_id, watch_id, deadline
        FROM profidb.open_hits(%s)
        """,
        [name],
    )
    return Hits((Hit(*row) for row in found), dict.fromkeys(notices))


def check_watches(session: Session) -> Operation[int]:
    """Score what is new to each watch and record its hits. Returns how many watches had something new.

    That only makes listing quick. `hits` and an idle worker do it too.
    """
    return (yield Bulk(check))


def notify(session: Session, to: str | Sequence[str], name: str | None = None) -> Operation[int]:
    """Send each address a digest of the open hits that it has not had, and return how many hits were sent.

    An address is a webhook's URL or one of Apprise's, such as mailtos://USER:PASSWORD@HOST?to=ADDRESS.
    If one fails, the others are still served, and NotificationError is raised.
    """
    from profidb.watching.notifying import notify

    addresses = [to] if isinstance(to, str) else list(to)
    return (
        yield Bulk(partial(notify, addresses=addresses, name=None if name is None else checked_key(name)))
    )


class Methods:
    hits = Method(hits)
    check_watches = Method(check_watches)
    notify = Method(notify)
