"""COCO annotations as supplied objects: one for each annotation, named by its category."""

import json
import os
from typing import Any

from profidb.decoding.limits import MAX_PIXELS
from profidb.description import SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.files.manifest import read_named
from profidb.files.rows import Row

_MALFORMED = (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError)


def read_coco(path: str | os.PathLike[str]) -> list[Row]:
    """A row for each image. One with a faulty annotation, or none, comes back with its `problem`."""
    name, data = read_named(path)
    try:
        document = json.loads(data)
        classes = {category["id"]: str(category["name"]) for category in document["categories"]}
        annotations: dict[Any, list[Any]] = {image["id"]: [] for image in document["images"]}
        if len(annotations) < len(document["images"]):
            raise ValueError("two images have the same id")
        for annotation in document["annotations"]:
            if annotation["image_id"] not in annotations:
                raise ValueError(
                    f"an annotation belongs to image {annotation['image_id']!r}, which is not listed"
                )
            annotations[annotation["image_id"]].append(annotation)
        return [_row(image, annotations[image["id"]], classes, name) for image in document["images"]]
    except _MALFORMED as error:
        raise InvalidArgumentError(f"{name} is not a COCO annotation file: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def _row(image: dict[str, Any], annotations: list[Any], classes: dict[Any, str], name: str) -> Row:
    where, file = f"{name} image {image['id']}", str(image["file_name"])
    if not annotations:
        return Row(where, file, problem="it has no annotations")
    size = (int(image["width"]), int(image["height"])) if image.get("width") and image.get("height") else None
    objects = []
    for annotation in annotations:
        try:
            objects.append(_object(annotation, classes))
        except _MALFORMED as error:
            return Row(where, file, problem=f"annotation {annotation.get('id')}: {_cause(error)}")
    return Row(where, file, objects=objects, size=size)


def _object(annotation: dict[str, Any], classes: dict[Any, str]) -> SuppliedObject:
    if annotation["category_id"] not in classes:
        raise ValueError(f"category {annotation['category_id']!r} is not listed")
    label, segmentation = classes[annotation["category_id"]], annotation.get("segmentation") or []
    if isinstance(segmentation, dict):
        pieces = _outlines(segmentation)
    else:
        polygons = segmentation if segmentation and isinstance(segmentation[0], list) else [segmentation]
        pieces = [
            [[float(x), float(y)] for x, y in zip(flat[::2], flat[1::2], strict=True)] for flat in polygons
        ]
    pieces = [piece for piece in pieces if len(piece) >= 3]
    if pieces:
        return {"class": label, "outline": pieces[0] if len(pieces) == 1 else _hull(pieces)}
    left, top, width, height = map(float, annotation["bbox"])
    return {"class": label, "box": [left, top, left + width, top + height]}


def _hull(pieces: list[list[list[float]]]) -> list[list[float]]:
    """An object that something in front cuts into pieces still counts once."""
    import cv2
    import numpy as np

    return cv2.convexHull(np.concatenate(pieces).astype(np.float32)).reshape(-1, 2).tolist()


def _outlines(mask: dict[str, Any]) -> list[list[list[float]]]:
    """The outlines of a run-length mask. Runs go down the columns and begin with background."""
    import cv2
    import numpy as np

    rows, columns = mask["size"]
    runs = _decoded_runs(mask["counts"]) if isinstance(mask["counts"], str) else mask["counts"]
    if sum(runs) != rows * columns or rows * columns > MAX_PIXELS:
        raise ValueError("its mask is too large, or its runs do not fill it")
    pixels = np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(columns, rows)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [(contour.reshape(-1, 2)[:, ::-1] + 0.5).tolist() for contour in contours]


def _decoded_runs(text: str) -> list[int]:
    """COCO's compressed run lengths: signed numbers in five-bit groups, lowest first.

    From the fourth on, each is a difference from the run two before it.
    """
    runs: list[int] = []
    value = bits = 0
    for character in text:
        group = ord(character) - ord("0")
        value, bits = value | (group & 0x1F) << bits, bits + 5
        if not group & 0x20:
            value -= 1 << bits if group & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
