"""Principal component vectors of pairwise spatial relations, after Jaworska (2016).

The paper does not define them, so this is our reading: take one triple per pair of objects, and return
the principal axes of the triples, each scaled by its standard deviation, as nine numbers.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors.layout import Graph


def of_layout(graph: Graph) -> Numbers:
    """Triples are (nearer radius, farther radius, |sine| of the pair's direction against the long axis)."""
    radii = np.abs(graph.positions)
    nearer, farther = np.minimum.outer(radii, radii), np.maximum.outer(radii, radii)
    return _principal(nearer, farther, _slants(graph.positions, graph.masses), graph.masses)


def of_classes(centres: Numbers, classes: Sequence[str]) -> Numbers:
    """Triples are (class, class, |sine| as above); a class's number comes from its name alone."""
    codes = np.array([zlib.crc32(name.encode()) / 2**32 for name in classes])
    masses = np.ones(len(codes))
    slants = _slants(centres - centres.mean(), masses)
    return _principal(np.minimum.outer(codes, codes), np.maximum.outer(codes, codes), slants, masses)


def _slants(positions: Numbers, masses: Numbers) -> Numbers:
    """The long axis comes from second moments: the farthest pair would be arbitrary in a symmetric mark."""
    axis = masses @ positions**2 / (masses @ np.abs(positions) ** 2 + 1e-12)
    axis /= np.hypot(abs(axis), 0.1)
    doubled = (positions[:, None] - positions) ** 2
    cosine = (doubled * axis.conjugate()).real / (np.abs(doubled) + 1e-12)
    return np.sqrt(np.maximum(1 - cosine, 0) / 2)


def _principal(first: Numbers, second: Numbers, third: Numbers, masses: Numbers) -> Numbers:
    if len(masses) < 3:
        return np.zeros(9)
    weights = np.outer(masses, masses)
    np.fill_diagonal(weights, 0)
    weights = weights.ravel() / weights.sum()
    triples = np.stack([first.ravel(), second.ravel(), third.ravel()])
    triples = triples - (triples @ weights)[:, None]
    variances, axes = np.linalg.eigh((triples * weights) @ triples.T)
    # Signs and order of the axes jump when variances are close. Turning the scaled axes back into the
    # triples' own frame (the covariance's square root) keeps what they say and makes them continuous.
    return ((axes * np.sqrt(np.maximum(variances, 0))) @ axes.T).ravel()
