"""Choose the ranking's few dozen weights on benchmark folders, by gradient descent on the rank of the answer.

`evidence` mirrors schema/score.sql, less the signature's small term. Every third query is left out of the fit
and reported on its own.
"""

import json
import multiprocessing
import re
from dataclasses import dataclass, field
from functools import cache
from multiprocessing.pool import Pool
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.objects import features
from profidb.channels.drawing.segmentation.canvas import prepare
from profidb.channels.drawing.segmentation.segment import segment
from profidb.channels.drawing.vectors import distinctiveness
from profidb.channels.drawing.vectors.measures import Measures, measure
from profidb.decoding import decode
from profidb.picture import Page

DATA = Path(distinctiveness.__file__).parent / "data"
FORMULA = Path(__file__).parents[2] / "schema" / "current" / "41_score.sql"

Weights = dict[str, Tensor]
VECTORS = {"upright": 96, "turned": 64, "spectrum": 64, "pcv": 9, "sizing": 6}
_SHARED = ("base", "trust", "share", "whole", "size", "intricacy", "margin")
USED_TRAITS = {
    "upright": (*_SHARED, "inside", "lettering", "upright_rarity", "turned_rarity"),
    "turned": (*_SHARED, "lettering", "turned_rarity"),
    "layout": (*_SHARED, "objects", "holes", "subgraph"),
}
CONSTANTS = (
    "upright", "upright_floor", "turned", "turned_floor",
    "layout", "layout_floor", "pcv", "sizing", "layout_support",
)  # fmt: skip
# The same brands are in every folder, so these are fitted on in the first only.
REAL_PAIRS = ("redrawn", "colour", "lockup")


def processes() -> Pool:
    return multiprocessing.Pool(initializer=cv2.setNumThreads, initargs=(1,))


def measures_of(page: Page) -> Measures:
    canvas, scene = segment(prepare(page))
    return measure(canvas, scene, features.paint(canvas.pixels, scene.labels, len(scene.shapes) + 1)[0])


def _extract(job: tuple[Path, int]) -> dict[str, Numbers]:
    path, turns = job
    page = decode(path.read_bytes()).pages[0]
    if turns:
        page = Page(np.ascontiguousarray(np.rot90(page.pixels[:, ::-1], turns)), page.box)
    measures = measures_of(page)
    found = {
        "upright": measures.upright,
        "turned": measures.turned,
        "traits": distinctiveness.traits(measures),
    }
    for name in "spectrum", "pcv", "sizing":
        found[name] = np.array([getattr(each, name, np.zeros(VECTORS[name])) for each in measures.layouts])
    return found | {"has_layout": np.array([each is not None for each in measures.layouts])}


@dataclass
class Bench:
    """The parts of a gallery and then of its queries, in one run of rows."""

    paths: list[Path]
    tasks: Numbers
    answers: Tensor
    starts: Numbers  # first row of each image, and the end
    rows: dict[str, Tensor]
    pairs: Numbers = field(
        default_factory=lambda: np.zeros((0, 2), int)
    )  # (query row, gallery row) worth fitting on

    @property
    def gallery(self) -> int:
        return len(self.paths) - len(self.tasks)

    @property
    def held_out(self) -> Numbers:
        return np.array(
            [np.count_nonzero(self.tasks[:at] == task) % 3 == 2 for at, task in enumerate(self.tasks)]
        )


def load(folder: Path) -> Bench:
    """Adds a task, `turned`: the redrawn queries mirrored and turned, so that this case has a say."""
    gallery = {path.name: path for path in sorted((folder / "gallery").iterdir())}
    number = {name: index for index, name in enumerate(gallery)}
    truth = json.loads((folder / "truth.json").read_text())
    queries = [
        (task, folder / "queries" / task / name, 0, truth[task][name])
        for task in truth
        for name in truth[task]
    ]
    queries += [
        ("turned", path, 1 + at % 3, answer)
        for at, (task, path, _, answer) in enumerate(queries)
        if task == "redrawn"
    ]
    jobs = [(path, 0) for path in gallery.values()] + [(path, turns) for _, path, turns, _ in queries]
    with processes() as pool:
        found = pool.map(_extract, jobs, 50)
    return Bench(
        [path for path, _ in jobs],
        np.array([task for task, *_ in queries]),
        torch.tensor([number[answer] for *_, answer in queries]),
        np.cumsum([0] + [len(each["traits"]) for each in found]),
        {name: torch.tensor(np.concatenate([each[name] for each in found])).float() for name in found[0]},
    )


def evidence(
    bench: Bench,
    weights: Weights,
    ours: Tensor,
    theirs: Tensor,
    squared: dict[str, Tensor],
    without: set[str],
) -> list[Tensor]:
    """Each kind's log-odds for pairs of rows, given their squared distances."""
    traits = bench.rows["traits"]
    subgraph = traits[:, distinctiveness.TRAITS.index("subgraph")]
    silent = {"upright": subgraph, "turned": subgraph, "layout": 1 - bench.rows["has_layout"]}
    used = {
        kind: torch.tensor([t in USED_TRAITS[kind] and t not in without for t in distinctiveness.TRAITS])
        for kind in silent
    }
    bias = {
        kind: traits @ (weights[kind] * used[kind]) + 2 * distinctiveness.ABSTAINS * silent[kind]
        for kind in silent
    }
    if "parts" in without or "subgraphs" in without:
        dropped = (
            subgraph
            if "subgraphs" in without
            else torch.maximum(subgraph, 1 - traits[:, distinctiveness.TRAITS.index("whole")])
        )
        bias = {kind: each + 2 * distinctiveness.ABSTAINS * dropped for kind, each in bias.items()}
    c = {
        name: value * (name not in without)
        for name, value in zip(CONSTANTS, weights["log"].exp(), strict=True)
    }
    turned = torch.log(squared["turned"] + c["turned_floor"])
    layout = (
        squared["spectrum"] + c["pcv"] * squared["pcv"] + c["sizing"] * squared["sizing"] + c["layout_floor"]
    )
    both = "turned" not in without
    kinds = {
        "upright": -c["upright"] * torch.log(squared["upright"] + c["upright_floor"]),
        "turned": -c["turned"] * turned,
        "layout": -c["layout"] * layout.log()
        - both * c["layout_support"] * (squared["turned"] - 1)
        + 2 * distinctiveness.ABSTAINS * subgraph[ours] * subgraph[theirs],
    }
    whole = traits[:, distinctiveness.TRAITS.index("whole")] * (1 - subgraph)
    copy = _constant("copy") * (1 - squared["upright"] / _constant("copy_reach"))
    found = {kind: bias[kind][ours] + bias[kind][theirs] + kinds[kind] for kind in kinds}
    found["upright"] = found["upright"].maximum(
        torch.where(whole[ours] * whole[theirs] > 0, copy, -torch.inf)
    )
    return [found[kind] for kind in kinds if kind not in without]


@torch.no_grad()
def scan(bench: Bench, weights: Weights, without: set[str]) -> Tensor:
    """Every query against the whole gallery. Adds the strongest pairs, and the answers', to `bench.pairs`."""
    starts, end = bench.starts[bench.gallery :], bench.starts[bench.gallery]
    norms = {name: bench.rows[name].square().sum(dim=1) for name in VECTORS}
    scores, pairs = [], [bench.pairs]
    for first in range(0, len(bench.tasks), 8):
        edges = starts[first : first + 9]
        ours = torch.arange(edges[0], edges[-1])
        squared = {
            name: torch.addmm(
                norms[name][ours, None] + norms[name][:end],
                bench.rows[name][ours],
                bench.rows[name][:end].T,
                alpha=-2,
            ).clamp_(min=0)
            for name in VECTORS
        }
        kinds = [
            each.numpy()
            for each in evidence(bench, weights, ours[:, None], torch.arange(end)[None], squared, without)
        ]
        for answer, top, bottom in zip(bench.answers[first:], edges, edges[1:], strict=False):
            own = [each[top - edges[0] : bottom - edges[0]] for each in kinds]
            scores.append(
                np.maximum.reduceat(
                    np.max([each.max(axis=0) for each in own], axis=0), bench.starts[: bench.gallery]
                )
            )
            right = np.add.outer(
                np.arange(bottom - top) * end, np.arange(*bench.starts[answer : answer + 2])
            ).ravel()
            chosen = np.concatenate([right, *(np.argpartition(-each.ravel(), 40)[:40] for each in own)])
            pairs.append(np.column_stack([top + chosen // end, chosen % end]))
    bench.pairs = np.column_stack(np.divmod(np.unique(np.concatenate(pairs) @ (end, 1)), end))
    return torch.tensor(np.array(scores))


class Objective:
    """The loss of one benchmark, over its chosen pairs only."""

    def __init__(self, bench: Bench, first: bool, without: set[str]) -> None:
        self.bench, self.without = bench, without
        self.ours, self.theirs = torch.tensor(bench.pairs.T)
        self.squared = {
            n: (bench.rows[n][self.ours] - bench.rows[n][self.theirs]).square().sum(dim=1) for n in VECTORS
        }
        query, image = (np.searchsorted(bench.starts, rows, "right") - 1 for rows in bench.pairs.T)
        cells, owners = np.unique((query - bench.gallery) * bench.gallery + image, return_inverse=True)
        queries = np.arange(len(bench.tasks))
        row_starts = np.searchsorted(cells, queries * bench.gallery)
        columns = np.arange(len(cells)) - row_starts[cells // bench.gallery]
        self.width = int(columns.max()) + 1
        self.cells = torch.tensor((cells // bench.gallery * self.width + columns)[owners])
        self.answers = torch.tensor(
            np.searchsorted(cells, queries * bench.gallery + bench.answers.numpy()) - row_starts
        )
        real = np.isin(bench.tasks, [*REAL_PAIRS, "turned"])
        counts = np.where(bench.tasks == "redrawn", 2, 1) if first else 0.7 * ~real
        self.counts = torch.tensor(counts * ~bench.held_out)

    def loss(self, weights: Weights) -> Tensor:
        best = torch.stack(
            evidence(self.bench, weights, self.ours, self.theirs, self.squared, self.without)
        ).amax(dim=0)
        scores = torch.full((len(self.answers) * self.width,), -99.0).scatter_reduce(
            0, self.cells, best, "amax"
        )
        scores, answers = scores.view(-1, self.width), self.answers[:, None]
        ranking = functional.cross_entropy(scores, self.answers, reduction="none")
        # Zero should part the right answer from the wrong ones, so that scores compare across queries.
        missed = functional.softplus(-scores.gather(1, answers)[:, 0])
        alarmed = functional.softplus(scores.scatter(1, answers, -99.0).logsumexp(dim=1))
        # Losses level off, since some answers are redesigns that nothing could find.
        losses = 3 * torch.log1p(ranking / 3) + 0.5 * (torch.log1p(missed / 2) + torch.log1p(alarmed / 2))
        return (self.counts * losses).sum() / 2500


def shipped() -> Weights:
    traits = json.loads((DATA / "weights.json").read_text())
    found = {
        kind: torch.tensor([traits[kind].get(t, 0.0) for t in distinctiveness.TRAITS])
        for kind in distinctiveness.KINDS
    }
    return found | {"log": torch.tensor([_constant(name) for name in CONSTANTS]).log()}


@cache
def _constant(name: str) -> float:
    return float(re.findall(f'"{name}": ([0-9.]+)', FORMULA.read_text())[0])


def fit(
    benches: list[Bench], weights: Weights, without: set[str], rounds: int = 2, steps: int = 90
) -> Weights:
    weights = {name: each.clone().requires_grad_() for name, each in weights.items()}
    for _ in range(rounds):
        for bench in benches:
            scan(bench, weights, without)
        objectives = [Objective(bench, bench is benches[0], without) for bench in benches]
        optimiser = torch.optim.Adam(weights.values(), 0.12, betas=(0.8, 0.95))
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            optimiser.zero_grad()
            restraint = 4e-4 * sum(weights[kind][1:].square().sum() for kind in distinctiveness.KINDS)
            (restraint + sum(objective.loss(weights) for objective in objectives)).backward()
            optimiser.step()
            schedule.step()
    return {name: each.detach() for name, each in weights.items()}


def hits(bench: Bench, scores: Tensor) -> dict[str, tuple[float, float]]:
    """hit@1 and hit@10 per task, their mean, and the mean over the queries that were left out."""
    ranks = ((scores >= scores.gather(1, bench.answers[:, None])).sum(dim=1)).numpy()
    found = np.column_stack([ranks <= 1, ranks <= 10])
    tasks, held = list(dict.fromkeys(bench.tasks.tolist())), bench.held_out
    table = {task: found[bench.tasks == task].mean(axis=0) for task in tasks}
    table["mean"] = np.mean([table[task] for task in tasks[:-1]], axis=0)
    table["held out"] = np.mean(
        [found[held & (bench.tasks == task)].mean(axis=0) for task in tasks[:-1]], axis=0
    )
    return {task: (round(float(first), 3), round(float(ten), 3)) for task, (first, ten) in table.items()}


def named(weights: Weights) -> tuple[dict[str, dict[str, float]], dict[str, float]]:
    """The traits' weights, for weights.json, and the constants, for score.sql."""
    traits = {
        kind: {trait: round(float(weights[kind][distinctiveness.TRAITS.index(trait)]), 2) for trait in used}
        for kind, used in USED_TRAITS.items()
    }
    return traits, {
        name: float(f"{value:.3g}") for name, value in zip(CONSTANTS, weights["log"].exp(), strict=True)
    }


def save(weights: Weights) -> None:
    traits, constants = named(weights)
    (DATA / "weights.json").write_text(json.dumps(traits, indent=2) + "\n")
    formula = FORMULA.read_text()
    for name, value in constants.items():
        formula = re.sub(f'"{name}": [0-9.]+', f'"{name}": {value:g}', formula)
    FORMULA.write_text(formula)
