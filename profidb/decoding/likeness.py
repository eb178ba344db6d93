"""Whether files hold the same picture, whatever their formats, sizes and margins.

This goes by pixels, since a JPEG's noise can change how a drawing is cut into objects.
`python -m benchmarks.duplicates` measures the copies that the limits miss, and the marks that they confuse.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import dctn
from scipy.spatial import KDTree

from profidb.decoding import preview
from profidb.errors import ImageError

DECODED_SIDE = 384
COMPARED_SIDE = 96  # one changed word of a label still shows, and a JPEG's noise does not
BLURS = (1.2, 3.0, 3.0)  # of brightness and the two colour planes, which JPEG keeps at half the resolution
INK = 60  # how far from the background's colour, out of 255
# Resampling leaves differences along all edges, and another letter in one spot. So the worst spot may differ
# by a small share of the contrast, and by several times what the usual edge does, up to a limit.
ALLOWED = 0.03
TIMES_USUAL = 6
MOST_ALLOWED = 0.125
EDGE = 0.25  # of the steepest step
LEAST_CONTRAST = 80  # below it, a JPEG's noise no longer shrinks with the contrast
MOST_STRETCH = 1.03

SKETCH_SIDE = 16
PATTERNS = 4  # across and down: the coarsest of a sketch's cosine transform, which the tree holds
PROPORTIONS = 30  # what the logarithm of a view's proportions weighs beside its patterns
REACH = 9.0  # the distance in the tree within which copies lie
NEIGHBOURS = 16
MOST_SKETCH_DIFFERENCE = 22  # out of 255
ROWS_AT_ONCE = 10_000

Pixels = NDArray[np.uint8]


class Sketch(NamedTuple):
    """Half a kilobyte that tells most pictures apart. Each field has an entry for each of `_views`."""

    greys: Pixels
    proportions: list[float]


def sketches(contents: Sequence[bytes]) -> list[Sketch | None]:
    """None for a file that cannot be read."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(_sketch, contents))


def likely_pairs(given: Sequence[Sketch]) -> list[tuple[int, int]]:
    """The places of sketches that may be of one picture. A k-d tree finds the nearest few of each."""
    pairs: set[tuple[int, int]] = set()
    for view in range(2 if given else 0):
        greys = np.array([sketch.greys[view] for sketch in given])
        blocks = [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(given), ROWS_AT_ONCE)]
        patterns = np.concatenate([_patterns(greys[block]) for block in blocks])
        points = np.column_stack([patterns, [PROPORTIONS * sketch.proportions[view] for sketch in given]])
        tree = KDTree(points)
        for block in blocks:
            distances, nearest = tree.query(points[block], NEIGHBOURS, distance_upper_bound=REACH)
            rows, columns = np.nonzero(np.isfinite(distances))
            a, b = rows + block.start, nearest[rows, columns]
            alike = np.abs(greys[a].astype(np.int16) - greys[b]).max(axis=(1, 2)) <= MOST_SKETCH_DIFFERENCE
            found = np.sort([a, b], axis=0)[:, alike & (a != b)]
            pairs.update(zip(*found.tolist(), strict=True))
    return sorted(pairs)


def are_copies(content: bytes, others: Sequence[bytes]) -> list[bool]:
    ours = _views(content)
    # The view that fits best decides. A worse fit would excuse more.
    fits = [min(map(_differences, ours, _views(other), strict=True)) for other in others]
    return [worst <= min(ALLOWED + TIMES_USUAL * usual, MOST_ALLOWED) for usual, worst in fits]


def _views(content: bytes) -> tuple[Pixels, Pixels]:
    """The whole frame, which resizing leaves in place, and the ink alone, which other margins do."""
    pixels = np.asarray(preview(content, DECODED_SIDE))
    paper = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    ink = cv2.bitwise_not(cv2.inRange(pixels, paper - INK, paper + INK))
    left, top, width, height = cv2.boundingRect(ink)
    return pixels, pixels[top : top + height, left : left + width] if width else pixels


def _sketch(content: bytes) -> Sketch | None:
    try:
        views = [Image.fromarray(view).convert("L") for view in _views(content)]
    except ImageError:
        return None
    small = [view.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR) for view in views]
    # A small banner may have fewer rows than a sketch has.
    greys = [cv2.GaussianBlur(np.asarray(view), (0, 0), 1) for view in small]
    return Sketch(np.array(greys), [math.log(view.width / view.height) for view in views])


def _patterns(greys: Pixels) -> NDArray[np.float32]:
    waves = dctn(greys.astype(np.float32), axes=(1, 2), norm="ortho")[:, :PATTERNS, :PATTERNS]
    return waves.reshape(len(greys), -1) / SKETCH_SIDE


def _differences(a: Pixels, b: Pixels) -> tuple[float, float]:
    """At the usual edge and at the worst spot, as shares of the contrast."""
    height, width = min(a.shape[:2], b.shape[:2], key=math.prod)
    stretch = abs(math.log(a.shape[0] * b.shape[1] / (a.shape[1] * b.shape[0])))
    if stretch > math.log(MOST_STRETCH) + 1.5 / min(height, width):  # a side is rounded to whole pixels
        return 1, 1
    # At half the smaller one's size or less, it no longer shows how either was resampled.
    scale = min(0.5, COMPARED_SIDE / math.sqrt(height * width))
    size = math.ceil(width * scale), math.ceil(height * scale)
    ours, theirs = (
        cv2.cvtColor(cv2.resize(view, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)
        for view in (a, b)
    )
    planes = zip(cv2.split(ours.astype(np.float32) - theirs), BLURS, strict=True)
    differences = np.abs([cv2.GaussianBlur(plane, (0, 0), blur) for plane, blur in planes]).max(axis=0)
    contrast = max(LEAST_CONTRAST, *(int(np.ptp(view)) for view in (a, b)))
    steps = cv2.morphologyEx(ours, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    usual = np.median(differences[steps >= EDGE * steps.max()])
    return float(usual / contrast), float(differences.max() / contrast)
