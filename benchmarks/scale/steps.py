"""The measurements. Each step gives one entry of the results, and needs only the two adding steps."""

import subprocess
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psycopg

import profidb
from benchmarks.peers import Dinov2
from benchmarks.retrieval.ranking import Benchmark
from benchmarks.retrieval.table import hit_rates
from benchmarks.scale import ours, peer
from benchmarks.scale.collection import FILTER_FIELDS, SHARD, Collection
from benchmarks.scale.timing import CLIENTS, WARM_UP, latency, process, throughput
from profidb.database.embedded import Server

PEER_SAMPLE = 640
OVERLAP_QUERIES = 100
THROUGHPUT_SECONDS = 4
NUMERICAL = {"numpy", "scipy", "cv2", "skimage", "PIL", "shapely", "matplotlib", "torch"}

Figures = dict[str, Any]


class Run:
    """`queries` is how many each latency is taken over; with fewer than 200, the other samples shrink too."""

    def __init__(self, server: Server, drawings: Path, size: int, queries: int, retrieval: Path) -> None:
        self.server = server
        self.collections = {
            "small": Collection(drawings, max(SHARD, size // 10 // SHARD * SHARD)),
            "full": Collection(drawings, size),
        }
        self.full = self.collections["full"]
        self.queries = WARM_UP + queries
        self.effort = min(1, queries / 200)
        self.retrieval = retrieval
        self.url = server.url("full")
        self.peer_url = server.url("peer")

    @cached_property
    def model(self) -> Dinov2:
        return Dinov2()

    def add(self) -> Figures:
        figures = {}
        for name, collection in self.collections.items():
            url = self.server.create_database(name, replace=True)
            manifest = collection.write_manifest()
            figures[name] = ours.add(url, "--manifest", manifest, *collection.shards)
            figures[name]["bytes_per_image"] = ours.bytes_per_image(url)
        return figures

    def peer_add(self) -> Figures:
        files = self.full.files()
        sample, rate = peer.embed(self.model, files[: max(64, int(PEER_SAMPLE * self.effort))])
        url = self.server.create_database("peer", replace=True)
        seconds, size = peer.load(url, peer.padded(sample, len(files), seed=0))
        return {
            "images_per_second": len(files) / (len(files) / rate + seconds),
            "embedded_per_second": rate,
            "sample": len(sample),
            "precision": self.model.precision,
            "bytes_per_image": size / len(files),
        }

    def by_file(self) -> Figures:
        self._settle()
        files = self.full.queries(self.queries)
        figures = {
            name: latency(partial(ours.by_file, self.server.url(name)), files) for name in self.collections
        }
        return figures | {"peer": latency(partial(peer.by_file, self.peer_url, self.model), files)}

    def by_key(self) -> Figures:
        self._settle()
        figures = {
            name: latency(partial(ours.by_key, self.server.url(name)), collection.keys(self.queries))
            for name, collection in self.collections.items()
        }
        return figures | {"peer": latency(partial(peer.by_vector, self.peer_url, 100), self._peer_vectors())}

    def command(self) -> Figures:
        commands = {
            "ours": ["-m", "profidb", "search", "--db", self.url],
            "peer": ["-m", "benchmarks.scale.peer", self.peer_url, self.model.precision],
        }
        figures: Figures = {}
        for name, command in commands.items():
            runs = [process(*command, file) for file in self.full.queries(5 if self.effort == 1 else 1)]
            figures[name] = {
                "seconds": median(run[0] for run in runs),
                "peak_mb": max(run[1] for run in runs),
            }
        trace = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "profidb", "--help"],
            capture_output=True,
            text=True,
            check=True,
        )
        imported = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
        return figures | {"help_imports": sorted(imported & NUMERICAL)}

    def throughput(self) -> Figures:
        rate = partial(throughput, seconds=THROUGHPUT_SECONDS * self.effort)
        files, keys, vectors = self.full.queries(SHARD), self.full.keys(SHARD), self._peer_vectors()
        figures: Figures = {}
        for clients in CLIENTS:
            # The peer's clients are threads, which share one model; PyTorch releases the interpreter's lock.
            peer.use_threads(max(1, peer.CORES // clients))
            figures[str(clients)] = {
                "by_file": rate(partial(ours.by_file, self.url), files, clients, threads=False),
                "peer_by_file": rate(
                    partial(peer.by_file, self.peer_url, self.model), files, clients, threads=True
                ),
                "by_key": rate(partial(ours.by_key, self.url), keys, clients, threads=True),
                "peer_by_vector": rate(
                    partial(peer.by_vector, self.peer_url, 100), vectors, clients, threads=True
                ),
            }
        peer.use_threads(peer.CORES)
        return figures

    def overlap(self) -> Figures:
        files = self.full.queries(max(2, int(OVERLAP_QUERIES * self.effort)))
        filters = {"100%": None} | {
            f"{100 / period:g}%": {field: 0} for field, period in FILTER_FIELDS.items()
        }
        return {name: ours.overlap(self.url, files, filter) for name, filter in filters.items()}

    def distractors(self) -> Figures:
        """Last, since it leaves dead rows in the full collection. It also times a load into built indexes."""
        process("-m", "benchmarks.retrieval", self.retrieval, "--build-only")
        benchmark, gallery = Benchmark.read(self.retrieval), self.retrieval / "gallery"
        figures = {}
        for name, url in ("alone", self.server.create_database("gallery", replace=True)), ("among", self.url):
            try:
                added = ours.add(url, gallery)
                figures[name] = added | {"rates": hit_rates(benchmark, ours.rank(url, benchmark.queries))}
            finally:
                with profidb.connect(url) as db:
                    db.remove(*(f"gallery/{path.name}" for path in benchmark.gallery))
        return figures

    def _peer_vectors(self) -> list[Any]:
        """Stored vectors, as search by key starts from a stored image."""
        with psycopg.connect(self.peer_url) as sql:
            stored = sql.execute("SELECT embedding::real[] FROM peer ORDER BY id LIMIT %s", [SHARD])
            return [np.float32(vector) for (vector,) in stored]

    def _settle(self) -> None:
        """Both sides are timed as they would serve: vacuumed, and with their indexes in memory."""
        for name in (*self.collections, "peer"):
            with psycopg.connect(self.server.url(name), autocommit=True) as sql:
                sql.execute("VACUUM")
                sql.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
                sql.execute("""
                    SELECT pg_prewarm(oid) FROM pg_class
                    WHERE relkind IN ('r', 'i')
                        AND relname ~ '^(peer|vectors|parts|images|descriptions)'""")


STEPS: dict[str, Callable[[Run], Figures]] = {
    step.__name__: step
    for step in (
        Run.add, Run.peer_add, Run.by_key, Run.by_file, Run.overlap,
        Run.command, Run.throughput, Run.distractors,
    )
}  # fmt: skip
