"""The likely logos on a page."""

from profidb.client.describing import naming
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation, compute
from profidb.decoding.sources import Source, to_bytes
from profidb.description import Box


def logo_regions(session: Session, source: Source) -> Operation[list[Box]]:
    """The likely logos on a page, such as a letterhead or a screenshot, the likeliest first.

    Each is a `crop` for `search`. A picture that is itself a mark gives none.
    """
    return (yield from compute(_find, source))


def _find(source: Source) -> list[Box]:
    from profidb.decoding import logos

    with naming(source):
        return logos.logo_regions(to_bytes(source))


class Methods:
    logo_regions = Method(logo_regions)
