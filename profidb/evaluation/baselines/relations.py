"""Ren, Singh and Singh's spatial relations, from their account in the PROFI report.

That names the six relations but not how two marks' objects correspond. Here each object counts its
relations to the others, and objects are paired so as to share as many as they can.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from profidb.channels.drawing.arrays import Numbers
from profidb.description import Description
from profidb.evaluation.corpus import Corpus, Scorer
from profidb.explain.outlines import regions_of
from profidb.explain.relations import relations

APART, TOUCH, FRONT, BEHIND = range(4)
SLANT = np.sin(np.pi / 8)  # eight compass sectors: a diagonal neighbour is, say, both left and up


def directional(description: Description) -> Numbers:
    """How many objects lie to the left of each, to its right, above it and below it: (n, 4)."""
    centres = np.array([item["centroid"] for item in description["objects"]])
    across, down = (centres - centres[:, None]).transpose(2, 0, 1)
    least = SLANT * np.hypot(across, down)
    return np.column_stack([(offset > least).sum(axis=1) for offset in (-across, across, -down, down)])


def topological(description: Description) -> Numbers:
    """How many objects each is apart from, touches, is in front of and is behind: (n, 4)."""
    areas = [item["area"] for item in description["objects"]]
    counts = np.zeros((len(areas), 4), int)
    for pair, relation in relations(regions_of(description)).items():
        if relation in ("disjoint", "meet"):
            counts[list(pair), APART if relation == "disjoint" else TOUCH] += 1
        else:  # a flat picture shows no depth, so the smaller is taken to be in front
            counts[sorted(pair, key=areas.__getitem__), [FRONT, BEHIND]] += 1
    return counts


def by_relations(kinds: Sequence[Callable[[Description], Numbers]], corpus: Corpus) -> Scorer:
    """The share of both marks' relations that they have in common. Two lone objects agree fully."""
    marks = [np.hstack([kind(description) for kind in kinds]) for description in corpus.descriptions()]
    gallery = marks[: corpus.stored]
    objects = np.concatenate(gallery).astype(np.int16)
    bounds, totals = (
        np.cumsum([len(mark) for mark in gallery[:-1]], dtype=int),
        np.array([m.sum() for m in gallery]),
    )

    def score(query: int) -> Numbers:
        common = np.array([np.minimum(row, objects).sum(axis=1) for row in marks[query].astype(np.int16)])
        blocks = np.split(common, bounds, axis=1)
        shared = np.array([block[linear_sum_assignment(block, maximize=True)].sum() for block in blocks])
        both = totals + marks[query].sum()
        return np.divide(2 * shared, both, out=np.ones(len(both)), where=both > 0)

    return score
