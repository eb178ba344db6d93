"""Choosing the background colour for a transparent image.

White, as in print, unless white would erase some of the mark. White details enclosed by darker ink are not
erased, and nor are the pale fringe left by a removed background, or a white card that the mark stands on.
"""

import cv2
import numpy as np

from profidb.decoding.sheet import Pixels

Colour = tuple[int, int, int]

WHITE = (255, 255, 255)
# In order of preference. The last is used only if the mark's edge has white, black, grey and blue in it.
_OTHER_BACKGROUNDS = ((0, 0, 0), (128, 128, 128), (64, 96, 192), (64, 160, 96))

# Levels of red, green or blue by which ink must differ from white: just over what segmentation can see.
_VISIBLE = 24
_CLEAR = 72  # the same for other backgrounds; higher, since there are several to choose from
_FAINT = 24  # the least alpha that counts as drawn, which a thin line has after the image is reduced
_FRINGE = np.ones((5, 5), np.uint8)  # pale pixels within two of visible ink belong to its edge
# White is given up if it hides this share of the outline. A white stripe across a disc hides less.
_LOST_EDGE = 0.12
# Or if wholly white shapes make up this share of the mark. Less is what a background remover left behind.
_LOST_AREA = 0.004
_RECTANGLE = 0.92  # share of its box that a card fills, even with an app icon's round corners


def flatten(pixels: Pixels) -> tuple[Pixels, Colour]:
    """Opaque RGB on the background that suits the mark, and that background."""
    if pixels.shape[2] == 3:
        return pixels, WHITE
    alpha = cv2.extractChannel(pixels, 3)
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    least, most, _, _ = cv2.minMaxLoc(alpha)
    if least == 255:
        return colours, WHITE
    clear = cv2.cvtColor(cv2.bitwise_not(alpha), cv2.COLOR_GRAY2RGB)
    on_white = cv2.add(colours, clear)
    if not _white_erases(on_white, alpha, most):
        return on_white, WHITE
    background = _contrasting_background(pixels[_edge(_at_least(alpha, most / 2)) > 0])
    return cv2.add(colours, cv2.multiply(clear, (*background, 0), scale=1 / 255)), background


def _white_erases(on_white: Pixels, alpha: Pixels, most: float) -> bool:
    red, green, blue = cv2.split(on_white)
    contrast = cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))
    body = _at_least(alpha, min(_FAINT, most / 2))
    pale: Pixels = body & cv2.compare(cv2.convertScaleAbs(contrast, alpha=255 / _VISIBLE), alpha, cv2.CMP_LT)
    if not cv2.countNonZero(pale):
        return False
    ink = cv2.subtract(body, pale)
    lost: Pixels = pale & cv2.bitwise_not(cv2.dilate(ink, _FRINGE))
    if not cv2.countNonZero(cv2.bitwise_and(lost, _edge(body))):
        return False

    count, shapes, stats, _ = cv2.connectedComponentsWithStats(body)
    areas = stats[:, cv2.CC_STAT_AREA]
    inked = np.bincount(shapes[ink > 0], minlength=count) > 0
    backdrop = inked & (areas >= _RECTANGLE * stats[:, cv2.CC_STAT_WIDTH] * stats[:, cv2.CC_STAT_HEIGHT])
    if areas[1:][~inked[1:]].sum() > _LOST_AREA * cv2.countNonZero(ink):
        return True
    outline = _edge(_at_least(alpha, most / 2))
    erased = ~backdrop.take(shapes[(outline & lost) > 0].astype(np.intp))
    return bool(erased.sum() > _LOST_EDGE * cv2.countNonZero(outline))


def _contrasting_background(edge: Pixels) -> Colour:
    """The first colour that hides almost none of the mark's edge pixels, or else the one that hides least."""
    if not len(edge):
        return _OTHER_BACKGROUNDS[0]
    colours = edge[:, :3] * (255 / edge[:, 3:].astype(np.float32))
    hidden = [(np.abs(colours - background).max(axis=1) < _CLEAR).mean() for background in _OTHER_BACKGROUNDS]
    return _OTHER_BACKGROUNDS[int(np.argmin(np.maximum(hidden, _LOST_AREA)))]


def _at_least(values: Pixels, level: float) -> Pixels:
    return cv2.threshold(values, max(level, 1) - 1, 255, cv2.THRESH_BINARY)[1]


def _edge(mask: Pixels) -> Pixels:
    return cv2.subtract(mask, cv2.erode(mask, np.ones((3, 3), np.uint8)))
