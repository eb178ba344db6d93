"""Measure each part of a scene: its shape vectors, its layout, and what a match of it would be worth."""

from dataclasses import dataclass

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.parts.grouping import Splitter
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.canvas import Canvas
from profidb.channels.drawing.segmentation.shapes import Scene
from profidb.channels.drawing.vectors import arrangement, edges, embedding, flattening, pcv, polar_histogram


@dataclass(frozen=True)
class Layout:
    spectrum: Numbers
    pcv: Numbers
    sizing: Numbers
    objects: float  # how many, specks counting less
    holes: float  # the share of the objects that are holes


@dataclass(frozen=True)
class Measures:
    """One entry a part. A subgraph has the shape vectors of the arrangement that it came from."""

    regions: list[Region]
    sources: list[int]  # each part's own position, or for a subgraph its arrangement's
    upright: Numbers
    turned: Numbers
    layouts: list[Layout | None]


def measure(canvas: Canvas, scene: Scene, colours: Numbers) -> Measures:
    regions = Splitter(scene, colours).parts()
    found = edges.find(canvas.pixels, scene.labels, canvas.faintest)
    fields, stretches = polar_histogram.fields(regions, scene, found)
    flat, measured = flattening.flattened(regions, canvas, scene, found)
    if flat:
        regions += flat
        fields, stretches = np.concatenate([fields, measured[0]]), np.concatenate([stretches, measured[1]])
    upright, turned = embedding.embed(fields, stretches, embedding.fitted("projections"))
    sources = list(range(len(regions)))
    for source, subgraph in arrangement.subgraphs(regions):
        sources.append(source)
        regions.append(subgraph)
    return Measures(
        regions, sources, upright[sources], turned[sources], [_layout(region) for region in regions]
    )


def _layout(region: Region) -> Layout | None:
    if region.flat or not (shapes := arrangement.nodes(region)):
        return None
    graph = arrangement.graph(shapes)
    holes = np.array([shape.hole for shape in shapes]) @ graph.masses / graph.masses.sum()
    return Layout(graph.spectrum(), pcv.of_layout(graph), graph.sizing(), graph.masses.sum(), holes)
