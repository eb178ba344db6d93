"""The picture of a description: its objects with their classes, its layout graph and its parts."""

from itertools import combinations

import numpy as np
import shapely
from PIL import Image

from profidb.channels.drawing.vectors.layout import graph_of_outlines
from profidb.description import Description, Part
from profidb.explain import outlines
from profidb.explain.correspondence import COLOURS, colour
from profidb.explain.drawing import ACCENT, GREY, INK, PAPER, thumbnail
from profidb.explain.labels import place_labels
from profidb.explain.outlines import Regions
from profidb.explain.panel import Panel
from profidb.explain.sheet import GAP, Captioned, Row, draw_sheet

SIDE = 360
WIDTH = 3 * SIDE + 2 * GAP
SMALL = (WIDTH + GAP) // 6 - GAP  # six parts to a line
FAINTEST_EDGE = 0.04  # of the strongest
MOST_NUMBERED = 64  # all that an image has, but users may supply thousands


def draw_analysis(description: Description, content: bytes | None = None) -> Image.Image:
    if not description.get("objects"):
        return thumbnail(content or description, SIDE)
    regions, parts = outlines.regions_of(description), description["parts"]
    classes = sorted(description["signature"].items(), key=lambda item: (-item[1], item[0]))
    colours = {name: colour(number) for number, (name, _) in enumerate(classes)}
    original = Panel(shapely.total_bounds(regions), SIDE)
    original.backdrop(content or description, description["width"], description["height"])
    objects = _objects(description, regions, colours)
    views = [
        Captioned(original.finished(), "Image", f"{description['width']} × {description['height']} pixels"),
        Captioned(objects, f"Objects: {len(regions)}", "coloured by class; holes are unfilled"),
        Captioned(_graph(description, regions), "Layout graph", "thicker edges weigh more"),
    ]
    legend = [(colours[name], f"{name} × {count}") for name, count in classes]
    small = [
        Captioned(
            _part(description, regions, part), f"Part {n}: {part['kind']}", f"{part['share']:.0%} of the mark"
        )
        for n, part in enumerate(parts)
    ]
    return draw_sheet([Row(views, legend=legend), Row(small)], WIDTH)


def _objects(description: Description, regions: Regions, colours: dict[str, str]) -> Image.Image:
    panel = Panel(shapely.total_bounds(regions), SIDE)
    order = np.argsort(-shapely.area(regions))
    for number in order:
        item = description["objects"][number]
        panel.region(
            regions[number], PAPER if item["hole"] else colours[item["class"]], 1 if item["hole"] else 0.25, 0
        )
    for number in order:
        panel.region(regions[number], colours[description["objects"][number]["class"]])
    numbered = _numbered(regions)
    placed = zip(numbered, place_labels(regions, numbered), strict=True)
    panel.badges([(*places, n, colours[description["objects"][n]["class"]]) for n, places in placed])
    return panel.finished()


def _graph(description: Description, regions: Regions) -> Image.Image:
    panel = Panel(shapely.total_bounds(regions), SIDE)
    for region in regions:
        panel.region(region, GREY, fill=0.08, width=0.5)
    nodes = [(number, description["objects"][number]) for number in _numbered(regions)]
    centres = [item["centroid"] for _, item in nodes]
    weights = graph_of_outlines([np.array(item["outline"]) for _, item in nodes]).weights
    for i, j in combinations(range(len(centres)), 2):
        if weights[i, j] > FAINTEST_EDGE * weights.max():
            share = weights[i, j] / weights.max()
            panel.line([centres[i], centres[j]], COLOURS[0], 0.75 + 3 * share, 0.2 + 0.6 * share)
    dots = shapely.buffer(shapely.points(centres), 1e-3)  # concentric objects share their centre
    corners = shapely.buffer(shapely.points(shapely.total_bounds(regions).reshape(2, 2)), 1e-3)
    placed = zip(nodes, place_labels(np.concatenate([dots, corners]), range(len(dots))), strict=True)
    panel.badges([(*places, number, INK) for (number, _), places in placed])
    return panel.finished()


def _part(description: Description, regions: Regions, part: Part) -> Image.Image:
    panel = Panel(shapely.total_bounds(regions), SMALL)
    for region in regions:
        panel.region(region, GREY, fill=0.08, width=0)
    for number in part["objects"]:
        panel.region(
            regions[number], INK, fill=0 if description["objects"][number]["hole"] else 0.25, width=1
        )
    panel.frame(part["box"], ACCENT)
    return panel.finished()


def _numbered(regions: Regions) -> list[int]:
    return np.argsort(-shapely.area(regions), kind="stable")[:MOST_NUMBERED].tolist()
