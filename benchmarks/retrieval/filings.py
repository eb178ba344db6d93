"""A device made into a whole trademark, with the frames and lettering that registers are full of."""

from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

from benchmarks.drawings import Drawing
from benchmarks.retrieval.layers import (
    BLACK,
    WHITE,
    Colour,
    dark,
    flattened,
    inked,
    joined,
    light,
    overlaid,
    resized,
    trimmed,
)
from benchmarks.retrieval.lettering import Letterer
from benchmarks.retrieval.reproduction import reproduced
from benchmarks.retrieval.shapes import FRAMES, drawn, framed, holding_scale

DEVICE_SIDE = 240  # pixels; the sizes of lettering and gaps below go with it


def mask_of(drawing: Drawing, side: int = DEVICE_SIDE) -> Image.Image:
    return trimmed(drawing.render(side).getchannel("A"))


def filing(device: Drawing, rng: Random, letterer: Letterer) -> Image.Image:
    """The device distorted and restyled, in a seal, badge or frame, crowded by words, and reproduced."""
    mask = _distorted(mask_of(device), rng)
    holder = rng.choices(["none", "line", "badge", "seal"], [9, 3, 4, 3])[0]
    layer = _styled(mask, rng, (light(rng), light(rng)) if holder == "badge" else (dark(rng), dark(rng)))
    if holder == "seal":
        return reproduced(_seal(layer, rng, letterer), rng)
    if holder != "none":
        layer = framed(layer, rng, dark(rng), filled=holder == "badge")
    if rng.random() < 0.85:
        layer = _worded(trimmed(layer), rng, letterer, rng.choice([BLACK, dark(rng)]), rng.uniform(-10, 20))
    if rng.random() < 0.25:
        sign = letterer.line("TM", 22, BLACK)
        layer = overlaid(layer, sign, (layer.width + sign.width) / 2 + 4, (sign.height - layer.height) / 2)
    return reproduced(layer, rng)


def composite(device: Drawing, companion: Drawing, rng: Random, letterer: Letterer) -> Image.Image:
    """The device unchanged and untouched, among words, perhaps with a second device, perhaps framed."""
    colour = rng.choice([BLACK, BLACK, dark(rng)])
    layer = inked(mask_of(device), colour)
    if rng.random() < 0.15:
        layer = _seal(layer, rng, letterer)
    else:
        layer = _worded(layer, rng, letterer, colour, rng.uniform(16, 45))
        if rng.random() < 0.5:
            second = inked(mask_of(companion, rng.randint(120, 230)), colour)
            sides = ["left", "right"] if layer.width < 2 * layer.height else ["above", "below"]
            layer = joined(layer, second, rng.choice(sides), rng.uniform(20, 50))
        if layer.width < 2 * layer.height and rng.random() < 0.6:
            layer = framed(layer, rng, colour)
    return resized(flattened(trimmed(layer), rng.randint(5, 50)), rng.randint(400, 600))


def _distorted(mask: Image.Image, rng: Random) -> Image.Image:
    mask = mask.resize((round(mask.width * 1.3 ** rng.uniform(-1, 1)), mask.height), Image.Resampling.LANCZOS)
    slant = rng.choice([0, 0, 0, rng.uniform(0.08, 0.22)])
    shift = slant * mask.height
    size, matrix = (round(mask.width + shift), mask.height), (1, slant, -shift, 0, 1, 0)
    return trimmed(mask.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC))


def _styled(mask: Image.Image, rng: Random, colours: tuple[Colour, Colour]) -> Image.Image:
    style = rng.choices(["flat", "glow", "split", "outline", "lined", "shadow"], [6, 4, 3, 2, 1, 2])[0]
    if style in ("glow", "split"):
        if style == "glow":
            ramp = Image.radial_gradient("L")
        else:
            ramp = (
                Image.linear_gradient("L")
                .rotate(rng.choice([0, 90]))
                .point(lambda level: 255 * (level > 127))
            )
        layer = ImageOps.colorize(ramp.resize(mask.size), *colours)
        layer.putalpha(mask)
        return layer
    if style == "shadow":
        return overlaid(inked(mask.point(lambda level: level // 4), BLACK), inked(mask, colours[0]), -6, -6)
    if style in ("outline", "lined"):
        mask = ImageOps.expand(mask, 4)
        inside = mask.filter(ImageFilter.MinFilter(9))
        if style == "lined":  # registers once showed colours by ruling lines across them
            gaps = np.broadcast_to(np.arange(mask.height)[:, None] % 9 > 2, (mask.height, mask.width))
            inside = Image.fromarray(np.asarray(inside) * gaps)
        mask = ImageChops.subtract(mask, inside)
    return inked(mask, colours[0])


def _seal(layer: Image.Image, rng: Random, letterer: Letterer) -> Image.Image:
    """A round seal: the layer in the middle of a band of lettering."""
    circle, colour = FRAMES["circle"], rng.choice([BLACK, dark(rng)])
    inner = holding_scale(circle, layer) * rng.uniform(1.07, 1.2)
    band = inner * rng.uniform(0.35, 0.5)
    if rng.random() < 0.5:
        seal, letters = overlaid(drawn(circle, inner + band, colour), drawn(circle, inner, WHITE)), WHITE
    else:
        seal, letters = (
            overlaid(drawn(circle, inner + band, colour, 8), drawn(circle, inner, colour, 4)),
            colour,
        )
    for below, size in ((False, 0.75 * band), (True, 0.55 * band)):
        seal = overlaid(seal, letterer.arc(inner + band / 2, size, letters, below=below))
    return overlaid(seal, layer)


def _worded(layer: Image.Image, rng: Random, letterer: Letterer, colour: Colour, gap: float) -> Image.Image:
    place = rng.choices(["below", "right", "above", "left", "arc", "banner"], [5, 5, 1, 1, 2, 2])[0]
    size = rng.uniform(55, 125)
    if place == "arc":
        radius = holding_scale(FRAMES["circle"], layer) + gap + 0.3 * size
        return trimmed(overlaid(layer, letterer.arc(radius, 0.7 * size, colour)))
    if place == "banner":
        name = letterer.name(0.7 * size, WHITE)
        banner = Image.new("RGBA", (name.width + 50, name.height + 26), colour)
        return joined(layer, overlaid(banner, name), "below", gap)
    words = letterer.name(size, colour)
    if rng.random() < 0.4:
        words = joined(words, letterer.trade(0.4 * size, colour), "below", 0.15 * size)
    return joined(layer, words, place, gap)
