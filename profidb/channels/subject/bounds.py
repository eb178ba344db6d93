"""The subject's weight in `overall` for many pairs at once, with which watches rule pairs out.

It follows schema/current/50_channels/subject_2_search.sql, whose `_subject_constants` it is given.
"""

from typing import Any

import numpy as np

from profidb.channels.subject.space import TYPED_SCALE, Array

Subject = dict[str, Any]  # the channel's part of a description
Constants = dict[str, float]


def highest_weights(queries: list[Subject], marks: list[Subject], constants: Constants) -> Array:
    """A row for each query, and a column for each mark. Of several pages, the best pair counts."""
    theirs = _Pages(marks)
    found = np.zeros((len(queries), len(marks)), np.float32)
    typed = np.array(["typed" in query for query in queries], bool)
    if texts := [query["typed"] for query in queries if "typed" in query]:
        cosines = _stored(texts) @ theirs.vectors.T / TYPED_SCALE
        odds = (cosines - constants["typed_middle"]) / constants["typed_spread"]
        found[typed] = theirs.best(1 / (1 + np.exp(-odds.clip(-50, 50))))
    if pictures := [query for query in queries if "typed" not in query]:
        ours = _Pages(pictures)
        scores = likeness(ours.units @ theirs.units.T, ours.crowding[:, None], theirs.crowding, constants)
        found[~typed] = ours.best(
            theirs.best(weight(scores, ours.trust[:, None] * theirs.trust, constants)).T
        ).T
    return found


def likeness(cosine: Array, crowding: Array, other_crowding: Array, constants: Constants) -> Array:
    beyond_chance = 1 - (1 - cosine) / (1 - (crowding + other_crowding) / 2)
    return np.minimum(constants["softness"] * np.logaddexp(0, beyond_chance / constants["softness"]), 1)


def weight(score: Array, trust: Array, constants: Constants) -> Array:
    return 1 - (1 - 0.99 * score) ** (constants["strength"] * trust)


class _Pages:
    def __init__(self, subjects: list[Subject]) -> None:
        pages = [page for subject in subjects for page in subject["pages"]]
        self.starts = np.cumsum([0, *(len(subject["pages"]) for subject in subjects[:-1])])
        self.vectors = _stored([page["vector"] for page in pages])
        self.units = self.vectors / np.linalg.norm(self.vectors, axis=1, keepdims=True)
        self.crowding = np.array([page["crowding"] for page in pages], np.float32)
        self.trust = np.array([page["trust"] for page in pages], np.float32)

    def best(self, by_page: Array) -> Array:
        """From a column for each page to one for each mark."""
        return np.maximum.reduceat(by_page, self.starts, axis=1)


def _stored(vectors: list[list[float]]) -> Array:
    """As PostgreSQL holds them, in half precision."""
    return np.array(vectors, np.float16).astype(np.float32)
