"""Fit the map from the model's embeddings to the stored vectors, and the reference marks."""

from dataclasses import replace

import numpy as np

from benchmarks.fusion.embeddings import Arrays
from profidb.channels.subject.space import DATA, DIMENSIONS, KINDS, LENGTH, TYPED_SCALE, Array, Space

SAMPLES = 0.3  # the made-up marks' covariance counts this much beside the register's
STYLE = 0.3  # and that among pictures of one thing, which is all style
DAMPING = 300  # axes weaker than this one are mostly noise, so they are not raised in full


def fit(register: Array, samples: Arrays, subjects: Arrays) -> Space:
    """From the embeddings of real marks, of made-up marks, and of the things that a reason may name."""
    made, groups = samples["vectors"], samples["groups"]
    mean = (register.mean(axis=0) + SAMPLES * made.mean(axis=0)) / (1 + SAMPLES)
    centres = np.array([made[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    spread = (
        _moments(register - mean) + SAMPLES * _moments(made - mean) + STYLE * _moments(made - centres[groups])
    )
    axes, variances, _ = np.linalg.svd(spread, hermitian=True)
    scales = np.sqrt(variances) + np.sqrt(variances[DAMPING])
    scales *= np.median(np.linalg.norm((register - mean) @ axes / scales, axis=1)) / LENGTH
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))
    whitening = (axes / scales)[:, :DIMENSIONS] @ rotation
    carrying = (axes * scales)[:, :DIMENSIONS] @ rotation * TYPED_SCALE

    nothing = np.zeros(0)
    space = Space(*map(_as_saved, (mean, whitening, carrying)), nothing, nothing, nothing, nothing)
    return replace(
        space,
        reference=np.where(space.vectors(np.concatenate([register, made])) > 0, 1, -1).astype("f4"),
        kinds=np.array([KINDS.index(kind) for kind in ["register"] * len(register) + list(samples["kinds"])]),
        names=subjects["names"],
        named=space.typed(subjects["vectors"]),
    )


def save(space: Space) -> None:
    narrow = {
        "whitening": "f2",
        "carrying": "f2",
        "mean": "f2",
        "reference": "i1",
        "kinds": "i1",
        "named": "i2",
    }
    arrays = {name: each.astype(narrow.get(name, each.dtype)) for name, each in vars(space).items()}
    np.savez_compressed(DATA / "space.npz", allow_pickle=False, **arrays)


def save_vienna(space: Space, phrases: list[tuple[str, str]], texts: Arrays) -> None:
    typed = dict(zip(texts["names"], space.typed(texts["vectors"]).astype("i2"), strict=True))
    codes, rows = zip(*((code, typed[phrase]) for code, phrase in phrases), strict=True)
    np.savez_compressed(DATA / "vienna.npz", codes=codes, typed=rows)


def _moments(rows: Array) -> Array:
    return rows.T @ rows / len(rows)


def _as_saved(array: Array) -> Array:
    return array.astype("f2").astype("f4")
