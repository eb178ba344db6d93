"""What the drawing and the words weigh for every query and gallery mark of a benchmark, as SQL gives it."""

import numpy as np
import psycopg
from psycopg.types.json import Jsonb
from tqdm import tqdm

import profidb
from benchmarks.fusion.embeddings import Arrays
from benchmarks.retrieval.ranking import Benchmark
from profidb.evaluation.scratch import scratch_database

_WEIGHTS = """
    SELECT s.channel, i.key, s.weight
    FROM profidb._channel_scores(
        profidb._check_description(%s), 'overall', ARRAY(SELECT id FROM profidb.images), NULL, false) AS s
    JOIN profidb.images i ON i.id = s.image_id
"""


def weights_by_channel(benchmark: Benchmark) -> Arrays:
    columns = {path.name: number for number, path in enumerate(benchmark.gallery)}
    found = {name: np.zeros((len(benchmark.queries), len(columns)), "f2") for name in ("drawing", "words")}
    with scratch_database() as url, profidb.connect(url) as db, psycopg.connect(url, autocommit=True) as sql:
        db.disable_channels("subject", "colour")
        db.add_many(benchmark.gallery, progress=True)
        for row, path in enumerate(tqdm(benchmark.queries.values(), "Queries")):
            for channel, key, weight in sql.execute(_WEIGHTS, [Jsonb(db.describe(path))]):
                found[channel][row, columns[key]] = weight
    return found
