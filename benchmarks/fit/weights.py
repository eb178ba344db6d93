"""Choose what each trait of a part adds to its biases, by gradient descent on the rank of the right answer.

The formula's own constants stay as they are, so that stored descriptions still compare with new ones.
Every third query is left out of the fit and reported on its own.
"""

import json
import multiprocessing
from dataclasses import dataclass
from multiprocessing.pool import Pool
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from benchmarks.fit import formula
from benchmarks.fit.formula import Parts
from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.objects import features
from profidb.channels.drawing.segmentation.canvas import prepare
from profidb.channels.drawing.segmentation.segment import segment
from profidb.channels.drawing.vectors import distinctiveness
from profidb.channels.drawing.vectors.distinctiveness import KINDS, TRAITS
from profidb.channels.drawing.vectors.measures import Measures, measure
from profidb.decoding import decode
from profidb.picture import Page

DATA = Path(distinctiveness.__file__).parent.parent / "data"

_SHARED = ("base", "trust", "share", "whole", "size", "intricacy", "margin")
USED_TRAITS = {
    "upright": (*_SHARED, "inside", "lettering", "character", "flat", "upright_rarity", "turned_rarity"),
    "turned": (*_SHARED, "lettering", "character", "flat", "turned_rarity"),
    "layout": (*_SHARED, "objects", "holes", "subgraph"),
}
RIVALS = 60  # pairs of parts with wrong answers that are kept for each query
RESTRAINT = 0.004  # pull towards the shipped weights, which were also fitted on turned copies


def processes() -> Pool:
    return multiprocessing.Pool(initializer=cv2.setNumThreads, initargs=(1,))


def measures_of(page: Page) -> Measures:
    canvas, scene = segment(prepare(page))
    return measure(canvas, scene, features.paint(canvas.pixels, scene.labels, len(scene.shapes) + 1)[0])


def parts_of(path: Path) -> Parts:
    return Parts.of(measures_of(decode(path.read_bytes()).pages[0]))


@dataclass
class Bench:
    gallery: list[Parts]
    queries: list[Parts]
    tasks: Numbers
    answers: Numbers  # positions in the gallery

    @property
    def held_out(self) -> Numbers:
        return np.arange(len(self.tasks)) % 3 == 2


def load(folder: Path) -> Bench:
    """A folder with gallery/, queries/TASK/ and truth.json, in either benchmark's form."""
    gallery = sorted((folder / "gallery").iterdir())
    place = {path.name: index for index, path in enumerate(gallery)}
    truth = json.loads((folder / "truth.json").read_text())
    if "images" in truth:
        cases = [(case["task"], name, case["answer"]) for name, case in truth["images"].items()]
    else:
        cases = [(task, name, answer) for task in truth for name, answer in truth[task].items()]
    with processes() as pool:
        found = pool.map(
            parts_of, gallery + [folder / "queries" / task / name for task, name, _ in cases], 50
        )
    tasks, answers = np.array([case[0] for case in cases]), np.array([place[case[2]] for case in cases])
    return Bench(found[: len(gallery)], found[len(gallery) :], tasks, answers)


class Contest:
    """For each query, the pairs of parts that decide its answer's rank under about these weights."""

    def __init__(self, bench: Bench, weights: Numbers) -> None:
        self.bench = bench
        gallery = Parts.joined(bench.gallery)
        owners = np.repeat(np.arange(len(bench.gallery)), [len(mark) for mark in bench.gallery])
        theirs = formula.biases(gallery, weights)[:, None]
        shape = len(bench.queries), 2 * RIVALS  # the answer's pairs, then the rivals'
        self.closeness, self.kinds = np.zeros(shape, np.float32), np.zeros(shape, int)
        self.owners, self.traits = np.zeros(shape, int), np.zeros((*shape, len(TRAITS)), np.float32)
        for number, (query, answer) in enumerate(zip(bench.queries, bench.answers, strict=True)):
            close = formula.closeness(query, gallery)
            evidence = close + formula.biases(query, weights)[:, :, None] + theirs
            rivals = np.argpartition(np.where(owners == answer, np.inf, -evidence.max(axis=(0, 1))), RIVALS)
            columns = np.concatenate([np.resize(np.flatnonzero(owners == answer), RIVALS), rivals[:RIVALS]])
            order = np.argsort(-evidence[:, :, columns].reshape(-1, len(columns)), axis=0)
            # The answer's parts are listed several times, each time with their next best pair.
            turn = np.concatenate([np.arange(RIVALS) // len(bench.gallery[answer]), np.zeros(RIVALS, int)])
            kinds, rows = np.divmod(order[turn % len(order), np.arange(len(columns))], len(query))
            self.closeness[number], self.kinds[number] = close[kinds, rows, columns], kinds
            self.owners[number], self.traits[number] = (
                owners[columns],
                query.traits[rows] + gallery.traits[columns],
            )

    def evidence(self, weights: Numbers) -> Numbers:
        padded = np.vstack([weights.T, np.zeros(len(TRAITS), np.float32)])
        return self.closeness + np.einsum("qpt,qpt->qp", self.traits, padded[self.kinds])

    def gradient(self, weights: Numbers) -> Numbers:
        evidence = self.evidence(weights)
        best = evidence[:, :RIVALS].argmax(axis=1)
        right, rivals = evidence[np.arange(len(best)), best], evidence[:, RIVALS:]
        wrong = np.logaddexp.reduce(rivals, axis=1)
        # The answer should lead, and zero should part it from the rest, so that scores compare across queries.
        ranking = _slope(wrong - right, 3)
        slopes = np.zeros_like(evidence)
        slopes[np.arange(len(best)), best] = -ranking - 0.25 * _slope(-right, 2)
        slopes[:, RIVALS:] = np.exp(rivals - wrong[:, None]) * (ranking + 0.25 * _slope(wrong, 2))[:, None]
        slopes[self.bench.held_out] = 0
        by_kind = [np.tensordot(slopes * (self.kinds == kind), self.traits, 2) for kind in range(len(KINDS))]
        return np.column_stack(by_kind) / len(best)

    def hits(self, weights: Numbers) -> dict[str, tuple[float, float]]:
        """hit@1 and hit@10 for each task, their mean, and the same over the queries that were left out."""
        evidence = self.evidence(weights)
        ahead = evidence[:, RIVALS:] >= evidence[:, :RIVALS].max(axis=1, keepdims=True)
        ranks = np.array([1 + len(set(o[a])) for o, a in zip(self.owners[:, RIVALS:], ahead, strict=True)])
        found, tasks = np.column_stack([ranks <= 1, (ranks <= 10) & ~ahead.all(axis=1)]), self.bench.tasks
        table = {task: found[tasks == task].mean(axis=0) for task in dict.fromkeys(tasks.tolist())}
        table |= {
            "mean": np.mean(list(table.values()), axis=0),
            "held out": found[self.bench.held_out].mean(axis=0),
        }
        return {task: (round(float(first), 3), round(float(ten), 3)) for task, (first, ten) in table.items()}


def _slope(margin: Numbers, scale: float) -> Numbers:
    """Of a softplus loss that levels off, since some answers are redesigns that no drawing could find."""
    return expit(margin) / (1 + np.logaddexp(0, margin) / scale)


def fit(contests: list[Contest], start: Numbers, steps: int = 200) -> Numbers:
    """Adam, with a step that falls to nothing."""
    used = np.array([[trait in USED_TRAITS[kind] for kind in KINDS] for trait in TRAITS])
    weights, mean, square = start.copy(), np.zeros_like(start), np.zeros_like(start)
    for step in range(steps):
        gradient = sum(contest.gradient(weights) for contest in contests) + RESTRAINT * (weights - start)
        mean += 0.2 * (gradient - mean)
        square += 0.05 * (gradient**2 - square)
        weights -= 0.05 * (1 - step / steps) * used * mean / (np.sqrt(square) + 1e-8)
    return weights


def save(weights: Numbers) -> None:
    named = {
        kind: {trait: round(float(weights[TRAITS.index(trait), KINDS.index(kind)]), 2) for trait in used}
        for kind, used in USED_TRAITS.items()
    }
    (DATA / "weights.json").write_text(json.dumps(named, indent=2) + "\n")
