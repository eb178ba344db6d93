"""Choose how much the subject and the words count beside the drawing, whose weight is its score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from profidb.channels.subject import bounds, space
from profidb.channels.subject.space import Array, Space

FALSE_ALARMS = 1e-3  # the share of unrelated pairs that may reach a watch's minimum
_SHORTLIST = 40  # wrong marks of each query that are fitted on, by each channel
_SOFTNESS = 0.12  # a mark that scores this share above the answer is three quarters ahead of it
_MISSES = 1.0  # what a watch's misses count beside the ranks
MINIMUM = 0.243  # what that share should reach: a little under profidb.default_watch_minimum()
_RESTRAINT = 0.01  # keeps the weights near their defaults, as the tasks are not all that users search for

_CHANNELS = Path(__file__).parents[2] / "schema/current/50_channels"
_SUBJECT, _WORDS = _CHANNELS / "subject_2_search.sql", _CHANNELS / "words_3_scores.sql"
_NUMBER = r"([0-9.]+)"
_READ = "WHEN both_read THEN "


class Weights(NamedTuple):
    crowding: float = 0.6
    distrust: float = 0.85
    strength: float = 0.85
    read: float = 1  # times the words' present weight for two readings


@dataclass(frozen=True)
class Pairs:
    """What the channels say of a benchmark's queries, a row each, and of some or all of its gallery."""

    tasks: Array
    answers: Array  # columns
    drawing: Array
    words: Array  # their weight
    cosines: Array
    ours: Array  # rows of `around`
    theirs: Array
    around: Array  # as Space.surroundings gives them
    gallery: int  # its size

    def overall(self, weights: Weights) -> Array:
        crowded, trusted = (
            weights.crowding * self.around[:, 0],
            (1 - weights.distrust * self.around[:, 1]) ** 2,
        )
        constants = {"strength": weights.strength, "softness": constant("softness")}
        likeness = bounds.likeness(self.cosines, crowded[self.ours], crowded[self.theirs], constants)
        subject = bounds.weight(likeness, trusted[self.ours] * trusted[self.theirs], constants)
        return 1 - (1 - self.drawing) * (1 - subject) * (1 - (weights.read * self.words).clip(0, 0.99))

    def right(self, scores: Array) -> Array:
        return scores[np.arange(len(scores)), self.answers]

    def wrong(self, scores: Array) -> Array:
        return scores[np.arange(scores.shape[1]) != self.answers[:, None]]

    def minimum(self, scores: Array) -> float:
        """The score that FALSE_ALARMS of the wrong pairs reach."""
        place = -max(1, round(FALSE_ALARMS * len(scores) * self.gallery))
        return float(np.partition(self.wrong(scores), place)[place])

    def shortlisted(self, rows: Array) -> Pairs:
        """Only these queries, each with its answer and the wrong marks that could come before it."""
        by_channel = [(-each).argsort().argsort() for each in (self.drawing[rows], self.cosines[rows])]
        places = np.minimum(*by_channel) - 1000 * self.words[rows]
        places[np.arange(len(places)), self.answers[rows]] = -np.inf
        columns = places.argsort()[:, : 2 * _SHORTLIST]
        matrices = ("drawing", "words", "cosines", "ours", "theirs")
        kept = {name: np.take_along_axis(getattr(self, name)[rows], columns, 1) for name in matrices}
        return replace(self, tasks=self.tasks[rows], answers=np.zeros(len(columns), int), **kept)


def compared(spaces: Sequence[Space], folds: Array, queries: Array, gallery: Array) -> dict[str, Array]:
    """The subject's fields of Pairs. Each gallery mark is compared in the space that `folds` gives it."""
    cosines, ours = np.zeros((len(queries), len(gallery)), "f4"), np.zeros((len(queries), len(gallery)), "i4")
    around = [np.zeros((len(gallery), 2))]
    for fold in np.unique(folds):
        fitted, columns = spaces[fold], folds == fold
        asked, stored = fitted.vectors(queries), fitted.vectors(gallery[columns])
        lengths = np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(stored, axis=1))
        cosines[:, columns] = asked @ stored.T / lengths
        ours[:, columns] = sum(map(len, around)) + np.arange(len(queries))[:, None]
        around[0][columns] = fitted.surroundings(stored)
        around.append(fitted.surroundings(asked))
    theirs = np.broadcast_to(np.arange(len(gallery)), cosines.shape)
    return {"cosines": cosines, "ours": ours, "theirs": theirs, "around": np.concatenate(around)}


def fit(benchmarks: Sequence[Pairs], shares: Sequence[float]) -> Weights:
    """On shortlisted pairs. The first benchmark has the real marks, on which a watch's misses count too."""

    def loss(values: Array) -> float:
        weights, total = Weights(*values), _RESTRAINT * np.square(values - Weights()).sum()
        for pairs, share in zip(benchmarks, shares, strict=True):
            # On this scale the channels add up, and a ratio means the same for low scores as for high ones.
            overall = pairs.overall(weights)
            scores = np.log(-np.log1p(-overall.clip(1e-6, 1 - 1e-9))) / _SOFTNESS
            ahead = expit(scores[:, 1:] - scores[:, :1]).sum(axis=1)
            total += share * np.log1p(ahead).mean()
            if pairs is benchmarks[0]:
                total += _MISSES * expit(pairs.minimum(scores) - scores[:, 0]).mean()
                total += 100 * (pairs.minimum(overall) - MINIMUM) ** 2
        return float(total)

    ranges = [(0, 1), (0, 0.9), (0.1, 3), (0.1, 3)]
    found = minimize(loss, Weights(), method="L-BFGS-B", bounds=ranges, options={"eps": 1e-3}).x
    return Weights(*found.round(2).tolist())


@cache
def constant(name: str) -> float:
    """One of profidb._subject_constants."""
    return _number(_SUBJECT, f'"{name}": ')


def shipped() -> Weights:
    return Weights(space.CROWDING, space.DISTRUST, constant("strength"))


def save(weights: Weights) -> None:
    for file, before, value in (
        (Path(space.__file__), "CROWDING = ", weights.crowding),
        (Path(space.__file__), "DISTRUST = ", weights.distrust),
        (_SUBJECT, '"strength": ', weights.strength),
        (_WORDS, _READ, weights.read * _number(_WORDS, _READ)),
    ):
        file.write_text(re.sub(before + _NUMBER, f"{before}{value:.2g}", file.read_text("utf-8")), "utf-8")


def _number(file: Path, before: str) -> float:
    (found,) = re.findall(before + _NUMBER, file.read_text("utf-8"))
    return float(found)
