"""The measurements. Each step gives one entry of the results, and needs only the two adding steps."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from statistics import median
from typing import Any

import numpy as np
import psycopg

import profidb
from benchmarks.peers import Dinov2, Network, Siglip2
from benchmarks.scale import ours, peer
from benchmarks.scale.collection import FILTER_FIELDS, Collection
from benchmarks.scale.timing import WARM_UP, latency, process
from profidb.database.embedded import Server

# For each setting of the channels, the network that a user would otherwise reach for.
PEERS: dict[str, type[Network]] = {"all": Siglip2, "drawing": Dinov2}

Figures = dict[str, Any]


class Run:
    """`queries` is how many each latency, and the peer's rate, is taken over."""

    def __init__(self, server: Server, collection: Collection, channels: str, queries: int) -> None:
        self.server, self.collection, self.channels = server, collection, channels
        self.queries = WARM_UP + queries
        self.url, self.peer_url = server.url("ours"), server.url("peer")

    @cached_property
    def model(self) -> Network:
        return PEERS[self.channels]()

    def add(self) -> Figures:
        url = self.server.create_database("ours", replace=True)
        with profidb.connect(url) as db:
            if self.channels == "drawing":
                db.disable_channels(*(channel.name for channel in db.channels() if channel.name != "drawing"))
            db.describe(self.collection.queries(1)[0])  # a model's first download is not part of adding
        figures = ours.add(url, "--manifest", self.collection.write_manifest(), *self.collection.batches)
        return figures | {"bytes_per_image": ours.bytes_per_image(url)}

    def peer_add(self) -> Figures:
        files = self.collection.files()
        sample, rate = peer.embed(self.model, files[: max(self.queries, 4 * self.model.BATCH)])
        url = self.server.create_database("peer", replace=True)
        size = peer.load(url, peer.padded(sample, len(files), seed=0))
        return {
            "images_per_second": rate,
            "precision": self.model.precision,
            "bytes_per_image": size / len(files),
        }

    def by_file(self) -> Figures:
        """The peer is timed on its embedding alone, with all cores."""
        self._settle()
        files, model = self.collection.queries(self.queries), self.model
        return {
            "ours": latency(partial(ours.by_file, self.url), files),
            "peer": latency(lambda: nullcontext(lambda file: model.embed([file])), files),
        }

    def by_key(self) -> Figures:
        self._settle()
        keys = self.collection.keys(self.queries)
        with psycopg.connect(self.peer_url) as sql:
            stored = sql.execute("SELECT embedding::real[] FROM peer ORDER BY id LIMIT %s", [self.queries])
            vectors = [np.float32(vector) for (vector,) in stored]
        return {
            "ours": latency(partial(ours.by_key, self.url, "overall"), keys),
            "objects": latency(partial(ours.by_key, self.url, "objects"), keys),
            "peer": latency(partial(peer.by_vector, self.peer_url, 100), vectors),
        }

    def overlap(self) -> Figures:
        filters = {"100%": None} | {
            f"{100 / period:g}%": {field: 0} for field, period in FILTER_FIELDS.items()
        }
        return ours.overlap(self.url, self.collection.queries(self.queries), filters)

    def command(self) -> Figures:
        runs = [
            process("-m", "profidb", "search", "--db", self.url, file) for file in self.collection.queries(5)
        ]
        return {"seconds": median(run[0] for run in runs), "peak_mb": max(run[1] for run in runs)}

    def add_later(self) -> Figures:
        """A load into built indexes. It comes last, since it leaves dead rows behind."""
        later = self.collection.later
        try:
            return ours.add(self.url, later)
        finally:
            with profidb.connect(self.url) as db:
                db.remove(*(f"{later.name}/{path.name}" for path in later.iterdir()))

    def _settle(self) -> None:
        """Both sides are timed as they would serve: vacuumed, and with their tables in memory."""
        for url in self.url, self.peer_url:
            with psycopg.connect(url, autocommit=True) as sql:
                sql.execute("VACUUM")
                sql.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
                sql.execute("""
                    SELECT pg_prewarm(oid) FROM pg_class
                    WHERE relkind IN ('r', 'i') AND relnamespace::regnamespace::text IN ('profidb', 'public')
                        AND relname !~ '^(objects|originals)'""")


STEPS: dict[str, Callable[[Run], Figures]] = {
    step.__name__: step
    for step in (Run.add, Run.peer_add, Run.by_key, Run.by_file, Run.overlap, Run.command, Run.add_later)
}
