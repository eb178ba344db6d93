"""Measure each part of a scene: its shape vectors, its layout, and what a match of it would be worth."""

from dataclasses import dataclass, replace

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.parts.grouping import Splitter
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.canvas import Canvas
from profidb.channels.drawing.segmentation.shapes import Scene
from profidb.channels.drawing.vectors import arrangement, edges, embedding, pcv, polar_histogram

MAIN_PARTS, MOST_FLAT = 3, 2
FLAT_BELOW = 0.8  # share of a part's edges that border on paper


@dataclass(frozen=True)
class Layout:
    spectrum: Numbers
    pcv: Numbers
    sizing: Numbers
    objects: float  # how many, specks counting less
    holes: float  # share of them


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
    regions += _flattened(regions, scene, found)
    upright, turned = embedding.embed(
        *polar_histogram.fields(regions, scene, found), embedding.fitted("projections")
    )
    sources = list(range(len(regions)))
    for source, subgraph in arrangement.subgraphs(regions):
        sources.append(source)
        regions.append(subgraph)
    return Measures(
        regions, sources, upright[sources], turned[sources], [_layout(region) for region in regions]
    )


def _flattened(regions: list[Region], scene: Scene, found: edges.Edges) -> list[Region]:
    """A second reading, in one ink, of the main parts that have many edges within their ink: chrome, shading."""
    lengths = np.abs(found.tangents)
    labels = len(scene.shapes) + 1
    every = np.bincount(found.inner, lengths, labels)
    outline = np.bincount(found.inner, lengths * found.on_outline(scene.paper), labels)
    flat = []
    for region in regions[:MAIN_PARTS]:
        own = [shape.label for shape in region.shapes]
        on_paper = all(top.parent is None for top in region.tops)
        solid = not any(s.hole for s in region.shapes) and all(
            s.area > 0.95 * s.hull_area for s in region.tops
        )
        if (
            on_paper
            and not solid
            and region.lettering < 0.5
            and outline[own].sum() < FLAT_BELOW * every[own].sum()
        ):
            flat.append(replace(region, flat=True))
    return flat[:MOST_FLAT]


def _layout(region: Region) -> Layout | None:
    if region.flat or not (shapes := arrangement.nodes(region)):
        return None
    graph = arrangement.graph(shapes)
    holes = np.array([shape.hole for shape in shapes]) @ graph.masses / graph.masses.sum()
    return Layout(graph.spectrum(), pcv.of_layout(graph), graph.sizing(), graph.masses.sum(), holes)
