"""Distinct, seeded test marks."""

import io
import math
import random

from PIL import Image, ImageDraw

INKS = ("#111111", "#c62828", "#1565c0", "#2e7d32", "#6a1b9a", "#e65100")
SHAPES = ("circle", "square", "triangle", "star", "cross", "bar")


def outline(shape, x, y, radius, turn=0.0):
    """Corners of one of SHAPES, or of a "heart" or an "arrow", centred on (x, y)."""
    if shape == "bar":
        corners = [(-0.95, -0.2), (0.95, -0.2), (0.95, 0.2), (-0.95, 0.2)]
    elif shape == "cross":
        arm = [0.95 - 0.28j, 0.95 + 0.28j, 0.28 + 0.28j]
        corners = [((z * 1j**i).real, (z * 1j**i).imag) for i in range(4) for z in arm]
    elif shape == "arrow":
        corners = [(-0.9, -0.25), (0.1, -0.25), (0.1, -0.7), (1, 0), (0.1, 0.7), (0.1, 0.25), (-0.9, 0.25)]
    elif shape == "heart":
        steps = [math.tau * i / 60 for i in range(60)]
        heights = [
            13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) for t in steps
        ]
        corners = [(0.9 * math.sin(t) ** 3, -height / 18) for t, height in zip(steps, heights, strict=True)]
    else:
        radii = {"circle": [1] * 48, "square": [1] * 4, "triangle": [1] * 3, "star": [1, 0.42] * 5}[shape]
        angles = [math.tau * (i + 0.5) / len(radii) for i in range(len(radii))]
        corners = [(r * math.sin(a), -r * math.cos(a)) for r, a in zip(radii, angles, strict=True)]
    cos, sin = radius * math.cos(turn), radius * math.sin(turn)
    return [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in corners]


def draw(shapes, size=192, ink="#111111"):
    """A picture of (shape, x, y, radius[, turn]) tuples, given in fractions of its side."""
    picture = Image.new("RGB", (size, size), "white")
    for shape, x, y, radius, *turn in shapes:
        ImageDraw.Draw(picture).polygon(outline(shape, x * size, y * size, radius * size, *turn), fill=ink)
    return picture


def mark(seed, size=192):
    """Three to six separate shapes on white. A seed gives the same mark at every size."""
    chance = random.Random(seed)
    cells = chance.sample([(x, y) for x in (0.2, 0.5, 0.8) for y in (0.2, 0.5, 0.8)], chance.randint(3, 6))
    shapes = [
        (
            chance.choice(SHAPES),
            x + chance.uniform(-0.02, 0.02),
            y + chance.uniform(-0.02, 0.02),
            chance.uniform(0.07, 0.12),
            chance.uniform(0, math.tau),
        )
        for x, y in cells
    ]
    return draw(shapes, size, chance.choice(INKS))


def encode(picture, format="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def png(seed, size=192):
    return encode(mark(seed, size))


def blank(size=64):
    return encode(Image.new("RGB", (size, size), "white"))


def write_marks(folder, seeds, size=192):
    """Save mark-000.png and so on, for a count or a list of seeds, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for seed in range(seeds) if isinstance(seeds, int) else seeds:
        paths.append(folder / f"mark-{seed:03}.png")
        paths[-1].write_bytes(png(seed, size))
    return paths
