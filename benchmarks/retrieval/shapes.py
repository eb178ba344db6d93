"""Plain outlines: the frames that hold marks, and the shapes that arrangements are made of."""

from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from benchmarks.retrieval.layers import Colour, inked, overlaid

Outline = NDArray[np.float64]  # (n, 2) about the origin, y down

TURNS = np.linspace(-np.pi, np.pi, 240, endpoint=False)
SMOOTHING = 2  # Pillow draws polygons without antialiasing, so draw them larger and reduce


def _polar(radii: NDArray[np.float64] | float) -> Outline:
    return np.column_stack([radii * np.sin(TURNS), -radii * np.cos(TURNS)])


def _regular(sides: int) -> Outline:
    return _polar(np.cos(np.pi / sides) / np.cos(TURNS % (2 * np.pi / sides) - np.pi / sides))


def _squircle(power: float) -> Outline:
    return _polar((np.abs(np.sin(TURNS)) ** power + np.abs(np.cos(TURNS)) ** power) ** (-1 / power))


def _shield() -> Outline:
    x, y = _squircle(12).T
    return np.column_stack([0.9 * x * (1 - np.clip(y, 0, 1) ** 2.5), np.where(y > 0, 1.35 * y, 0.85 * y)])


def _heart() -> Outline:
    y = 13 * np.cos(TURNS) - 5 * np.cos(2 * TURNS) - 2 * np.cos(3 * TURNS) - np.cos(4 * TURNS)
    return np.column_stack([16 * np.sin(TURNS) ** 3, -y]) / 17


FRAMES: dict[str, Outline] = {
    "circle": _polar(1),
    "oval": _polar(1) * [1.35, 1],
    "tile": _squircle(6),
    "label": _squircle(40) * [1.3, 1],
    "hexagon": _regular(6),
    "lozenge": _regular(4) * [1.25, 1],
    "shield": _shield(),
    "rosette": _polar(1 + 0.035 * np.cos(20 * TURNS)),
}
PIECES: dict[str, Outline] = {
    "disc": _polar(0.88),
    "block": _squircle(10) * 0.74,
    "triangle": _regular(3),
    "pentagon": _regular(5) * 0.95,
    "lozenge": _regular(4) * [0.8, 1],
    "heart": _heart(),
    "leaf": np.column_stack([0.58 * np.sin(TURNS) * np.abs(np.sin(TURNS)), -np.cos(TURNS)]),
    "flower": _polar(0.8 + 0.18 * np.cos(5 * TURNS)),
    "spark": _polar(1 / (1 + 0.9 * np.abs(np.sin(2 * TURNS)))),
    "gear": _polar(0.82 + 0.11 * np.sign(np.cos(8 * TURNS))),
    "shield": _shield() * 0.75,
}


def drawn(outline: Outline, scale: float, colour: Colour, line: float | None = None) -> Image.Image:
    """The outline filled, or as a line so wide, with its origin in the middle of the result."""
    reach = np.ceil(np.abs(outline).max(axis=0) * scale + (line or 0) + 1).astype(int)
    mask = Image.new("L", tuple(2 * SMOOTHING * reach))
    points = [tuple(point) for point in (outline * scale + reach) * SMOOTHING]
    if line is None:
        ImageDraw.Draw(mask).polygon(points, 255)
    else:
        ImageDraw.Draw(mask).line(points + points[:2], 255, round(line * SMOOTHING), "curve")
    return inked(mask.reduce(SMOOTHING), colour)


def holding_scale(frame: Outline, layer: Image.Image) -> float:
    """The least scale at which a frame about the middle of the layer holds all its ink."""
    rows, columns = np.nonzero(np.asarray(layer.getchannel("A")) > 64)
    x, y = columns - layer.width / 2, rows - layer.height / 2
    edge = np.interp(
        np.arctan2(y, x), np.arctan2(frame[:, 1], frame[:, 0]), np.hypot(*frame.T), period=2 * np.pi
    )
    return float((np.hypot(x, y) / edge).max())


def framed(layer: Image.Image, rng: Random, colour: Colour, *, filled: bool = False) -> Image.Image:
    """The layer on a badge, or inside a single or double line."""
    frame = FRAMES[rng.choice([*FRAMES, "circle"])]
    scale = holding_scale(frame, layer) * rng.uniform(1.07, 1.25)
    if filled:
        return overlaid(drawn(frame, scale, colour), layer)
    line = scale * rng.uniform(0.025, 0.06)
    border = drawn(frame, scale, colour, line)
    if rng.random() < 0.3:
        border = overlaid(drawn(frame, scale + 2.5 * line, colour, line / 2), border)
    return overlaid(border, layer)
