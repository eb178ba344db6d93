"""Names for the arrays that this channel passes around, and a few small operations on them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs do not keep element types, so these say what an array means rather than what it holds.
Pixels = NDArray[Any]  # (rows, columns) or (rows, columns, channels), uint8
Mask = NDArray[Any]  # (rows, columns), uint8, 1 where set
Points = NDArray[Any]  # (n, 2) as x, y
Numbers = NDArray[Any]


def grown(image: Pixels, reach: int) -> Pixels:
    """The largest value within `reach` pixels."""
    return cv2.dilate(image, np.ones((2 * reach + 1,) * 2, np.uint8))


def shrunk(image: Pixels, reach: int) -> Pixels:
    """The smallest value within `reach` pixels."""
    return cv2.erode(image, np.ones((2 * reach + 1,) * 2, np.uint8))


def strongest(image: Pixels) -> Pixels:
    """The largest channel of each pixel."""
    if image.ndim == 2:
        return image
    first, second, third = cv2.split(image)
    return cv2.max(cv2.max(first, second), third)


def hull(points: Points) -> Points:
    return cv2.convexHull(points)[:, 0]


def area_and_centroid(outline: Points) -> tuple[float, complex]:
    points = np.asarray(outline, np.float32)
    moments = cv2.moments(points)
    if moments["m00"] < 1e-12:
        return 1e-12, complex(*points.mean(axis=0))
    return moments["m00"], complex(moments["m10"], moments["m01"]) / moments["m00"]


def filled(outline: Points, size: tuple[int, ...]) -> Mask:
    return cv2.drawContours(np.zeros(size[:2], np.uint8), [outline], 0, 1, cv2.FILLED)


def resampled(outline: Points, count: int) -> Numbers:
    """`count` points at equal steps along a closed outline, as complex numbers."""
    corners = outline[:, 0] + 1j * outline[:, 1]
    corners = np.concatenate([corners, corners[:1]])
    walked = np.concatenate([[0], np.abs(corners[1:] - corners[:-1]).cumsum()])
    return np.interp(np.arange(count) * (walked[-1] / count), walked, corners)


def box_gaps(boxes: Numbers) -> Numbers:
    """The gaps across and down between each two of (n, 4) boxes: (2, n, n), negative where they overlap."""
    starts, ends = boxes.T[:2, None], boxes.T[2:, None]
    return np.maximum(starts, starts.mT) - np.minimum(ends, ends.mT)


def components(linked: Numbers) -> list[list[int]]:
    """The connected groups of a symmetric boolean matrix, each in order. SciPy's is slow to import."""
    reach = linked | np.eye(len(linked), dtype=bool)
    label = np.arange(len(linked))
    while True:
        lowest = np.where(reach, label, len(label)).min(axis=1)
        lowest = lowest[lowest]
        if (lowest == label).all():
            break
        label = lowest
    groups: dict[int, list[int]] = {}
    for member, group in enumerate(label.tolist()):
        groups.setdefault(group, []).append(member)
    return list(groups.values())
