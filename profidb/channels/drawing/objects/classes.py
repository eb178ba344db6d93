"""Name objects: by the geometric vocabulary, or by the examples that users taught."""

from collections import Counter

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Points, hull
from profidb.channels.drawing.objects.taught_classes import taught_classes
from profidb.channels.drawing.vectors import pcv
from profidb.description import Description, Lessons

BAR = 0.28  # width over length


def geometry(outline: Points, features: Numbers) -> str:
    """The geometric class of a filled outline. docs/method.md gives the rules."""
    roundness, solidity, extent, slimness = features[:4].tolist()
    # Stretching does not change this: 1 for any ellipse, 0.955 for a parallelogram, 0.827 for a triangle.
    ellipticity = roundness * (1 + slimness**2) / (2 * slimness + 1e-9)
    if slimness < BAR and extent > 0.8:
        return "bar"
    if solidity < 0.88:
        return _concave(outline, solidity, slimness)
    if ellipticity > 0.9965 and extent < 0.825:
        return "circle" if slimness > 0.88 else "ellipse"
    if extent > 0.88:
        return "square" if slimness > 0.85 else "rectangle"
    around, area = hull(outline), cv2.contourArea(outline)
    corners = cv2.approxPolyDP(around, 0.11 * area**0.5 * slimness**0.5, True)
    if len(corners) == 3 or (ellipticity < 0.88 and extent < 0.62):
        return "triangle"
    if cv2.contourArea(corners) < 0.93 * area:
        return ("circle" if slimness > 0.88 else "ellipse") if ellipticity > 0.985 else "other"
    return "quadrilateral" if len(corners) == 4 else "polygon"


def _concave(outline: Points, solidity: float, slimness: float) -> str:
    moments = cv2.moments(outline)
    centre = complex(moments["m10"], moments["m01"]) / max(moments["m00"], 1e-9)
    inside = cv2.pointPolygonTest(outline, (centre.real, centre.imag), False) > 0
    corners = (
        cv2.approxPolyDP(outline, max(0.045 * moments["m00"] ** 0.5, 1.5), True)[:, 0] @ (1, 1j) - centre
    )
    sides = np.concatenate([corners[1:], corners[:1]]) - corners
    turns = np.angle(sides * np.concatenate([sides[-1:], sides[:-1]]).conj())
    turns *= np.sign(turns.sum())
    notches = np.abs(corners[turns < -0.3])
    if inside and len(notches) >= 4 and notches.max() < 1.7 * notches.min() and slimness > 0.55:
        # The hull of four sharp points has twice the area of their radius squared. Blunt arms give more.
        blunt = moments["m00"] / solidity > 2.15 * np.abs(corners).max() ** 2
        return "cross" if len(notches) == 4 and blunt else "star"
    # One hollow side that bends gently, and two ends.
    hollow = turns < 0
    one_hollow = np.count_nonzero(hollow[1:] != hollow[:-1]) <= 2
    return "arc" if solidity < 0.8 and one_hollow and hollow.sum() >= 2 and turns.min() > -1.2 else "other"


def primitive(name: str) -> Points:
    """A typical outline of a class, filling the unit box; a rectangle for any name that has none."""

    def ring(corners: int, radii: tuple[float, ...] = (1,)) -> Numbers:
        return np.resize(radii, corners) * -1j * np.exp(2j * np.pi * np.arange(corners) / corners)

    bow = np.exp(-1j * np.linspace(0, np.pi, 24))
    points = {
        "circle": ring(64),
        "ellipse": ring(64),
        "triangle": ring(3),
        "quadrilateral": ring(4),
        "polygon": ring(6),
        "star": ring(10, (1, 0.45)),
        "cross": np.outer(1j ** np.arange(4), [1 - 3j, 1 - 1j, 3 - 1j]).ravel(),
        "arc": np.concatenate([bow, 0.65 * bow[::-1]]),
    }.get(name, np.array([0, 1, 1 + 1j, 1j]))
    corners = np.column_stack([points.real, points.imag])
    return (corners - corners.min(axis=0)) / np.ptp(corners, axis=0)


def relabel(description: Description, lessons: Lessons | None) -> Description:
    """The description with classes, signature and PCV recomputed for these taught classes."""
    objects = description["objects"]
    if not description["supplied"]:
        names = taught_classes(objects, lessons or {})
        objects = [{**found, "class": name} for found, name in zip(objects, names, strict=True)]
    classes = [found["class"] for found in objects]
    centres = np.array([found["centroid"] for found in objects]) @ (1, 1j)
    return {
        **description,
        "objects": objects,
        "signature": dict(sorted(Counter(classes).items())),
        "pcv": pcv.of_classes(centres, classes).round(4).tolist(),
    }
