"""A shaded or metallic mark measured again, as if it were printed in one ink."""

from dataclasses import replace

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, shrunk
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.canvas import FAINTEST_INK, Canvas, contrast
from profidb.channels.drawing.segmentation.shapes import SMALLEST_SHAPE, Scene, Shape, nest, trace
from profidb.channels.drawing.vectors import edges, polar_histogram

MAIN_PARTS, MOST_FLAT = 3, 2
LEAST_INNER = 0.25  # share of a part's edges that must lie within its ink


def flattened(
    regions: list[Region], canvas: Canvas, scene: Scene, found: edges.Edges
) -> tuple[list[Region], list[Numbers]]:
    """The main parts that have many edges within their ink, and their histograms without those edges."""
    ink = (contrast(canvas.pixels, canvas.paper) > 1.5 * canvas.faintest).view(np.uint8)
    within = shrunk(ink, 2)[found.positions.imag.astype(int), found.positions.real.astype(int)]
    lengths, labels = np.abs(found.tangents), len(scene.shapes) + 1
    every, inner = (np.bincount(found.inner, weights, labels) for weights in (lengths, lengths * within))
    shaded = []
    for region in regions[:MAIN_PARTS]:
        own = [shape.label for shape in region.shapes]
        on_paper = all(top.parent is None for top in region.outer)
        if on_paper and region.lettering < 0.5 and inner[own].sum() > LEAST_INNER * every[own].sum():
            shaded.append(region)
    if not shaded:
        return [], []

    pieces = trace(ink, SMALLEST_SHAPE)
    flat = nest([shape for piece, holes in pieces for shape in (piece, *holes)], ink.shape)
    distinct: dict[frozenset[Shape], tuple[Region, Region]] = {}
    for region in shaded:
        if again := _in_scene(region, flat):
            distinct.setdefault(frozenset(again.outer), (region, again))
    pairs = list(distinct.values())[:MOST_FLAT]
    if not pairs:
        return [], []
    outlines = edges.find(cv2.multiply(ink, 255), flat.labels, FAINTEST_INK)
    fields = polar_histogram.fields([again for _, again in pairs], flat, outlines)
    return [replace(region, flat=True) for region, _ in pairs], list(fields)


def _in_scene(region: Region, flat: Scene) -> Region | None:
    """The same part of the one-ink scene. None if it merges with its neighbours, or is a plain block."""
    slack = 0.05 * region.size + 2
    left, top, right, bottom = np.add(region.box, (-slack, -slack, slack, slack))
    outer = [
        s
        for s in flat.roots
        if left <= s.box[0] and top <= s.box[1] and s.box[2] <= right and s.box[3] <= bottom
    ]
    if not outer or all(shape.own_area > 0.95 * shape.hull_area for shape in outer):
        return None
    again = Region("layer", outer)
    return again if again.size > 0.85 * region.size else None
