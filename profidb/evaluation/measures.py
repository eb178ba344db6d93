"""Retrieval measures. Each takes one query's gains in the order in which a method ranked the gallery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Gains. Only the graded measures (cumulated gain, nDCG, dynamic recall) give credit for a related image.
RELEVANT = 1.0
RELATED = 0.5

TIE_DECIMALS = 9  # scores that differ only by rounding error are ties
CURVE_DEPTH = 100
RECALL_LEVELS = np.arange(11) / 10


def ranked(scores: Floats, gains: Floats) -> Floats:
    """The gains from the best score to the worst. Among equal scores the least relevant comes first."""
    return gains[np.lexsort((gains, -scores.round(TIE_DECIMALS)))]


def relevant_ranks(gains: Floats) -> NDArray[np.intp]:
    """Counted from 1."""
    return np.flatnonzero(gains == RELEVANT) + 1


def precisions(gains: Floats) -> Floats:
    """Precision at each relevant image. Their mean is the average precision."""
    ranks = relevant_ranks(gains)
    return np.arange(1, len(ranks) + 1) / ranks


def interpolated_precisions(gains: Floats) -> Floats:
    """The best precision at or beyond each of RECALL_LEVELS."""
    best = np.maximum.accumulate(precisions(gains)[::-1])[::-1]
    return best[np.searchsorted(np.arange(1, len(best) + 1) / len(best), RECALL_LEVELS)]


def normalised_average_rank(gains: Floats) -> float:
    """0 when the relevant images lead, about 0.5 by chance, and nearly 1 when they come last."""
    ranks = relevant_ranks(gains)
    return float((ranks.mean() - (len(ranks) + 1) / 2) / len(gains))


def discounted_gains(gains: Floats) -> Floats:
    """The discounted cumulated gain at every rank."""
    return np.cumsum(gains / np.log2(np.arange(len(gains)) + 2))


def normalised_discounted_gains(gains: Floats) -> Floats:
    return discounted_gains(gains) / discounted_gains(np.sort(gains)[::-1])


def average_dynamic_recall(gains: Floats) -> float:
    """Typke, Veltkamp and Wiering (2006): at each place, the share of the list so far that belongs there.

    An image belongs if its gain is at least what the ideal ranking has at that place. The mean runs
    over as many places as there are images with any gain.
    """
    ideal = np.sort(gains[gains > 0])[::-1]
    belonging = np.empty(len(ideal))
    for level in np.unique(ideal):
        belonging[ideal == level] = np.cumsum(gains[: len(ideal)] >= level)[ideal == level]
    return float(np.mean(belonging / np.arange(1, len(ideal) + 1)))


@dataclass(frozen=True)
class Summary:
    """One method over all queries."""

    measures: dict[str, float]
    curves: dict[str, list[float]]  # means by rank from 1, but "precision" by RECALL_LEVELS
    first_ranks: list[int]  # of each query's first relevant image


class Tally:
    """Takes rankings one at a time, so that memory does not grow with queries × gallery."""

    def __init__(self, cutoffs: Sequence[int]) -> None:
        self._cutoffs = sorted(set(cutoffs))
        self._values: list[dict[str, float]] = []
        self._curves: dict[str, Floats] = {}
        self._first_ranks: list[int] = []

    def add(self, gains: Floats) -> None:
        """`gains` must hold a relevant image."""
        first, last = relevant_ranks(gains)[[0, -1]]
        by_rank = {
            "hit": np.maximum.accumulate(gains == RELEVANT).astype(float),
            "cg": np.cumsum(gains),
            "dcg": discounted_gains(gains),
            "ndcg": normalised_discounted_gains(gains),
        }

        def at_cutoffs(name: str) -> dict[str, float]:
            return {f"{name}@{k}": by_rank[name][min(k, len(gains)) - 1] for k in self._cutoffs}

        self._first_ranks.append(int(first))
        self._values.append(
            {
                "nn": first == 1,
                "pc_mean": 1 - first / len(gains),
                "pi_mean": 1 - last / len(gains),
                **at_cutoffs("hit"),
                "map": precisions(gains).mean(),
                "nar": normalised_average_rank(gains),
                **at_cutoffs("cg"),
                **at_cutoffs("ndcg"),
                "ndcg": by_rank["ndcg"][-1],
                "adr": average_dynamic_recall(gains),
            }
        )
        curves = {name: curve.take(range(CURVE_DEPTH), mode="clip") for name, curve in by_rank.items()}
        for name, curve in (curves | {"precision": interpolated_precisions(gains)}).items():
            self._curves[name] = self._curves.get(name, 0) + curve

    def summary(self) -> Summary:
        columns = {name: np.array([row[name] for row in self._values], float) for name in self._values[0]}
        means = {name: float(column.mean()) for name, column in columns.items()}
        # The PROFI report gives what can be pruned without failing any query, which is the worst case.
        worst = {"pc": float(columns["pc_mean"].min()), "pi": float(columns["pi_mean"].min())}
        curves = {name: (total / len(self._values)).tolist() for name, total in self._curves.items()}
        return Summary({"nn": means["nn"], **worst, **means}, curves, self._first_ranks)
