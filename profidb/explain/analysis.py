"""The picture of a description: its objects with their classes, its layout graph and its parts."""

import math
from itertools import combinations

import numpy as np
import shapely
from PIL import Image

from profidb.channels.drawing.vectors.layout import soft_graph
from profidb.description import Description, Part
from profidb.explain import outlines
from profidb.explain.correspondence import COLOURS, colour
from profidb.explain.drawing import ACCENT, GREY, INK, PAPER, thumbnail
from profidb.explain.labels import place_labels
from profidb.explain.outlines import Regions
from profidb.explain.panel import Panel, Sheet

SIDE, GAP, CAPTION, LINE = 360, 28, 64, 24
COLUMNS = 6  # of parts, and of the legend
SMALL = (3 * SIDE + 2 * GAP + GAP) // COLUMNS - GAP
FAINTEST_EDGE = 0.04  # of the strongest
MOST_NUMBERED = 64  # all that an image has, but users may supply thousands


def draw_analysis(description: Description, content: bytes | None = None) -> Image.Image:
    if not description.get("objects"):
        return thumbnail(content or description, SIDE)
    regions, parts = outlines.regions_of(description), description["parts"]
    classes = sorted(description["signature"].items(), key=lambda item: (-item[1], item[0]))
    colours = {name: colour(number) for number, (name, _) in enumerate(classes)}
    legend_top = GAP + SIDE + CAPTION
    parts_top = legend_top + LINE * math.ceil(len(classes) / COLUMNS) + GAP
    sheet = Sheet(
        3 * SIDE + 4 * GAP, parts_top + math.ceil(len(parts) / COLUMNS) * (SMALL + CAPTION) + GAP // 2
    )

    original = Panel(shapely.total_bounds(regions), SIDE)
    original.backdrop(content or description, description["width"], description["height"])
    views = (
        (original.finished(), "Image", f"{description['width']} × {description['height']} pixels"),
        (
            _objects(description, regions, colours),
            f"Objects: {len(regions)}",
            "coloured by class; holes are unfilled",
        ),
        (_graph(description, regions), "Layout graph", "thicker edges weigh more"),
    )
    for column, view in enumerate(views):
        sheet.panel(GAP + column * (SIDE + GAP), GAP, *view)

    for number, (name, count) in enumerate(classes):
        x, y = GAP + number % COLUMNS * (SMALL + GAP), legend_top + number // COLUMNS * LINE
        sheet.pen.rounded_rectangle((x, y + 2, x + 13, y + 15), 3, fill=colours[name])
        sheet.text(x + 21, y, f"{name} × {count}", SMALL - 10, 14)

    for number, part in enumerate(parts):
        x, y = GAP + number % COLUMNS * (SMALL + GAP), parts_top + number // COLUMNS * (SMALL + CAPTION)
        note = f"{part['share']:.0%} of the mark"
        sheet.panel(x, y, _part(description, regions, part), f"Part {number}: {part['kind']}", note)
    return sheet.image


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
    for number, places in zip(numbered, place_labels(regions, numbered), strict=True):
        tint = colours[description["objects"][number]["class"]]
        panel.badge(*places, str(number), tint)
    return panel.finished()


def _graph(description: Description, regions: Regions) -> Image.Image:
    panel = Panel(shapely.total_bounds(regions), SIDE)
    for region in regions:
        panel.region(region, GREY, fill=0.08, width=0.5)
    nodes = [(number, description["objects"][number]) for number in _numbered(regions)]
    centres = [item["centroid"] for _, item in nodes]
    weights = soft_graph([np.array(item["outline"]) for _, item in nodes]).weights
    for i, j in combinations(range(len(centres)), 2):
        if weights[i, j] > FAINTEST_EDGE * weights.max():
            share = weights[i, j] / weights.max()
            panel.line([centres[i], centres[j]], COLOURS[0], 0.75 + 3 * share, 0.2 + 0.6 * share)
    dots = shapely.buffer(shapely.points(centres), 1e-3)  # concentric objects share their centre
    corners = shapely.buffer(shapely.points(shapely.total_bounds(regions).reshape(2, 2)), 1e-3)
    for (number, _), places in zip(
        nodes, place_labels(np.concatenate([dots, corners]), range(len(dots))), strict=True
    ):
        panel.badge(*places, str(number), INK)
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
