"""A network's embeddings with a pgvector HNSW index, as a user would build it."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import psycopg
from numpy.typing import NDArray
from pgvector.psycopg import register_vector

from benchmarks.peers import Network
from benchmarks.scale.timing import Search

Vectors = NDArray[np.float32]

CORES = os.cpu_count() or 1
_NEAREST = "SELECT id, embedding <#> %(query)b FROM peer ORDER BY embedding <#> %(query)b LIMIT %(k)s"


def use_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)


def embed(model: Network, files: Sequence[Path]) -> tuple[Vectors, float]:
    """Embeddings, and images per second the faster way: all cores on one batch, or a batch on each core."""
    model.embed(files[: model.BATCH])
    vectors, rates = [], []
    for half, streams in (files[0::2], 1), (files[1::2], CORES):
        use_threads(CORES // streams)
        start = time.perf_counter()
        with ThreadPoolExecutor(streams) as pool:
            vectors += pool.map(model.embed, [half[number::streams] for number in range(streams)])
        rates.append(len(half) / (time.perf_counter() - start))
    use_threads(CORES)
    return np.concatenate(vectors), max(rates)


def padded(sample: Vectors, size: int, seed: int) -> Vectors:
    """Vectors that cluster as the sample does: each is a real one plus noise with the sample's covariance."""
    random = np.random.default_rng(seed)
    mean = sample.mean(axis=0)
    _, spread, axes = np.linalg.svd((sample - mean) / np.sqrt(len(sample)), full_matrices=False)
    noise = random.standard_normal((size, len(spread)), np.float32) @ (spread[:, None] * axes)
    vectors = mean + 0.87 * (sample[random.integers(len(sample), size=size)] - mean) + 0.5 * noise
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def load(url: str, vectors: Vectors) -> int:
    """Copy and index them, and give the bytes that they take."""
    with psycopg.connect(url, autocommit=True) as sql:
        register_vector(sql)
        sql.execute(
            f"CREATE TABLE peer (id bigint PRIMARY KEY, embedding vector({vectors.shape[1]}) NOT NULL)"
        )
        with sql.cursor().copy("COPY peer FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int8", "vector"])
            for row in zip(count(), vectors):
                copy.write_row(row)
        sql.execute("CREATE INDEX ON peer USING hnsw (embedding vector_ip_ops); ANALYZE peer")
        [(size,)] = sql.execute("SELECT pg_total_relation_size('peer')")
    return size


@contextmanager
def by_vector(url: str, k: int) -> Iterator[Search]:
    with psycopg.connect(url, autocommit=True) as sql:
        register_vector(sql)
        sql.execute(f"SET hnsw.ef_search = {max(k, 40)}")  # 40 is the default; a scan gives no more rows
        sql.execute("SET enable_seqscan = off")
        yield lambda vector: sql.execute(_NEAREST, {"query": vector, "k": k}, prepare=True).fetchall()
