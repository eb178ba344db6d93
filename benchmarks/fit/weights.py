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
OWN, RIVALS = (
    3,
    50,
)  # pairs of parts kept for each query and kind of evidence: with the answer, and with others
RESTRAINT = 0.01  # pull towards the shipped weights, which were also fitted on turned copies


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
        kinds = np.arange(len(KINDS) + 1)
        self.kinds = np.concatenate(
            [kinds.repeat(OWN), kinds.repeat(RIVALS)]
        )  # the answer's pairs come first
        self.own = OWN * len(kinds)
        shape = len(bench.queries), len(self.kinds)
        self.closeness, self.owners = np.zeros(shape, np.float32), np.zeros(shape, int)
        self.traits = np.zeros((*shape, len(TRAITS)), np.float32)
        for number, (query, answer) in enumerate(zip(bench.queries, bench.answers, strict=True)):
            close = formula.closeness(query, gallery)
            evidence = close + formula.biases(query, weights)[:, :, None] + theirs
            best, right = evidence.max(axis=1), np.flatnonzero(owners == answer)
            own = right[np.argsort(-best[:, right])[:, np.arange(OWN) % len(right)]]
            best[:, right] = -np.inf
            columns = np.concatenate([own.ravel(), np.argpartition(-best, RIVALS)[:, :RIVALS].ravel()])
            rows = evidence[self.kinds, :, columns].argmax(axis=1)
            self.closeness[number], self.owners[number] = close[self.kinds, rows, columns], owners[columns]
            self.traits[number] = query.traits[rows] + gallery.traits[columns]

    def evidence(self, weights: Numbers) -> Numbers:
        padded = np.vstack([weights.T, np.zeros(len(TRAITS), np.float32)])
        return self.closeness + np.einsum("qpt,pt->qp", self.traits, padded[self.kinds])

    def gradient(self, weights: Numbers) -> Numbers:
        evidence = self.evidence(weights)
        best = evidence[:, : self.own].argmax(axis=1)
        right, rivals = evidence[np.arange(len(best)), best], evidence[:, self.own :]
        wrong = np.logaddexp.reduce(rivals, axis=1)
        # The answer should lead, and be above zero with the rest below, so that scores compare everywhere.
        ranking = _slope(wrong - right, 3)
        slopes = np.zeros_like(evidence)
        slopes[np.arange(len(best)), best] = -ranking - 0.25 * _slope(-right, 2)
        slopes[:, self.own :] = np.exp(rivals - wrong[:, None]) * (ranking + 0.25 * _slope(wrong, 2))[:, None]
        slopes[self.bench.held_out] = 0
        by_kind = [np.tensordot(slopes * (self.kinds == kind), self.traits, 2) for kind in range(len(KINDS))]
        return np.column_stack(by_kind) / len(best)

    def hits(self, weights: Numbers) -> dict[str, tuple[float, float]]:
        """hit@1 and hit@10 for each task, their mean, and the same over the queries that were left out."""
        evidence = self.evidence(weights)
        ahead = evidence[:, self.own :] >= evidence[:, : self.own].max(axis=1, keepdims=True)
        ranks = np.array([1 + len(set(o[a])) for o, a in zip(self.owners[:, self.own :], ahead, strict=True)])
        found, tasks = np.column_stack([ranks <= 1, ranks <= 10]), self.bench.tasks
        table = {task: found[tasks == task].mean(axis=0) for task in dict.fromkeys(tasks.tolist())}
        table |= {
            "mean": np.mean(list(table.values()), axis=0),
            "held out": found[self.bench.held_out].mean(axis=0),
        }
        return {task: (round(float(first), 3), round(float(ten), 3)) for task, (first, ten) in table.items()}


def _slope(margin: Numbers, scale: float) -> Numbers:
    """Of a softplus loss that levels off, since some answers are redesigns that no drawing could find."""
    return expit(margin) / (1 + np.logaddexp(0, margin) / scale)


def fit(benches: list[Bench], start: Numbers, rounds: int = 3, steps: int = 40) -> Numbers:
    """By Adam. Rounds are short and each finds the rivals afresh, since other weights bring other rivals."""
    used = np.array([[trait in USED_TRAITS[kind] for kind in KINDS] for trait in TRAITS])
    weights, contests = start.copy(), []
    for _ in range(rounds):
        contests += [Contest(bench, weights) for bench in benches]
        mean, square = np.zeros_like(start), np.zeros_like(start)
        for step in range(steps):
            gradient = np.mean([c.gradient(weights) for c in contests], axis=0) + RESTRAINT * (
                weights - start
            )
            mean += 0.2 * (gradient - mean)
            square += 0.05 * (gradient**2 - square)
            weights -= 0.012 * (1 - step / steps) * used * mean / (np.sqrt(square) + 1e-8)
    return weights


def save(weights: Numbers) -> None:
    named = {
        kind: {trait: round(float(weights[TRAITS.index(trait), KINDS.index(kind)]), 2) for trait in used}
        for kind, used in USED_TRAITS.items()
    }
    (DATA / "weights.json").write_text(json.dumps(named, indent=2) + "\n")
