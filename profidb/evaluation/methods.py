"""Every method by name: profidb's own modes, and the baselines."""

from functools import partial

import numpy as np
import psycopg

from profidb.evaluation.baselines import relations, sift, spectra
from profidb.evaluation.baselines.signatures import Measure, by_measure
from profidb.evaluation.corpus import Corpus, Method, Scorer
from profidb.evaluation.measures import Floats
from profidb.models import MAX_MATCHES, MODES, Mode

_NOTHING_TO_COMPARE = "PD004"  # such as a mark without lettering, in `words` mode
_SEARCH = """
    SELECT key::int, score
    FROM profidb.search_by(%s::jsonb, k => %s, mode => %s, filter => %s::jsonb, exact => true)
"""


def by_search(mode: Mode, corpus: Corpus) -> Scorer:
    """The product's search, exact because the measures need the rank of every image."""
    connection = corpus.connection

    def score(query: int) -> Floats:
        scores = np.full(corpus.stored, -np.inf)
        for shelf in corpus.shelves:
            arguments = [corpus.documents[query], MAX_MATCHES, mode, f'{{"shelf": {shelf}}}']
            try:
                for position, value in connection.execute(_SEARCH, arguments):
                    scores[position] = value
            except psycopg.Error as error:
                if error.sqlstate != _NOTHING_TO_COMPARE:
                    raise
        return scores

    return score


METHODS: dict[str, Method] = {
    **{mode: partial(by_search, mode) for mode in MODES},
    "laplacian": partial(spectra.by_spectrum, spectra.laplacian),
    "weighted-laplacian": partial(spectra.by_spectrum, spectra.weighted_laplacian),
    "hermitian": partial(spectra.by_spectrum, spectra.hermitian),
    "subgraph-voting": spectra.by_subgraph_votes,
    "ren-directional": partial(relations.by_relations, [relations.directional]),
    "ren-topological": partial(relations.by_relations, [relations.topological]),
    "ren-both": partial(relations.by_relations, [relations.directional, relations.topological]),
    **{measure.name.lower().replace("_", "-"): partial(by_measure, measure) for measure in Measure},
    "sift": sift.by_keypoints,
}
