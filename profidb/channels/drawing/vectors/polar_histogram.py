"""The polar histogram of a region: where its edges run and what it fills, by ring and by spoke.

The region is first centred, scaled and unstretched by its convex hull's moments. Directions are taken
against the radius, so turning the region only shifts the histogram along its last axis.
"""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Scene
from profidb.channels.drawing.vectors.edges import Edges

RINGS, SPOKES, DIRECTIONS = 7, 24, 4
LAYERS = 2 * DIRECTIONS + 2  # all edges, the silhouette's edges, the filled silhouette, the ink
MOST_STRETCH = 3.0  # longer regions, such as words, are not squared up any further

_RADIUS = 1.3  # of the histogram, where a disc has radius 1
_FINE = 20, 48, 8  # rings, spokes and directions before smoothing


def _smoothing(centres: Numbers, samples: Numbers, width: float, period: float | None = None) -> Numbers:
    offsets = centres[:, None] - samples
    if period:
        offsets = (offsets + period / 2) % period - period / 2
    return np.exp(-0.5 * (offsets / width) ** 2).astype(np.float32)


_RADII = (np.arange(_FINE[0]) + 0.5) * _RADIUS / _FINE[0]
_ANGLES = (np.arange(_FINE[1]) + 0.5) * 2 * np.pi / _FINE[1] - np.pi
_TO_RINGS = _smoothing(np.linspace(0.14, 1.14, RINGS), _RADII, 0.085)
# Inner rings are short, so their cells span a wider angle.
_TO_SPOKES = np.stack(
    [
        _smoothing(np.arange(SPOKES) * 2 * np.pi / SPOKES, _ANGLES, max(0.075 / radius, 0.14), 2 * np.pi).T
        for radius in np.linspace(0.14, 1.14, RINGS)
    ]
)
_TO_DIRECTIONS = _smoothing(
    np.arange(DIRECTIONS) / DIRECTIONS, (np.arange(_FINE[2]) + 0.5) / _FINE[2], 0.11, 1
)
_GRID = (_RADII[:, None] * np.exp(1j * _ANGLES)).astype(np.complex64)
_AVERAGE = (_TO_RINGS.sum(axis=1)[:, None] * _TO_SPOKES.sum(axis=1)).astype(np.float32)


def fields(regions: list[Region], scene: Scene, edges: Edges) -> tuple[Numbers, Numbers]:
    """Histograms (regions, LAYERS, RINGS, SPOKES), and each region's stretch as a complex number."""
    counts = np.zeros((len(regions), 2, _FINE[2], *_FINE[:2]), np.float32)
    fills = np.zeros((len(regions), 2, *_FINE[:2]), np.float32)
    stretches = np.zeros(len(regions), np.complex64)
    for index, region in enumerate(regions):
        centre, scale, skew, stretches[index] = _frame(region)
        depth = _depths(region, len(scene.shapes))
        counts[index] = _edge_counts(region, edges, depth > 0, centre, scale, skew)
        at = centre + (_GRID - skew * _GRID.conj()) / (scale * (1 - abs(skew) ** 2))
        places = at.view(np.float32).reshape(*at.shape, 2)
        labels: Numbers = cv2.remap(scene.labels, places, None, cv2.INTER_NEAREST)
        found = depth[labels] * region.holds(at) if region.clip else depth[labels]
        fills[index] = found > 0, found & 1

    counts[:, 0] += counts[:, 1]
    lines = _TO_DIRECTIONS @ counts.reshape(len(regions), 2, _FINE[2], -1)
    layers = np.concatenate([lines.reshape(len(regions), -1, *_FINE[:2]), fills], axis=1)
    rings = (_TO_RINGS @ layers).reshape(-1, RINGS, _FINE[1]).transpose(1, 0, 2)
    result = (rings @ _TO_SPOKES).transpose(1, 0, 2).reshape(len(regions), LAYERS, RINGS, SPOKES)
    # The square root brings an outline, which has two edges, close to the solid, which has one.
    for start in 0, DIRECTIONS:
        block = result[:, start : start + DIRECTIONS]
        block[:] = np.sqrt(block / (block.mean(axis=(1, 2, 3), keepdims=True) + 1e-9))
    result[:, -2:] /= _AVERAGE
    return result, stretches


def _frame(region: Region) -> tuple[complex, float, complex, complex]:
    """The map z -> scale * (z + skew * conj(z)) about the centre makes the hull round, with radius 1."""
    moments = cv2.moments(region.hull)
    area = moments["m00"]
    if area < 1:
        left, top, right, bottom = region.box
        return complex(left + right, top + bottom) / 2, 2 / max(right - left, bottom - top), 0j, 0j
    spread = (moments["mu20"] + moments["mu02"]) / area
    lean = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / area
    ratio = ((spread + abs(lean)) / max(spread - abs(lean), 1e-3)) ** 0.5
    direction, undone = lean / (abs(lean) + 1e-9), min(ratio, MOST_STRETCH)
    skew = -direction * (undone - 1) / (undone + 1)
    after = spread * (1 + abs(skew) ** 2) + 2 * (skew.conjugate() * lean).real
    centre = complex(moments["m10"], moments["m01"]) / area
    return centre, (0.5 / after) ** 0.5, skew, direction * float(np.log(min(ratio, 12)))


def _depths(region: Region, count: int) -> Numbers:
    """For each label, how deep in the region its shape lies: 1 for its outer shapes, 0 outside."""
    depth = [0] * (count + 1)
    for shape in region.shapes:
        depth[shape.label] = 1 + (depth[shape.parent.label] if shape.parent else 0)
    return np.array(depth, np.uint8)


def _edge_counts(
    region: Region, edges: Edges, member: Numbers, centre: complex, scale: float, skew: complex
) -> Numbers:
    """Edge length by (inner or silhouette, direction, ring, spoke)."""
    chosen = member[edges.inner]
    if region.kind == "whole":  # also what is too fine or too faint to be a shape
        chosen |= edges.inner == 0
    if region.clip:
        chosen &= region.holds(edges.positions)
    at = np.flatnonzero(chosen)
    points, tangents = edges.positions[at] - centre, edges.tangents[at]
    points, tangents = points + skew * points.conj(), tangents + skew * tangents.conj()

    rings, spokes, directions = _FINE
    angle = np.angle(points)
    radius = np.abs(points) * (scale * rings / _RADIUS)
    spoke = np.minimum((angle + np.pi) * (spokes / (2 * np.pi)), spokes - 1).astype(np.int32)
    direction = ((np.angle(tangents) - angle) * (directions / np.pi) + 2 * directions).astype(np.int32)
    outside = (edges.inner[at] > 0) & ~member[edges.outer[at]]
    cell = ((direction & directions - 1) + directions * outside) * rings
    cell = (cell + np.minimum(radius, rings - 1).astype(np.int32)) * spokes + spoke
    lengths = np.abs(tangents) * (radius < 1.5 * rings)
    return np.bincount(cell, lengths, 2 * directions * rings * spokes).reshape(2, directions, rings, spokes)
