"""A ceiling on the `overall` score of many pairs of drawings at once, with which watches rule pairs out.

It follows schema/current/45_drawing/2_score.sql, and leaves out the signatures, which can only lower a score.
"""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

SHAPE_LENGTH = 127  # of stored shape vectors
# The most that single precision gets a squared distance wrong, as a share of the squared lengths.
ROUNDING = 1e-5

Floats = NDArray[np.float32]


def highest_scores(
    queries: list[dict[str, Any]], marks: list[dict[str, Any]], weights: dict[str, float]
) -> Floats:
    """A row for each query, and a column for each mark. `weights` are those of profidb._weight."""
    stored = _Parts(marks, weights)
    evidence = np.array([_best_evidence(_Parts([query], weights), stored, weights) for query in queries])
    return 1 / (1 + np.exp(-np.clip(evidence / weights["temperature"], -50, 50)))


class _Parts:
    """The parts of some drawings, a row for each. Evidence that a part lacks has a bias of minus infinity."""

    def __init__(self, drawings: list[dict[str, Any]], weights: dict[str, float]) -> None:
        parts = [part for drawing in drawings for part in drawing["parts"]]
        self.starts = np.cumsum([0, *(len(drawing["parts"]) for drawing in drawings[:-1])])
        self.whole = np.array([part["kind"] == "whole" for part in parts])
        self.subgraph = np.array([part["kind"] == "subgraph" for part in parts])
        self.upright = _Vectors(_read(parts, "upright", 96) / SHAPE_LENGTH)
        self.turned = _Vectors(_read(parts, "turned", 64) / SHAPE_LENGTH)
        self.layout = _Vectors(
            np.hstack(
                [
                    _read(parts, "spectrum", 64),
                    _read(parts, "pcv", 9) * weights["pcv"] ** 0.5,
                    _read(parts, "sizing", 6) * weights["sizing"] ** 0.5,
                ]
            )
        )
        no_layout = [part.get("spectrum") is None for part in parts]
        self.bias = {
            kind: np.where(lacking, -np.inf, [float(part[f"{kind}_bias"]) for part in parts]).astype(
                np.float32
            )
            for kind, lacking in (
                ("upright", self.subgraph),
                ("turned", self.subgraph),
                ("layout", no_layout),
            )
        }


class _Vectors:
    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        self.squares = (rows**2).sum(axis=1) * (1 - ROUNDING)

    def distances(self, others: _Vectors) -> Floats:
        """Squared distances. Rounding can only make them too short, which keeps the ceiling safe."""
        distances = (-2 * self.rows) @ others.rows.T
        distances += self.squares[:, None]
        distances += others.squares
        return np.maximum(distances, 0, out=distances)


def _read(parts: list[dict[str, Any]], field: str, size: int) -> Floats:
    """The vectors as PostgreSQL holds them, in half precision. Stored ones come as text."""
    given = (part.get(field) or [0] * size for part in parts)
    rows = [orjson.loads(vector) if isinstance(vector, str) else vector for vector in given]
    return np.array(rows, np.float32).astype(np.float16).astype(np.float32)


def _best_evidence(query: _Parts, stored: _Parts, weights: dict[str, float]) -> Floats:
    """For each stored drawing, the evidence of its best pair of parts."""

    def evidence(kind: str, distances: Floats) -> Floats:
        found = np.log(distances + weights[f"{kind}_floor"])
        found *= -weights[kind]
        found += query.bias[kind][:, None]
        return found

    upright, turned = query.upright.distances(stored.upright), query.turned.distances(stored.turned)
    layout = evidence("layout", query.layout.distances(stored.layout))
    layout += weights["layout_support"] * (1 - turned)
    layout[np.ix_(query.subgraph, stored.subgraph)] = -np.inf
    copy = weights["copy"] * (1 - upright[query.whole].min(axis=0, initial=np.inf) / weights["copy_reach"])
    best = np.maximum.reduce(
        [
            evidence("upright", upright).max(axis=0) + stored.bias["upright"],
            evidence("turned", turned).max(axis=0) + stored.bias["turned"],
            layout.max(axis=0) + stored.bias["layout"],
            np.where(stored.whole, copy, -np.inf),
        ]
    )
    return np.maximum.reduceat(best, stored.starts)
