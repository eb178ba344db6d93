"""Turn shapes into the objects of a description."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Points
from profidb.channels.drawing.objects import classes, features
from profidb.channels.drawing.segmentation.canvas import Canvas
from profidb.channels.drawing.segmentation.shapes import Shape
from profidb.description import Object

MOST_OBJECTS = 64
MOST_CORNERS = 48


def as_objects(shapes: list[Shape], canvas: Canvas, colours: Numbers, textures: Numbers) -> list[Object]:
    outlines = [shape.outline for shape in shapes]
    measured = features.of_outlines(outlines)
    labels = [shape.label for shape in shapes]
    fills = [min(shape.own_area / shape.area, 1) for shape in shapes]
    rows = (
        np.column_stack([measured, fills, colours[labels].mean(axis=1), textures[labels]]).round(3).tolist()
    )
    paints = (colours[labels] * 255).round().astype(np.uint8)
    centres = np.array([shape.centroid for shape in shapes])
    centroids = canvas.to_picture(np.column_stack([centres.real, centres.imag])).round(2).tolist()
    unit = float(canvas.step.prod())

    found: list[Object] = []
    for index, shape in enumerate(shapes):
        name = classes.geometry(shape.outline, measured[index])
        found.append(
            {
                "class": name,
                "geometry": name,
                "outline": canvas.to_picture(_simplified(shape)).round(1).tolist(),
                "centroid": centroids[index],
                "area": round(shape.area * unit, 2),
                "colour": "#" + paints[index].tobytes().hex(),
                "hole": shape.hole,
                "features": rows[index],
            }
        )
    return found


def _simplified(shape: Shape) -> Points:
    tolerance = 1.0
    while len(corners := cv2.approxPolyDP(shape.outline, tolerance, True)) > MOST_CORNERS:
        tolerance *= 1.5
    if len(corners) >= 3:
        return corners[:, 0]
    (centre, (width, height), angle) = cv2.minAreaRect(shape.outline)
    return cv2.boxPoints((centre, (width + 1, height + 1), angle))
