"""Runs each method over a benchmark folder. All get the same files, and ties go by name."""

import hashlib
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

import profidb
from benchmarks.peers import PEERS
from profidb.errors import ImageError, InvalidArgumentError
from profidb.evaluation.scratch import scratch_database
from profidb.models import Mode

DEPTH = 10

Ranking = dict[str, list[str]]  # "TASK/query file" to the names of its best gallery files, best first


@dataclass(frozen=True)
class Benchmark:
    folder: Path
    truth: dict[str, dict[str, str]]  # task to query file to the gallery file that answers it
    typed: dict[str, dict[str, str]] = field(default_factory=dict)  # "words" or "subject" to text to answer

    @classmethod
    def read(cls, folder: Path) -> Benchmark:
        """README.md shows the two forms of truth.json."""
        listed = json.loads((folder / "truth.json").read_text("utf-8"))
        if "images" not in listed:
            return cls(folder, listed)
        truth: dict[str, dict[str, str]] = {}
        for query, case in listed["images"].items():
            truth.setdefault(case["task"], {})[query] = case["answer"]
        return cls(folder, truth, {kind: listed[kind] for kind in ("words", "subject") if kind in listed})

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


def rank_with_profidb(benchmark: Benchmark, modes: Sequence[Mode]) -> dict[Mode, Ranking]:
    """As a user would: default settings, through the index. An image that it cannot read is a miss."""
    rankings: dict[Mode, Ranking] = {mode: {} for mode in modes}
    with scratch_database() as url, profidb.connect(url) as db:
        for failure in db.add_many(benchmark.gallery, progress=sys.stderr.isatty()).failed:
            print(f"{failure.path}: {failure.reason}", file=sys.stderr)
        for query, path in tqdm(benchmark.queries.items(), "profidb, queries", disable=None):
            try:
                description = db.describe(path)
            except ImageError as error:
                print(error, file=sys.stderr)
                continue
            for mode in modes:
                with suppress(InvalidArgumentError):  # a mark without words has none to search by
                    matches = db.search(description=description, k=DEPTH, mode=mode)
                    rankings[mode][query] = [match.key for match in matches]
        for kind, answers in benchmark.typed.items():
            for text in answers if "overall" in modes else ():
                matches = db.search(**{kind: text}, k=DEPTH)
                rankings["overall"][f"typed {kind}/{text}"] = [match.key for match in matches]
    return rankings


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
