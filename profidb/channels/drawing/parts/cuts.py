"""Ways to split a group of shapes: at its widest gaps, and where a word touches the device."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Pixels, box_gaps, components
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Shape

MOST_SHAPES = 40
_POINTS = 520  # corners sampled from all the shapes together
FEWEST_STROKES = 3.0  # edges that a row of lettering crosses, per stretch as long as the letters are tall


def gaps(shapes: list[Shape]) -> Numbers:
    """The distance between each two outlines, from a sample of their corners."""
    each = max(_POINTS // len(shapes), 8)
    samples = [shape.outline[:: len(shape.outline) // min(each, 40) + 1] for shape in shapes]
    starts = np.cumsum([0] + [len(sample) for sample in samples[:-1]])
    points = np.concatenate(samples).astype(np.float32)
    squares = (points**2).sum(axis=1)
    squared = points @ (-2 * points.T)
    squared += squares
    squared += squares[:, None]
    nearest = np.minimum.reduceat(np.minimum.reduceat(squared, starts, axis=0), starts, axis=1)
    # Sampled corners overstate a gap and bounding boxes understate it, so the two are averaged.
    boxes = np.hypot(*np.maximum(box_gaps(np.array([shape.box for shape in shapes], np.float32)), 0))
    return (np.sqrt(np.maximum(nearest, 0)) + boxes) / 2


def at_widest_gap(shapes: list[Shape], distances: Numbers) -> list[tuple[list[Shape], float, float]]:
    """The groups that the widest gap separates, each as (shapes, that gap, the widest gap within it)."""
    reach, joined = distances[0].copy(), np.zeros(len(shapes), bool)
    widths = np.zeros(len(shapes))
    newest = 0
    for _ in range(len(shapes) - 1):  # Prim's algorithm
        joined[newest] = True
        reach = np.where(joined, np.inf, np.minimum(reach, distances[newest]))
        newest = int(reach.argmin())
        widths[newest] = reach[newest]
    widest = float(widths.max())
    limit = 0.85 * widest
    return [
        (
            [shapes[index] for index in members],
            widest,
            float(widths[members][widths[members] < limit].max(initial=0)),
        )
        for members in components(distances < limit)
    ]


def at_blank_strip(shapes: list[Shape]) -> tuple[list[list[Shape]], float]:
    """The groups on either side of the widest blank row or column, and how much wider than others it is."""
    boxes = np.array([shape.box for shape in shapes])
    best: tuple[list[list[Shape]], float] = [], 0.0
    for axis in 0, 1:
        order = boxes[:, axis].argsort()
        widths = boxes[order[1:], axis] - np.maximum.accumulate(boxes[order[:-1], axis + 2])
        at = int(widths.argmax())
        lead = float(widths[at] - np.delete(widths, at).max(initial=0))
        if lead > best[1]:
            best = [[shapes[index] for index in side] for side in (order[: at + 1], order[at + 1 :])], lead
    return best


def without_touching_word(region: Region, labels: Pixels) -> list[Region]:
    """The region less a band of lettering on one side, found in the ink itself, so letters may touch."""
    left, top, right, bottom = region.box
    table = np.zeros(256, np.uint8)
    for shape in region.shapes:
        table[shape.label] = shape in region.outer or not (shape.hole or shape.inlay)
    ink = cv2.LUT(labels[top:bottom, left:right], table)
    if min(ink.shape) < 24:
        return []
    found = []
    for flip in False, True:
        if cut := _word_below(ink[::-1] if flip else ink):
            found.append(
                (cut[1], (left, bottom - cut[0], right, bottom) if flip else (left, top, right, top + cut[0]))
            )
        if cut := _word_beside(ink[:, ::-1] if flip else ink):
            found.append(
                (cut[1], (right - cut[0], top, right, bottom) if flip else (left, top, left + cut[0], bottom))
            )
    return [
        Region("device", region.outer, clip, 0.85 * trust) for trust, clip in sorted(found, reverse=True)[:1]
    ]


def _word_below(ink: Pixels) -> tuple[int, float] | None:
    """The row at which a word at the bottom begins, and how sure that is."""
    height = len(ink)
    strokes = np.count_nonzero(ink[:, 1:] != ink[:, :-1], axis=1)
    first, last = int(0.45 * height), int(0.91 * height)
    if strokes[first:].max() < 8:
        return None
    rows = np.arange(first, last)
    amount = np.count_nonzero(ink, axis=1)
    below = height - rows
    mean_strokes = (strokes[::-1].cumsum()[::-1])[rows] / below
    mean_amount = (amount[::-1].cumsum()[::-1])[rows] / below
    # A good cut crosses little ink and few strokes, against what lies beneath it.
    cost = amount[rows] / (mean_amount + 1) + strokes[rows] / (mean_strokes + 1)
    cost[mean_strokes < 7] = np.inf
    best = int(cost.argmin())
    row = int(rows[best])
    columns = np.flatnonzero(ink[row:].any(axis=0))
    if cost[best] > 1.1 or not len(columns):
        return None
    aspect = (columns[-1] - columns[0]) / (height - row)
    if aspect < 1.8 or mean_strokes[best] / aspect < 0.6 * FEWEST_STROKES:
        return None
    return row, float(1 - cost[best] / 2)


def _word_beside(ink: Pixels) -> tuple[int, float] | None:
    """The column at which a word on the right begins, and how sure that is."""
    height, width = ink.shape
    if width < 1.25 * height:
        return None
    rows = np.flatnonzero(
        ink[:, width - max(int(0.3 * width), min(width - 2 * height, width // 2)) :].any(axis=1)
    )
    if len(rows) < 6:
        return None
    tall = rows[-1] - rows[0] + 1
    slack = int(0.22 * tall)
    outside = ink[: max(rows[0] - slack, 0)].any(axis=0) | ink[rows[-1] + slack + 1 :].any(axis=0)
    if not outside.any():
        return None
    start = int(np.flatnonzero(outside)[-1]) + 1
    amount = np.count_nonzero(ink[:, start : start + int(0.35 * max(start, height))], axis=0)
    if not len(amount):
        return None
    # The device may reach into the word's rows, so the cut is at the first column with little ink.
    column = start + int((amount + np.arange(len(amount)) * 0.15).argmin())
    word = ink[rows[0] : rows[-1] + 1, column:]
    if word.shape[1] < 1.3 * tall or column < 0.3 * height:
        return None
    if np.count_nonzero(word[:, 1:] != word[:, :-1]) / word.shape[1] < 0.6 * FEWEST_STROKES:
        return None
    return column, float(1 - 0.5 * amount[column - start] / tall)
