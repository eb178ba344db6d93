"""What the methods work on: the readable images and their descriptions."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import orjson
import psycopg

from profidb.description import Description
from profidb.evaluation.measures import Floats
from profidb.evaluation.scratch import scratch_database
from profidb.files import Item
from profidb.ingest.pool import Pool
from profidb.models import MAX_MATCHES


@dataclass
class Corpus:
    """Images by position. The first `stored` are the gallery, and any may be a query."""

    items: list[Item]
    documents: list[str]  # descriptions as JSON, a tenth of their size as Python objects
    stored: int
    channels: tuple[str, ...]  # that the descriptions have
    pool: Pool
    resources: ExitStack

    def descriptions(self) -> Iterator[Description]:
        return map(orjson.loads, self.documents)

    @property
    def shelves(self) -> range:
        """One search returns at most MAX_MATCHES, so the gallery is stored in shelves of that size."""
        return range(0, self.stored, MAX_MATCHES)

    @cached_property
    def connection(self) -> psycopg.Connection:
        """To a scratch database that holds the gallery, keyed by position. Only some methods need one."""
        url = self.resources.enter_context(scratch_database())
        connection = self.resources.enter_context(psycopg.connect(url, autocommit=True))
        connection.execute(
            "SELECT profidb._set_channel(name, name = ANY (%s)) FROM profidb.channels", [list(self.channels)]
        )
        for position, document in enumerate(self.documents[: self.stored]):
            # Nothing reads the originals back, so one byte stands in for them.
            connection.execute(
                "SELECT profidb.store(%s, '0', %s::json, jsonb_build_object('shelf', %s::int))",
                [str(position), document, position - position % MAX_MATCHES],
            )
        connection.execute("ANALYZE")
        return connection


# From a query's position to a score for every gallery image: higher is closer, and -inf is not returned.
Scorer = Callable[[int], Floats]
Method = Callable[[Corpus], Scorer]
