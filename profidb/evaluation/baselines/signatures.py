"""The measures that Jaworska compares, through profidb's public SQL functions."""

from enum import Enum

import numpy as np
from psycopg import sql

from profidb.evaluation.corpus import Corpus, Scorer
from profidb.evaluation.measures import Floats

_SIGNATURE = "document -> 'signature'"
_FEATURE_SIGNATURE = "profidb.feature_signature(document)"


class Measure(Enum):
    """What is kept of a description, and the score of a stored image's `b` against the query's `q`."""

    # The paper only filters, on the largest shortfall in a class. That ranks first, then equation 6's sum.
    ASYMMETRIC = (
        _SIGNATURE,
        "1.0 / (1 + abs(profidb.signature_asymmetric(q, b))) - profidb.signature_shortfall(q, b)",
    )
    HAMMING = (_SIGNATURE, "-profidb.signature_hamming(q, b)")
    CITY_BLOCK = (_SIGNATURE, "-profidb.signature_city_block(q, b)")
    EUCLIDEAN = (_SIGNATURE, "-profidb.signature_euclidean(q, b)")
    SQFD = (_FEATURE_SIGNATURE, "-profidb.sqfd(q, b)")
    SQFD_SIMPLIFIED = (_FEATURE_SIGNATURE, "profidb.sqfd_simplified(q, b)")
    PCV = ("(document ->> 'pcv')::vector", "profidb.pcv_similarity(q, b)")


def by_measure(measure: Measure, corpus: Corpus) -> Scorer:
    kept, score = map(sql.SQL, measure.value)
    connection, table = corpus.connection, sql.Identifier(measure.name.lower())
    selection = sql.SQL(
        "SELECT %s::int AS position, {} AS b FROM (SELECT %s::jsonb) AS given(document)"
    ).format(kept)
    creation = sql.SQL("CREATE TEMPORARY TABLE {} AS {} WITH NO DATA").format(table, selection)
    connection.execute(creation, [0, "{}"])
    insertion = sql.SQL("INSERT INTO {} {}").format(table, selection)
    connection.cursor().executemany(insertion, enumerate(corpus.documents))
    scoring = sql.SQL(
        "SELECT ({score})::float8 FROM {table}, (SELECT b AS q FROM {table} WHERE position = %s) AS query"
        " WHERE position < %s ORDER BY position"
    ).format(score=score, table=table)

    def scores(query: int) -> Floats:
        return np.array(connection.execute(scoring, [query, corpus.stored]).fetchall(), float)[:, 0]

    return scores
