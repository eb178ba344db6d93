"""Tell lines of lettering from the device, by how their shapes line up."""

import numpy as np

from profidb.vision.arrays import components
from profidb.vision.shapes import Shape

SOLID = 0.86  # ink over convex hull; letters other than I and l stay below it, discs and squares do not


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
