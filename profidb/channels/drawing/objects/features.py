"""Measure objects: moments, Zernike moments, colour and texture."""

from math import factorial

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Pixels, Points, hull, resampled

# The order and the repetition of each Zernike moment.
ZERNIKE = ((2, 0), (2, 2), (3, 1), (3, 3), (4, 0), (4, 2), (4, 4), (5, 3), (5, 5), (6, 6))
SHAPE_FEATURES = ("roundness", "solidity", "extent", "slimness", *(f"zernike_{n}_{m}" for n, m in ZERNIKE))
FEATURE_NAMES = (*SHAPE_FEATURES, "fill", "lightness", "texture")

_SAMPLES = 64
_DISC = 1.9  # radius of the Zernike disc, in radii of gyration


def _zernike_terms() -> Numbers:
    """Each Zernike moment as a sum of complex moments z^p conj(z)^q."""
    terms = np.zeros((7, 7, len(ZERNIKE)))
    for index, (n, m) in enumerate(ZERNIKE):
        for s in range((n - m) // 2 + 1):
            p, q = (n + m) // 2 - s, (n - m) // 2 - s
            terms[p, q, index] = (-1) ** s * factorial(n - s) / (factorial(s) * factorial(p) * factorial(q))
    return terms.reshape(49, -1)


_TERMS = _zernike_terms()


def of_outlines(outlines: list[Points]) -> Numbers:
    """SHAPE_FEATURES of each filled outline, unchanged by position, scale, rotation and mirroring."""
    points = np.stack([resampled(outline, _SAMPLES) for outline in outlines])
    points -= points.mean(axis=1, keepdims=True)
    first = _moments(points, 3)
    area = np.maximum(first[:, 0, 0].real, 1e-9)
    centre = first[:, 1, 0] / area
    gyration = np.maximum(first[:, 1, 1].real / area - np.abs(centre) ** 2, area / (2 * np.pi))
    stretch = np.minimum(np.abs(first[:, 2, 0] / area - centre**2) / gyration, 1)
    moments = _moments((points - centre[:, None]) / (_DISC * np.sqrt(gyration))[:, None], 7)
    zernike = np.abs(moments.reshape(-1, 49) @ _TERMS) / np.maximum(moments[:, :1, 0].real, 1e-3)

    plain = []
    for outline in outlines:
        covered = cv2.contourArea(outline)
        width, height = cv2.minAreaRect(outline)[1]
        plain.append(
            (covered / max(cv2.contourArea(hull(outline)), 1e-9), covered / max(width * height, 1e-9))
        )
    roundness, slimness = area / (2 * np.pi * gyration), np.sqrt((1 - stretch) / (1 + stretch))
    return np.column_stack([roundness, plain, slimness, np.minimum(zernike, 2)])


def _moments(points: Numbers, orders: int) -> Numbers:
    """Integrals of z^p conj(z)^q over each polygon, by Green's theorem: (n, orders, orders)."""
    following = np.concatenate([points[:, 1:], points[:, :1]], axis=1)
    middles, steps = (points + following) / 2, following - points
    powers = np.ones((len(points), orders + 1, _SAMPLES), complex)
    for power in range(orders):
        powers[:, power + 1] = powers[:, power] * middles
    moments = (powers[:, :-1] * steps[:, None]) @ powers[:, 1:].conj().transpose(0, 2, 1)
    moments /= 2j * np.arange(1, orders + 1)
    return moments * np.where(moments[:, :1, :1].real < 0, -1, 1)


def paint(pixels: Pixels, labels: Pixels, count: int) -> tuple[Numbers, Numbers]:
    """Per label, the mean colour (count, 3) and the spread of its lightness (count,), from 0 to 1."""
    # Edge pixels blend with their surroundings, so they count only in a shape that is all edge.
    rim = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[::3, ::3].ravel() > 0
    owners, weights = labels[::3, ::3].ravel().astype(np.intp), np.where(rim, 0.02, 1.0)
    samples = pixels[::3, ::3].reshape(len(owners), -1).T / 255
    total = np.bincount(owners, weights, count) + 1e-9
    means = np.stack([np.bincount(owners, weights * channel, count) / total for channel in samples], axis=1)
    middle = len(samples) // 2
    squares = np.bincount(owners, weights * samples[middle] ** 2, count) / total
    return np.broadcast_to(means, (count, 3)), np.sqrt(np.maximum(squares - means[:, middle] ** 2, 0))
