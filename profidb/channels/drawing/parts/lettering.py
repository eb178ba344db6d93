"""Tell lines of lettering from the device, by how their shapes line up."""

import numpy as np

from profidb.channels.drawing.arrays import Numbers, box_gaps, components
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Shape

SOLID = 0.86  # ink over convex hull; letters other than I and l stay below it, discs and squares do not
LARGEST_CHAINED = 0.17  # of the group's size
FEWEST_CHAINED = 4


def lines(shapes: list[Shape]) -> list[list[Shape]]:
    """Level runs of letter-like shapes among siblings, each with its dots and accents."""
    if len(shapes) < 2:
        return []
    boxes = np.array([shape.box for shape in shapes], np.float32)
    left, top, right, bottom = boxes.T
    height = bottom - top
    lower, taller = np.minimum.outer(height, height), np.maximum.outer(height, height)
    gap, down = box_gaps(boxes)
    misaligned = np.minimum(np.abs(top[:, None] - top), np.abs(bottom[:, None] - bottom))
    beside = (taller < 1.75 * lower) & (-down > 0.6 * lower) & (gap < 0.9 * taller) & (gap > -0.3 * lower)
    linked = beside & (misaligned <= 0.07 * taller + 1)

    found = []
    for members in components(linked):
        if len(members) < 2:
            continue
        tall = float(np.sort(height[members])[len(members) // 2])
        wide = right[members].max() - left[members].min()
        open_width = sum(
            right[index] - left[index]
            for index in members
            if shapes[index].own_area < SOLID * shapes[index].hull_area
        )
        if wide < (1.6 if len(members) > 2 else 2.6) * tall or open_width < 0.3 * wide:
            continue
        if not all(shapes[index].compact and not shapes[index].children for index in members):
            found.append(members)

    taken = {index for members in found for index in members}
    for members in found:
        tall = float(height[members].max())
        near = (
            (height < 1.35 * tall)
            & (top > top[members].min() - 0.4 * tall)
            & (bottom < bottom[members].max() + 0.35 * tall)
            & (left > left[members].min() - 0.1 * tall)
            & (right < right[members].max() + 0.45 * tall)
        )
        extras = [index for index in np.flatnonzero(near).tolist() if index not in taken]
        members += extras
        taken.update(extras)
    return [[shapes[index] for index in members] for members in found]


def chains(shapes: list[Shape], size: float) -> list[Shape]:
    """Small letter-like shapes that follow each other in any direction, as words on an arc do."""
    small = [shape for shape in shapes if shape.hull_area < (LARGEST_CHAINED * size) ** 2]
    if len(small) < FEWEST_CHAINED or len(small) == len(shapes):
        return []
    centres = np.array([shape.centroid for shape in small])
    widths = np.array([np.hypot(shape.box[2] - shape.box[0], shape.box[3] - shape.box[1]) for shape in small])
    narrower, wider = np.minimum.outer(widths, widths), np.maximum.outer(widths, widths)
    linked = (wider < 1.9 * narrower) & (np.abs(centres[:, None] - centres) < 1.15 * wider)
    found = []
    for members in components(linked):
        neighbours = linked[members].sum() / len(members) - 1
        plain = sum(small[index].own_area > SOLID * small[index].hull_area for index in members)
        if len(members) >= FEWEST_CHAINED and neighbours < 3.3 and 2 * plain < len(members):
            found += [small[index] for index in members]
    return found


def is_character(part: Region, siblings: list[Shape], colours: Numbers) -> bool:
    """Whether a part stands in a row or column with strokes of its own height, colour and thickness.

    A Chinese or Japanese character is several separate strokes, which do not line up as `lines` expects.
    """
    others = [shape for shape in siblings if shape not in part.outer]
    if len(others) < 2 or part.span > 1.6 * part.size:
        return False
    ink = colours[max(part.outer, key=lambda shape: shape.own_area).label]
    same_ink = np.abs(colours[[shape.label for shape in others]] - ink).max(axis=1) < 0.25
    boxes = np.array([part.box, *(shape.box for shape in others)])
    for along, across in (boxes[:, ::2], boxes[:, 1::2]), (boxes[:, 1::2], boxes[:, ::2]):
        (start, end), (top, bottom) = along[0], across[0]
        height = bottom - top
        apart = np.maximum(along[1:, 0] - end, start - along[1:, 1])
        shared = np.minimum(across[1:, 1], bottom) - np.maximum(across[1:, 0], top)
        near = same_ink & (shared > 0.5 * np.ptp(across[1:], axis=1)) & (apart < 2.5 * height)
        if near.sum() < 2 or apart[near].min() > 0.4 * height or np.ptp(along[1:][near]) < 1.5 * height:
            continue
        beside = [shape for shape, is_near in zip(others, near, strict=True) if is_near]
        tall = np.ptp(across[1:][near], axis=1).max() > 0.6 * height  # unlike two lines of small letters
        level = 0.85 * height < np.ptp(across[1:][near]) < 1.6 * height
        if tall and level and 0.7 < _thickness(part.outer) / _thickness(beside) < 1.4:
            return True
    return False


def _thickness(shapes: list[Shape]) -> float:
    return sum(s.own_area for s in shapes) / sum(m.length for s in shapes for m in (s, *s.children))
