"""Redraw a one-colour drawing as another designer might: outlined, filled, simplified, bent."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from profidb.channels.drawing.arrays import Mask, Pixels


def _disc(radius: float) -> Mask:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(round(radius), 1) + 1,) * 2)


def _silhouette(mask: Mask) -> Mask:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros_like(mask), outlines, -1, 1, cv2.FILLED)


def _simplified(mask: Mask, rng: np.random.Generator) -> Mask:
    return (cv2.GaussianBlur(mask * 255, (0, 0), rng.uniform(1.5, 4)) > rng.uniform(80, 140)).view(np.uint8)


def _outlined(mask: Mask, rng: np.random.Generator) -> Mask:
    """Broad areas get a line around them, and narrow ones a line along their middle."""
    if rng.random() < 0.5:
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(rng.uniform(1, 4)))
    broad = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _disc(rng.uniform(2, 16)))
    lines = broad & ~cv2.erode(broad, _disc(1))
    lines |= skeletonize(mask.view(bool)).view(np.uint8) & ~broad
    return cv2.dilate(lines, _disc(rng.choice([1, 2, 2, 4, 5, 6])))


def _filled(mask: Mask, rng: np.random.Generator) -> Mask:
    """The silhouette in ink, with the inner lines left in paper."""
    solid = _silhouette(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(rng.uniform(1, 5))))
    stroke = cv2.distanceTransform(mask, cv2.DIST_L2, 3).max()
    inner = mask & cv2.erode(solid, _disc(min(2 * stroke, 16)))
    return solid & ~(cv2.erode(inner, _disc(stroke / 2)) if rng.random() < 0.4 else inner)


def _blotted(mask: Mask, rng: np.random.Generator) -> Mask:
    """Only the silhouette, unless that is a plain disc or block."""
    solid = _silhouette(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(rng.uniform(1, 5))))
    around = cv2.contourArea(cv2.convexHull(cv2.findNonZero(solid)))
    return solid if solid.sum() < 0.95 * around else _filled(mask, rng)


def _reweighted(mask: Mask, rng: np.random.Generator) -> Mask:
    stroke = cv2.distanceTransform(mask, cv2.DIST_L2, 3).max()
    if rng.random() < 0.5:
        return cv2.dilate(mask, _disc(rng.uniform(1, 4)))
    return cv2.erode(mask, _disc(min(stroke * rng.uniform(0.2, 0.5), 5)))


def _pruned(mask: Mask, rng: np.random.Generator) -> Mask:
    """Small details come and go between drawings."""
    mask = mask.copy()
    for value in 1, 0:
        _, labels, stats, _ = cv2.connectedComponentsWithStats((mask == value).view(np.uint8))
        dropped = (stats[:, cv2.CC_STAT_AREA] < 0.06 * mask.sum()) & (rng.random(len(stats)) < 0.5)
        mask[dropped[labels] & (labels > 0)] = 1 - value
    return mask


def restyled(mask: Mask, rng: np.random.Generator) -> Mask:
    for change, chance in (_pruned, 0.3), (_simplified, 0.3):
        if rng.random() < chance:
            changed = change(mask, rng)
            mask = changed if changed.sum() > 0.5 * mask.sum() else mask
    solidity = mask.sum() / max(_silhouette(mask).sum(), 1)
    style = rng.choice([_outlined, _outlined, _reweighted, _filled if solidity < 0.6 else _outlined])
    changed = (_blotted if rng.random() < 0.07 else style)(mask, rng)
    return changed if changed.sum() > 60 else mask


def bent(pixels: Pixels, amount: float, rng: np.random.Generator) -> Pixels:
    """Stretched, slightly turned and smoothly warped, on white; sometimes small and blurred too."""
    side = pixels.shape[0]
    turn, shear = rng.normal(0, 0.06 * amount, 2)
    linear = np.array([[1, shear - turn], [turn, 1]]) * np.exp(rng.normal(0, 0.07 * amount, 2))
    knots = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 6)] * 2), axis=2) * side
    # Designers also differ in how large they draw the middle against the rim.
    knots *= np.exp(
        rng.normal(0, 0.2 * amount) * np.exp(-((knots / (0.3 * side)) ** 2).sum(axis=2, keepdims=True))
    )
    knots = knots @ linear.T + side / 2 + rng.normal(0, 0.016 * side * amount, knots.shape)
    sources = cv2.resize(knots.astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
    pixels = cv2.remap(pixels, sources, None, cv2.INTER_LINEAR, borderValue=(255, 255, 255))
    if rng.random() < 0.25:
        pixels = cv2.resize(pixels, (int(rng.integers(56, 110)),) * 2, interpolation=cv2.INTER_AREA)
    return pixels
