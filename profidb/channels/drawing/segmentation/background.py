"""Tell a page's paper from its border."""

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Numbers, Pixels

SAME_COLOUR = 24
PALE = 185
WIDEST_RULE = 3  # pixels


def without_border_lines(pixels: Pixels) -> Pixels:
    """Without the hairlines that scans, screenshots and registers leave along a picture's sides."""
    if min(pixels.shape[:2]) < 20 * WIDEST_RULE:
        return pixels
    width, cleaned = WIDEST_RULE + 1, pixels
    for turns in range(4):
        rule, within = (np.rot90(pixels, turns)[row, width:-width].astype(np.int16) for row in (0, width))
        if np.abs(rule[0] - within[0]).max() > SAME_COLOUR and _uniform(rule) and _uniform(within):
            cleaned = cleaned.copy()
            turned = np.rot90(cleaned, turns)
            turned[:width] = turned[width]
    return cleaned


def _uniform(line: Pixels) -> bool:
    return bool((np.abs(line - line[0]) > SAME_COLOUR).mean() < 0.02)


def without_glare(pixels: Pixels, paper: Numbers) -> Pixels:
    """Beside dark ink, what is a little lighter than pale paper is paper too: a white card, a lit spot."""
    lighter = 255 - paper.min()
    if lighter <= 6 or paper.min() - pixels.min() < 2 * lighter:
        return pixels
    table = np.minimum(np.arange(256)[:, None], paper.round()).astype(np.uint8)
    return cv2.LUT(pixels, table.reshape(256, 1, -1))


def find_paper(pixels: Pixels, reverse: bool) -> tuple[Pixels, Numbers, float, bool]:
    """The pixels with uneven lighting removed, the paper's colour, its noise, and `maybe_inverted`."""
    rows, columns = pixels.shape[:2]
    along, edge = np.linspace(0, 1, 48, endpoint=False), np.ones(48)
    x = np.concatenate([along, edge, 1 - along, 0 * edge])
    y = np.concatenate([0 * edge, along, edge, 1 - along])
    border = pixels[(y * (rows - 1)).round().astype(int), (x * (columns - 1)).round().astype(int)]
    border = border.reshape(len(x), -1).astype(np.float32)
    if (border == border[0]).all():
        return pixels, border[0], 0.0, False

    steps = np.abs(np.diff(border, axis=0)).max(axis=1)
    noise = float(np.median(steps))
    # The border varies without edges: shading, as in a photographed page or a gradient backdrop.
    varies = np.ptp(border, axis=0).max() > SAME_COLOUR + 6 * noise
    if varies and (steps > SAME_COLOUR + 4 * noise).mean() < 0.03:
        fit = np.linalg.lstsq(_quadratic_terms(x, y), border, rcond=None)[0]
        if np.quantile(np.abs(_quadratic_terms(x, y) @ fit - border), 0.9) < SAME_COLOUR / 2 + 2 * noise:
            paper = border.mean(axis=0)
            slope = _quadratic_terms(*np.meshgrid(np.linspace(0, 1, 32), np.linspace(0, 1, 32))) @ fit - paper
            slope = cv2.resize(slope.astype(np.float32), (columns, rows))
            return cv2.subtract(pixels, slope, dtype=cv2.CV_8U), paper, noise, False

    # Two alternating pale greys are the chequerboard by which image editors show transparency.
    if border.min() > PALE and (steps > SAME_COLOUR).mean() > 0.1 and pixels.min() < PALE / 2:
        greys = np.quantile(border, [0.2, 0.8], axis=0)
        if (np.abs(border - greys[:, None]).max(axis=2).min(axis=0) < 6).mean() > 0.8:
            return pixels, greys[0], 0.0, False

    # A closely cropped mark may cover most of the border, while a mark on dark paper seldom reaches it.
    # So a little white there is the paper.
    white = border.min(axis=1) > 215
    maybe_inverted = bool(0.04 < white.mean() < 0.7 and white[::48].sum() <= 2)
    if (white.mean() > 0.04 or white[::48].sum() >= 2) and not reverse:
        members = border[white]
    else:
        border = border[~white]
        cell = (border // 32) @ 8.0 ** np.arange(border.shape[1])
        common = border[cell == np.bincount(cell.astype(int)).argmax()].mean(axis=0)
        members = border[np.abs(border - common).max(axis=1) < SAME_COLOUR]
    return pixels, np.median(members, axis=0), min(noise, 12.0), maybe_inverted


def _quadratic_terms(x: Numbers, y: Numbers) -> Numbers:
    return np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1)
