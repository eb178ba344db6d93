"""Fit the two linear projections, so that drawings of one thing land together and all others apart."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors import embedding, polar_histogram

# Chosen on the development benchmark; twice the size or the steps gained under a point.
UPRIGHT_SIZE, TURNED_SIZE, MIXTURES = 96, 64, 48
STEPS, PAIRS, TEMPERATURE = 1500, 512, 0.055
ACROSS_DESIGNERS = 0.35  # share of pairs that join two designers' drawings of a subject
_MIRRORED_LAYERS = [0, 3, 2, 1, 4, 7, 6, 5, 8, 9]


class Pairs:
    """Random pairs of views of one thing. Fields are (families, views, layers, rings, spokes)."""

    def __init__(self, fields: Numbers, stretches: Numbers, subjects: Numbers) -> None:
        self.fields, self.stretches, self.subjects = torch.from_numpy(fields), stretches, subjects
        self.rng = np.random.default_rng(0)
        self.by_subject = np.argsort(subjects, kind="stable")
        self.starts = np.searchsorted(subjects[self.by_subject], subjects)
        self.counts = np.searchsorted(subjects[self.by_subject], subjects, "right") - self.starts
        self.mean = fields[::8].astype(np.float32).mean(axis=(0, 1, 4), keepdims=True)[0]

    def draw(self) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Fields and stretches, first views before second; subjects; which differ in designer."""
        rng = self.rng
        first = rng.choice(len(self.subjects), PAIRS, replace=False)
        kin = self.by_subject[self.starts[first] + rng.integers(self.counts[first])]
        second = np.where(rng.random(PAIRS) < ACROSS_DESIGNERS, kin, first)
        view = np.where(rng.random(PAIRS) < 0.6, 0, rng.integers(4, size=PAIRS))
        other = np.where(first == second, (view + rng.integers(1, 4, PAIRS)) % 4, rng.integers(2, size=PAIRS))
        chosen = np.concatenate([first, second]), np.concatenate([view, other])
        fields, stretches = self.fields[chosen].float().numpy() - self.mean, self.stretches[chosen]
        return fields, stretches, self.subjects[first], first != second


class Upright(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(
            polar_histogram.LAYERS * polar_histogram.RINGS * polar_histogram.SPOKES + 3, UPRIGHT_SIZE
        )
        self.rng = np.random.default_rng(1)

    def forward(self, fields: Numbers, stretches: Numbers) -> Tensor:
        # Turning or mirroring both views of a pair gives another true pair.
        spokes = np.arange(polar_histogram.SPOKES)
        if self.rng.random() < 0.5:
            fields, spokes, stretches = (
                fields[:, _MIRRORED_LAYERS],
                polar_histogram.SPOKES // 2 - spokes,
                stretches.conj(),
            )
        turn = self.rng.choice([0, 0, 0, 0, 6, 12, 18, self.rng.integers(polar_histogram.SPOKES)])
        fields = fields.take((spokes - turn) % polar_histogram.SPOKES, axis=3)
        stretches = stretches * np.complex64(np.exp(4j * np.pi * turn / polar_histogram.SPOKES))
        return self.project(torch.from_numpy(embedding.upright_inputs(fields, stretches)))

    def arrays(self, mean: Numbers) -> dict[str, Numbers]:
        matrix = self.project.weight.numpy().T
        centre = embedding.upright_inputs(
            mean.repeat(polar_histogram.SPOKES, axis=3), np.zeros(1, np.complex64)
        )[0]
        return {"upright": matrix, "upright_offset": self.project.bias.numpy() - centre @ matrix}


class Turned(nn.Module):
    """What `embedding.embed` does for the turned vector, with gradients."""

    def __init__(self) -> None:
        super().__init__()
        self.mixtures = nn.Parameter(
            0.1 * torch.randn(embedding.FREQUENCIES, polar_histogram.LAYERS * polar_histogram.RINGS, MIXTURES)
        )
        invariants = (embedding.FREQUENCIES + 1) * MIXTURES + 1
        self.standardise = nn.BatchNorm1d(invariants, affine=False)
        self.project = nn.Linear(invariants, TURNED_SIZE)

    def forward(self, fields: Numbers, stretches: Numbers) -> Tensor:
        mixed = (torch.from_numpy(embedding.harmonics(fields)).flatten(1, 2) @ self.mixtures).unflatten(
            1, (2, -1)
        )
        magnitudes = (mixed.square().sum(dim=1) + 1e-3).sqrt()
        invariants = torch.cat(
            [*magnitudes, mixed[0, 0], torch.from_numpy(np.abs(stretches))[:, None]], dim=1
        )
        return self.project(self.standardise(invariants))

    def arrays(self, mean: Numbers) -> dict[str, Numbers]:
        centre, variance = self.standardise.running_mean.numpy(), self.standardise.running_var.numpy()
        matrix, mixtures = (self.project.weight.numpy() / np.sqrt(variance + 1e-5)).T, self.mixtures.numpy()
        return {
            "mixtures": mixtures,
            "mixture_offset": -embedding.harmonics(mean.repeat(polar_histogram.SPOKES, axis=3))[0, 0, 0]
            @ mixtures[0],
            "turned": matrix,
            "turned_offset": self.project.bias.numpy() - centre @ matrix,
        }


def fit(pairs: Pairs, kind: Callable[[], Upright | Turned]) -> dict[str, Numbers]:
    torch.manual_seed(0)
    model = kind()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS, pct_start=0.1)
    answers = torch.arange(PAIRS)
    for _ in range(STEPS):
        fields, stretches, subjects, across = pairs.draw()
        vectors = functional.normalize(model(fields, stretches), dim=1)
        same_subject = torch.from_numpy(subjects[:, None] == subjects).fill_diagonal_(False)
        logits = (vectors[:PAIRS] @ vectors[PAIRS:].T / TEMPERATURE).masked_fill(same_subject, -1e4)
        losses = (
            sum(functional.cross_entropy(each, answers, reduction="none") for each in (logits, logits.T)) / 2
        )
        # Two designers sometimes draw quite different things under one name; such pairs must not dominate.
        loss = torch.where(torch.from_numpy(across), 2 * torch.log1p(losses / 2), losses).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return model.requires_grad_(False).arrays(pairs.mean)


def strongest_first(weights: dict[str, Numbers], fields: Numbers, stretches: Numbers) -> dict[str, Numbers]:
    """Turn both vectors onto their principal axes, which changes no distance."""
    weights = dict(weights)
    for name, vectors in zip(("upright", "turned"), embedding.embed(fields, stretches, weights), strict=True):
        axes = np.linalg.eigh(np.cov(vectors.T))[1][:, ::-1].astype(np.float32)
        weights[name], weights[f"{name}_offset"] = weights[name] @ axes, weights[f"{name}_offset"] @ axes
    return weights
