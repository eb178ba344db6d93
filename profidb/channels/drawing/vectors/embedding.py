"""Project polar histograms to the two shape vectors. `python -m benchmarks.fit` fits the projections."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors.polar_histogram import SPOKES

FREQUENCIES = 10  # around the circle; higher ones hold little after the histogram's smoothing
LENGTH = 127  # of a stored vector, whose elements are then whole numbers

_WAVES = np.exp(-2j * np.pi * np.outer(np.arange(SPOKES), np.arange(FREQUENCIES)) / SPOKES) / 5
_WAVES = _WAVES.astype(np.complex64).view(np.float32)


@cache
def fitted(name: str) -> dict[str, Numbers]:
    """The arrays of one data file."""
    with (
        files("profidb.channels.drawing").joinpath("data", f"{name}.npz").open("rb") as stream,
        np.load(stream) as arrays,
    ):
        return {key: arrays[key].astype(np.float32) for key in arrays}


def upright_inputs(fields: Numbers, stretches: Numbers) -> Numbers:
    proportions = np.column_stack([stretches.real, stretches.imag, np.abs(stretches)])
    return np.concatenate([fields.reshape(len(fields), -1), 3 * proportions], axis=1)


def harmonics(fields: Numbers) -> Numbers:
    """Fourier coefficients around each ring: (FREQUENCIES, real and imaginary, regions, channels).

    Turning a region multiplies all coefficients of one frequency by one phase. The two slanted directions
    swap under mirroring, so their sum and i times their difference are taken; then mirroring conjugates
    every coefficient. The magnitude of any real mixture of channels is therefore unchanged by both.
    """
    waves = (fields.reshape(-1, SPOKES) @ _WAVES).view(np.complex64).reshape(*fields.shape[:3], FREQUENCIES)
    rising, falling = waves[:, [1, 5]], waves[:, [3, 7]]
    waves[:, [1, 5]], waves[:, [3, 7]] = rising + falling, 1j * (rising - falling)
    split = waves.view(np.float32).reshape(len(fields), -1, FREQUENCIES, 2)
    return np.ascontiguousarray(split.transpose(2, 3, 0, 1))


def embed(fields: Numbers, stretches: Numbers, weights: Mapping[str, Numbers]) -> tuple[Numbers, Numbers]:
    """Upright and turned vectors of unit length, one row a region."""
    upright = upright_inputs(fields, stretches) @ weights["upright"] + weights["upright_offset"]
    mixed = harmonics(fields).reshape(FREQUENCIES, 2 * len(fields), -1) @ weights["mixtures"]
    mixed = mixed.reshape(FREQUENCIES, 2, len(fields), -1)
    mixed[0, 0] += weights["mixture_offset"]
    magnitudes = np.sqrt((mixed**2).sum(axis=1) + 1e-3)
    invariants = np.concatenate([*magnitudes, mixed[0, 0], np.abs(stretches)[:, None]], axis=1)
    turned = invariants @ weights["turned"] + weights["turned_offset"]
    return _unit(upright), _unit(turned)


def _unit(vectors: Numbers) -> Numbers:
    return vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True))
