"""Devices that no gap sets apart: a figure on a crest, or a shape of another colour among the letters."""

import numpy as np

from profidb.channels.drawing.arrays import Numbers, box_gaps, components
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Shape

SAME_COLOUR = 0.14  # largest difference in red, green or blue, from 0 to 1
MOST_FIGURES = 2


def figures(whole: Region, letters: set[Shape]) -> list[Region]:
    """The most intricate shapes that lie on or between others. The crest's panels are plainer."""
    detail = {}
    for shape in whole.shapes:
        size = shape.hull_area**0.5
        if shape in letters or shape.lining or not 0.2 * whole.size < size < 0.8 * whole.size:
            continue
        winding = shape.length / (4 * size)  # about 1 for a block
        if winding > 1.35 and shape.area > 0.3 * shape.hull_area and _is_surrounded(shape, whole):
            detail[shape] = min(winding, 2.2) * size
    chosen = sorted(detail, key=lambda shape: -detail[shape])[:MOST_FIGURES]
    return [Region("device", [shape], trust=0.55 * detail[shape] / detail[chosen[0]]) for shape in chosen]


def _is_surrounded(shape: Shape, whole: Region) -> bool:
    left, top, right, bottom = shape.box
    return shape.parent is not None or any(
        other.box[0] < right and other.box[2] > left and other.box[1] < bottom and other.box[3] > top
        for other in whole.outer
        if other is not shape and other.area > 0.3 * shape.area
    )


def among_letters(region: Region, letters: set[Shape], colours: Numbers) -> list[Region]:
    """A compact group whose colour differs from the lettering's, though it stands in line with it."""
    written = [shape for shape in region.outer if shape in letters]
    if len(written) < 4:
        return []
    usual = np.median(colours[[shape.label for shape in written]], axis=0)
    differences = np.abs(colours[[shape.label for shape in region.outer]] - usual).max(axis=1)
    odd = [shape for shape, by in zip(region.outer, differences, strict=True) if by > 1.3 * SAME_COLOUR]
    if not odd:
        return []
    tall = float(np.median([shape.box[3] - shape.box[1] for shape in written]))
    gaps = box_gaps(np.array([shape.box for shape in odd])).max(axis=0)
    groups = [
        Region("device", [odd[index] for index in members], trust=0.6)
        for members in components(gaps < 0.5 * tall)
    ]
    compact = [group for group in groups if group.size > 0.75 * tall and group.span < 1.6 * group.size]
    return sorted(compact, key=lambda group: -group.size)[:1]
