"""Runs each method over a benchmark folder. Every method scans or searches the same files, ties going by name."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.peers import PEERS

DEPTH = 10

Ranking = dict[str, list[str]]  # "TASK/query file" to the names of its best gallery files, best first


@dataclass(frozen=True)
class Benchmark:
    folder: Path
    truth: dict[str, dict[str, str]]  # task to query file to the gallery file that answers it

    @classmethod
    def read(cls, folder: Path) -> "Benchmark":
        return cls(folder, json.loads((folder / "truth.json").read_text()))

    @property
    def gallery(self) -> list[Path]:
        return sorted(path for path in (self.folder / "gallery").iterdir() if not path.name.startswith("."))

    @property
    def queries(self) -> dict[str, Path]:
        names = [f"{task}/{query}" for task, answers in self.truth.items() for query in answers]
        return {name: self.folder / "queries" / name for name in names}

    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in [*self.gallery, *self.queries.values()]:
            digest.update(path.name.encode() + path.read_bytes())
        return digest.hexdigest()


def rank_with_peer(benchmark: Benchmark, name: str) -> Ranking:
    """Kept in the folder's peers/ for as long as its images stay the same."""
    cache, digest = benchmark.folder / "peers" / f"{name}.json", benchmark.digest()
    if cache.exists() and (cached := json.loads(cache.read_text()))["digest"] == digest:
        return cached["ranking"]
    peer, gallery, queries = PEERS[name](), benchmark.gallery, benchmark.queries
    stored = peer.embed(tqdm(gallery, f"{name}, gallery", disable=None))
    asked = peer.embed(tqdm(queries.values(), f"{name}, queries", disable=None))
    ranking = {}
    for query, vector in zip(queries, asked, strict=True):
        order = np.argsort(-peer.similarities(vector[None], stored)[0], kind="stable")
        ranking[query] = [gallery[number].name for number in order[:DEPTH]]
    cache.parent.mkdir(exist_ok=True)
    cache.write_text(json.dumps({"digest": digest, "ranking": ranking}))
    return ranking
