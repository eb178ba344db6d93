"""From a picture, or a list of objects, to its description."""

import math
from collections.abc import Sequence

import numpy as np

from profidb.channels.drawing.objects import classes, features, supplied
from profidb.channels.drawing.objects.objects import MOST_OBJECTS, as_objects
from profidb.channels.drawing.segmentation.canvas import Canvas, prepare
from profidb.channels.drawing.segmentation.segment import segment
from profidb.channels.drawing.segmentation.shapes import Shape
from profidb.channels.drawing.vectors import distinctiveness
from profidb.channels.drawing.vectors.embedding import LENGTH
from profidb.channels.drawing.vectors.measures import Measures, measure
from profidb.description import EXTRACTOR_VERSION, Description, Lessons, Object, Part, SuppliedObject
from profidb.errors import InvalidArgumentError, NoShapesError
from profidb.picture import Page, Picture


def describe(picture: Picture, lessons: Lessons | None = None) -> Description:
    """Segment each page and describe it as a mark of its own. Raises NoShapesError if all are blank."""
    found: list[Object] = []
    parts: list[Part] = []
    for page in picture.pages:
        try:
            page_objects, page_parts = _page(page)
        except NoShapesError:
            continue
        for part in page_parts:
            part["objects"] = [len(found) + number for number in part["objects"]]
        found += page_objects
        parts += page_parts
    if not found:
        raise NoShapesError
    return _assembled((picture.width, picture.height), False, found, parts, lessons)


def describe_objects(
    objects: Sequence[SuppliedObject], size: tuple[int, int] | None = None, lessons: Lessons | None = None
) -> Description:
    """Describe labelled objects. Without a `size`, the picture ends where the objects do."""
    found = supplied.checked(objects)
    if size is None:
        right, bottom = np.concatenate([each["outline"] for each in found]).max(axis=0)
        size = max(math.ceil(right), 1), max(math.ceil(bottom), 1)
    return _assembled(size, True, found, _parts_from_outlines(found), lessons)


def select(description: Description, objects: Sequence[int]) -> Description:
    """A description of only some of the objects, given by position, for use as a query."""
    numbers = sorted(set(objects))
    if not numbers or numbers[0] < 0 or numbers[-1] >= len(description["objects"]):
        raise InvalidArgumentError(f"choose objects from 0 to {len(description['objects']) - 1}")
    found = [description["objects"][number] for number in numbers]
    # Parts measured from pixels are more exact than ones redrawn from outlines, so those are reused.
    drawn = [part for part in description["parts"] if part["objects"] and part["kind"] != "subgraph"]
    within = [part for part in drawn if set(part["objects"]) <= set(numbers)]
    parts: list[Part] = [{**p, "objects": [numbers.index(n) for n in p["objects"]]} for p in within]
    parts.sort(key=lambda part: -len(part["objects"]))
    if parts and len(parts[0]["objects"]) == len(numbers):
        parts[0]["kind"] = "whole"
    else:
        parts = _parts_from_outlines(found)
    # Counted as supplied for the moment, so that the objects keep the classes they have.
    chosen = _assembled((description["width"], description["height"]), True, found, parts, None)
    return {**chosen, "supplied": description["supplied"]}


def _assembled(
    size: tuple[int, int], is_supplied: bool, found: list[Object], parts: list[Part], lessons: Lessons | None
) -> Description:
    unlabelled: Description = {
        "version": EXTRACTOR_VERSION,
        "width": size[0],
        "height": size[1],
        "supplied": is_supplied,
        "objects": found,
        "signature": {},
        "pcv": [],
        "parts": parts,
    }
    return classes.relabel(unlabelled, lessons)


def _page(page: Page) -> tuple[list[Object], list[Part]]:
    canvas, scene = segment(prepare(page))
    colours, textures = features.paint(canvas.pixels, scene.labels, len(scene.shapes) + 1)
    shapes = [shape for shape in scene.shapes if not shape.lining][:MOST_OBJECTS]
    numbers = {shape: number for number, shape in enumerate(shapes)}
    parts = _parts(measure(canvas, scene, colours), canvas, numbers)
    if canvas.maybe_inverted:
        parts += [{**whole, "objects": parts[0]["objects"]} for whole in _inverted_whole(page)]
    return as_objects(shapes, canvas, colours, textures), parts


def _inverted_whole(page: Page) -> list[Part]:
    """The whole mark with ink and paper swapped, so that it is found whichever of the two is right."""
    try:
        canvas, scene = segment(prepare(page, reverse=True))
    except NoShapesError:
        return []
    return _parts(measure(canvas, scene, np.zeros((len(scene.shapes) + 1, 3))), canvas, {})[:1]


def _parts_from_outlines(found: list[Object]) -> list[Part]:
    canvas, scene, numbers = supplied.draw(found)
    return _parts(measure(canvas, scene, np.zeros((len(scene.shapes) + 1, 3))), canvas, numbers)


def _parts(measures: Measures, canvas: Canvas, numbers: dict[Shape, int]) -> list[Part]:
    corners = np.array([region.box for region in measures.regions]).reshape(-1, 2, 2) - 0.5
    boxes = canvas.to_picture(corners).reshape(-1, 4).round(2).tolist()
    upright, turned = (
        (each * LENGTH).round().astype(int).tolist() for each in (measures.upright, measures.turned)
    )
    biases = distinctiveness.biases(measures).astype(float).round(3).tolist()
    return [
        {
            "kind": "layer" if region.flat else region.kind,
            "objects": sorted(numbers[shape] for shape in region.shapes if shape in numbers),
            "box": boxes[index],
            "share": round(region.share, 3),
            "upright": upright[index],
            "turned": turned[index],
            "spectrum": layout.spectrum.round(3).tolist() if layout else None,
            "pcv": layout.pcv.round(3).tolist() if layout else None,
            "sizing": layout.sizing.round(3).tolist() if layout else None,
            "upright_bias": biases[index][0],
            "turned_bias": biases[index][1],
            "layout_bias": biases[index][2],
        }
        for index, (region, layout) in enumerate(zip(measures.regions, measures.layouts, strict=True))
    ]
