"""Small operations on transparent (RGBA) pictures and on masks."""

import colorsys
from random import Random

from PIL import Image, ImageOps

Colour = tuple[int, int, int]
BLACK: Colour = (0, 0, 0)
WHITE: Colour = (255, 255, 255)


def _colour(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(255 * level) for level in colorsys.hsv_to_rgb(hue, saturation, value))
    return red, green, blue


def dark(rng: Random) -> Colour:
    return _colour(rng.random(), rng.uniform(0.5, 1), rng.uniform(0.15, 0.62))


def light(rng: Random) -> Colour:
    return WHITE if rng.random() < 0.6 else _colour(rng.random(), rng.uniform(0.1, 0.4), 1)


def trimmed(layer: Image.Image) -> Image.Image:
    return layer.crop(layer.getbbox())


def inked(mask: Image.Image, colour: Colour) -> Image.Image:
    layer = Image.new("RGBA", mask.size, colour)
    layer.putalpha(mask)
    return layer


def overlaid(base: Image.Image, top: Image.Image, across: float = 0, down: float = 0) -> Image.Image:
    """`top` over `base`, its centre so far from the centre of `base`, on a canvas that holds both."""
    left = round((base.width - top.width) / 2 + across)
    upper = round((base.height - top.height) / 2 + down)
    x, y = min(0, left), min(0, upper)
    size = (max(base.width, left + top.width) - x, max(base.height, upper + top.height) - y)
    canvas = Image.new("RGBA", size)
    canvas.alpha_composite(base, (-x, -y))
    canvas.alpha_composite(top, (left - x, upper - y))
    return canvas


def joined(base: Image.Image, other: Image.Image, side: str, gap: float) -> Image.Image:
    """`other` to the left or right of `base`, or above or below it. A negative gap makes them overlap."""
    across, down = {"left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}[side]
    reach_x, reach_y = (base.width + other.width) / 2 + gap, (base.height + other.height) / 2 + gap
    return overlaid(base, other, across * reach_x, down * reach_y)


def flattened(layer: Image.Image, margin: int = 0, paper: Colour = WHITE) -> Image.Image:
    page = Image.alpha_composite(Image.new("RGBA", layer.size, paper), layer)
    return ImageOps.expand(page.convert("RGB"), margin, paper)


def resized(image: Image.Image, side: int) -> Image.Image:
    return ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS)
