"""The layout graphs of a mark's regions, and of an arrangement with one object left out."""

from dataclasses import replace

import cv2
import numpy as np

from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.shapes import Shape
from profidb.channels.drawing.vectors import layout

MOST_NODES = 64
LEAST_SHARE = 0.4  # the layout of a lesser part, or of lettering, found nothing on the benchmark
# One object more or less changes a spectrum a lot. So these sizes are also stored less each object in turn.
SUBGRAPH_SIZES = range(5, 13)


def nodes(region: Region) -> list[Shape]:
    """The objects whose layout counts; none if there is no layout to speak of."""
    if region.kind != "whole" and (region.share < LEAST_SHARE or region.lettering > 0.5):
        return []
    shapes = sorted((shape for shape in region.shapes if not shape.lining), key=lambda shape: shape.label)
    return shapes[:MOST_NODES] if len(shapes) >= layout.FEWEST_OBJECTS else []


def graph(shapes: list[Shape]) -> layout.Graph:
    areas = np.array([shape.area for shape in shapes])
    place = {shape: index for index, shape in enumerate(shapes)}
    nested = np.zeros((len(shapes), len(shapes)), bool)
    for shape, index in place.items():
        if shape.children:
            nested[index, [place[inner] for inner in shape.family if inner in place]] = True
    intersections = layout.union_over_sum(areas, np.where(nested | nested.T, np.inf, 0))
    if len(crossing := [index for shape, index in place.items() if shape.crossing]) > 1:
        measured = layout.intersection_measure([shapes[index].outline for index in crossing])
        intersections[np.ix_(crossing, crossing)] = measured
    # Half the mean width: a star and a disc that look equally large differ less in this than in area.
    sizes = np.array([cv2.arcLength(shape.hull, True) + 3 for shape in shapes]) / (2 * np.pi)
    return layout.graph_of(np.array([shape.centroid for shape in shapes]), areas, intersections, sizes)


def subgraphs(regions: list[Region]) -> list[tuple[int, Region]]:
    """The main arrangement less each of its objects in turn, with that arrangement's position."""
    for index, region in enumerate(regions):
        if region.share > 0.5 and region.is_arrangement and len(region.pieces) in SUBGRAPH_SIZES:
            rests = (
                [shape for shape in region.pieces if shape is not left_out] for left_out in region.pieces
            )
            return [(index, replace(region, kind="subgraph", outer=rest)) for rest in rests]
    return []
