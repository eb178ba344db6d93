"""Lowe's SIFT from scikit-image: the score is the number of keypoints that match."""

import numpy as np
from PIL import Image, ImageOps
from skimage.feature import SIFT

from profidb.channels.drawing.arrays import Numbers
from profidb.decoding import preview
from profidb.errors import InvalidArgumentError
from profidb.evaluation.corpus import Corpus, Scorer
from profidb.files import Item

SIDE = 256
RATIO = 0.8  # Lowe's test: the nearest descriptor must be this much nearer than the next


def descriptors(item: Item) -> Numbers:
    """(n, 128) bytes."""
    grey = ImageOps.contain(
        preview(item.read(), 2 * SIDE).convert("L"), (SIDE, SIDE), Image.Resampling.LANCZOS
    )
    # SIFT ignores the border, and needs some height for its octaves even in a thin mark.
    pixels = np.pad(np.asarray(grey), SIDE // 16, "edge")
    sift = SIFT()
    try:
        sift.detect_and_extract(pixels)
    except RuntimeError:  # its way of saying that there are no keypoints
        return np.empty((0, 128), np.uint8)
    return sift.descriptors


def count_matches(first: Numbers, second: Numbers) -> int:
    """Pairs that are each other's nearest and pass the ratio test.

    As skimage's match_descriptors, but by a matrix product, since every pair of images is compared.
    """
    if not len(first) or len(second) < 2:
        return 0
    a, b = first.astype(np.float32), second.astype(np.float32)  # sums of 128 squared bytes stay exact
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    mutual = squares.argmin(axis=0)[squares.argmin(axis=1)] == np.arange(len(a))
    nearest, next_nearest = np.partition(squares[mutual], 1, axis=1)[:, :2].T
    return int((nearest < RATIO**2 * next_nearest).sum())


def by_keypoints(corpus: Corpus) -> Scorer:
    if bare := [item.path for item in corpus.items if item.location is None]:
        raise InvalidArgumentError(f"sift needs pixels, and {bare[0]} has only objects")
    marks = [future.result() for future in [corpus.pool.call(descriptors, item) for item in corpus.items]]
    return lambda query: np.array(
        [count_matches(marks[query], mark) for mark in marks[: corpus.stored]], float
    )
