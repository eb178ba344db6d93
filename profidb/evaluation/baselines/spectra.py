"""Spectra of the six-neighbour layout graph, as van Leuken, Symonova and Veltkamp published them."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from profidb.channels.drawing.arrays import Numbers, Points, area_and_centroid
from profidb.channels.drawing.vectors.layout import intersection_measure
from profidb.description import Description
from profidb.evaluation.corpus import Corpus, Scorer

NEIGHBOURS = 6
HOPS = 2  # a subgraph is all within one hop of an object, or within two


def outlines_of(description: Description) -> list[Points]:
    return [np.array(item["outline"]) for item in description["objects"]]


def _centres(outlines: Sequence[Points]) -> Numbers:
    return np.array([area_and_centroid(outline)[1] for outline in outlines])


def adjacency(outlines: Sequence[Points]) -> Numbers:
    """1 where either object is among the other's six nearest, (n, n)."""
    centres = _centres(outlines)
    distances = np.abs(centres[:, None] - centres)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(centres) - 1)]
    edges = np.zeros_like(distances)
    np.put_along_axis(edges, nearest, 1, axis=1)
    return np.maximum(edges, edges.T)


def _eigenvalues(magnitudes: Numbers, phases: Numbers | float = 0) -> Numbers:
    """Of the matrix in equations 4 and 7, largest first."""
    return np.linalg.eigvalsh(np.diag(magnitudes.sum(axis=1)) - magnitudes * np.exp(1j * phases))[::-1]


def laplacian(outlines: Sequence[Points]) -> Numbers:
    return _eigenvalues(adjacency(outlines))


def weighted_laplacian(outlines: Sequence[Points]) -> Numbers:
    return _eigenvalues(adjacency(outlines) * intersection_measure(outlines))


def hermitian(outlines: Sequence[Points]) -> Numbers:
    """The phase is the signed angle at the barycentre. It cancels out of the spectrum."""
    centres = _centres(outlines)
    angles = np.angle(centres - centres.mean())
    return _eigenvalues(adjacency(outlines) * intersection_measure(outlines), angles - angles[:, None])


def _padded(spectra: Sequence[Numbers]) -> Numbers:
    table = np.zeros((len(spectra), max(map(len, spectra))))
    for row, spectrum in zip(table, spectra, strict=True):
        row[: len(spectrum)] = spectrum
    return table


def by_spectrum(spectrum: Callable[[Sequence[Points]], Numbers], corpus: Corpus) -> Scorer:
    """Euclidean distance between zero-padded spectra of whole marks."""
    spectra = _padded([spectrum(outlines_of(description)) for description in corpus.descriptions()])
    return lambda query: -np.linalg.norm(spectra[: corpus.stored] - spectra[query], axis=1)


def subgraph_spectra(outlines: Sequence[Points]) -> list[Numbers]:
    """Laplacian spectra of the whole graph and of each distinct neighbourhood in it."""
    edges = adjacency(outlines)
    groups = {tuple(range(len(edges)))}
    for hops in range(1, HOPS + 1):
        reached = np.linalg.matrix_power(edges + np.eye(len(edges)), hops)
        groups |= {tuple(np.flatnonzero(row)) for row in reached}
    return [_eigenvalues(edges[np.ix_(group, group)]) for group in sorted(groups)]


def by_subgraph_votes(corpus: Corpus) -> Scorer:
    """Each subgraph gives the nearest in the other mark a vote of 1 / (1 + distance), weighed by its size.

    Votes go both ways, or an intricate mark would hold a near match for every query.
    """
    marks = [subgraph_spectra(outlines_of(description)) for description in corpus.descriptions()]
    spectra = _padded([spectrum for mark in marks for spectrum in mark])
    weights = np.array([len(spectrum) / sum(map(len, mark)) for mark in marks for spectrum in mark])
    bounds = np.cumsum([0, *map(len, marks)])
    starts, gallery = bounds[: corpus.stored], slice(bounds[corpus.stored])

    def score(query: int) -> Numbers:
        own = slice(bounds[query], bounds[query + 1])
        votes = 1 / (1 + cdist(spectra[own], spectra[gallery]))
        given = weights[own] @ np.maximum.reduceat(votes, starts, axis=1)
        returned = np.add.reduceat(votes.max(axis=0) * weights[gallery], starts)
        return (given + returned) / 2

    return score
