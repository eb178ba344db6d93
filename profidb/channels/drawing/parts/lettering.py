"""Tell lines of lettering from the device, by how their shapes line up."""

import numpy as np

from profidb.channels.drawing.arrays import components
from profidb.channels.drawing.segmentation.shapes import Shape

SOLID = 0.86  # ink over convex hull; letters other than I and l stay below it, discs and squares do not
LARGEST_CHAINED = 0.17  # of the group's size
FEWEST_CHAINED = 4


def lines(shapes: list[Shape]) -> list[list[Shape]]:
    """Level runs of letter-like shapes among siblings, each with its dots and accents."""
    if len(shapes) < 2:
        return []
    left, top, right, bottom = np.array([shape.box for shape in shapes], np.float32).T
    height = bottom - top
    lower, taller = np.minimum.outer(height, height), np.maximum.outer(height, height)
    shared = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    gap = np.maximum.outer(left, left) - np.minimum.outer(right, right)
    misaligned = np.minimum(np.abs(top[:, None] - top), np.abs(bottom[:, None] - bottom))
    beside = (taller < 1.75 * lower) & (shared > 0.6 * lower) & (gap < 0.9 * taller) & (gap > -0.3 * lower)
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
        tall = height[members].max()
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
