"""Choose how much the subject and the words count beside the drawing, whose weight is its score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from profidb.channels.subject import bounds
from profidb.channels.subject.space import TRAITS, Array, Space, crowding, trust

FALSE_ALARMS = 1e-3  # the share of unrelated pairs that may reach a watch's minimum
_SHORTLIST = 40  # wrong marks of each query that are fitted on, by each channel
_SOFTNESS = 0.12  # a mark that scores this share above the answer is three quarters ahead of it
_MISSES = 1.0  # what a watch's misses count beside the ranks
_RESTRAINT = 0.002  # keeps the weights near the plain ones, as the tasks are not all that users search for


@dataclass(frozen=True)
class Weights:
    crowding: Array
    trust: Array
    strength: float
    power: float
    read: float  # times the words' weight for two readings

    @classmethod
    def plain(cls) -> Weights:
        one = dict(zip(TRAITS, np.eye(len(TRAITS)), strict=True))
        return cls(one["real_neighbour"], one["base"] - 2 * one["scattering"], 1.3, 1, 1)

    def moved(self, steps: Array) -> Weights:
        """A step of 1 is a large change of any of them."""
        by_crowding, by_trust, rest = np.split(steps, [len(TRAITS), 2 * len(TRAITS)])
        units = np.array([0.7 if trait.endswith("neighbour") else 0.07 for trait in TRAITS])
        strength, power, read = np.exp(rest * (1, 0.5, 1)) * (self.strength, self.power, self.read)
        return Weights(self.crowding + units * by_crowding, self.trust + 1.5 * by_trust, strength, power, read)


@dataclass(frozen=True)
class Pairs:
    """What the channels say of a benchmark's queries, a row each, and of some or all of its gallery."""

    tasks: Array
    answers: Array  # columns
    drawing: Array
    words: Array  # their weight
    cosines: Array
    ours: Array  # rows of `traits`
    theirs: Array
    traits: Array
    gallery: int  # its size

    def overall(self, weights: Weights) -> Array:
        crowded, trusted = crowding(self.traits, weights.crowding), trust(self.traits, weights.trust)
        likeness = bounds.likeness(self.cosines, crowded[self.ours], crowded[self.theirs])
        constants = {"strength": weights.strength, "power": weights.power}
        subject = bounds.weight(likeness, trusted[self.ours] * trusted[self.theirs], constants)
        return 1 - (1 - self.drawing) * (1 - subject) * (1 - (weights.read * self.words).clip(0, 0.99))

    def right(self, scores: Array) -> Array:
        return scores[np.arange(len(scores)), self.answers]

    def minimum(self, scores: Array) -> float:
        """The score that FALSE_ALARMS of the wrong pairs reach."""
        wrong = scores[np.arange(scores.shape[1]) != self.answers[:, None]]
        place = -max(1, round(FALSE_ALARMS * len(scores) * self.gallery))
        return float(np.partition(wrong, place)[place])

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
    traits = [np.zeros((len(gallery), len(TRAITS)))]
    for fold in np.unique(folds):
        space, columns = spaces[fold], folds == fold
        asked, stored = space.vectors(queries), space.vectors(gallery[columns])
        lengths = np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(stored, axis=1))
        cosines[:, columns] = asked @ stored.T / lengths
        ours[:, columns] = sum(map(len, traits)) + np.arange(len(queries))[:, None]
        traits[0][columns] = space.traits(stored)
        traits.append(space.traits(asked))
    theirs = np.broadcast_to(np.arange(len(gallery)), cosines.shape)
    return {"cosines": cosines, "ours": ours, "theirs": theirs, "traits": np.concatenate(traits)}


def fit(benchmarks: Sequence[Pairs], shares: Sequence[float]) -> Weights:
    """On shortlisted pairs. The first benchmark has the real marks, on which a watch's misses count too."""

    def loss(steps: Array) -> float:
        weights, total = Weights.plain().moved(steps), _RESTRAINT * steps @ steps
        for pairs, share in zip(benchmarks, shares, strict=True):
            # On this scale the channels add up, and a ratio means the same for low scores as for high ones.
            scores = np.log(-np.log1p(-pairs.overall(weights).clip(1e-6, 1 - 1e-9))) / _SOFTNESS
            ahead = expit(scores[:, 1:] - scores[:, :1]).sum(axis=1)
            total += share * np.log1p(ahead).mean()
            if pairs is benchmarks[0]:
                total += _MISSES * expit(pairs.minimum(scores) - scores[:, 0]).mean()
        return float(total)

    start = np.zeros(2 * len(TRAITS) + 3)
    return Weights.plain().moved(minimize(loss, start, method="L-BFGS-B", options={"maxiter": 25, "eps": 1e-4}).x)
