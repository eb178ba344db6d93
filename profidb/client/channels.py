"""The channels that a database extracts and ranks by."""

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, rows
from profidb.models import Channel


def channels(session: Session) -> Operation[list[Channel]]:
    """Every channel, with the number of pictures that it has yet to describe."""
    return [Channel(*row) for row in (yield from rows("SELECT * FROM profidb.channel_status()"))]


def enable_channels(session: Session, *names: str) -> Operation[list[str]]:
    """Extract these channels from now on, and return those that were off. `reindex` then completes them."""
    return (yield from _set(session, names, wanted=True))


def disable_channels(session: Session, *names: str) -> Operation[list[str]]:
    """Stop extracting and ranking by these channels, and return those that were on. Their rows are kept."""
    return (yield from _set(session, names, wanted=False))


def _set(session: Session, names: tuple[str, ...], wanted: bool) -> Operation[list[str]]:
    changed = yield from rows(
        "SELECT name FROM unnest(%s::text[]) AS name WHERE profidb._set_channel(name, %s)",
        [list(names), wanted],
    )
    yield from session.refresh()
    return [name for (name,) in changed]


class Methods:
    channels = Method(channels)
    enable_channels = Method(enable_channels)
    disable_channels = Method(disable_channels)
