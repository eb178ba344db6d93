"""What is common: parts of real marks, and of made-up icons, lettering, frames and primitives."""

import random
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.fit.formula import Parts
from benchmarks.fit.samples import Family, Lettering, as_page, on_white, word
from benchmarks.fit.weights import measures_of, parts_of
from benchmarks.retrieval.filings import filing
from benchmarks.retrieval.lettering import Letterer
from profidb.channels.drawing.arrays import Numbers, Pixels
from profidb.channels.drawing.objects.classes import primitive
from profidb.description import GEOMETRIC_CLASSES
from profidb.errors import NoShapesError

MARKS = 2000
PARTS = 3072  # of each of the two sorts


def mark(family: Family, fonts: list[str], seed: int) -> Pixels:
    rng = random.Random(seed)
    kind = rng.random()
    if kind > 0.84:
        filed = filing(family.styles[0], rng, Letterer([Path(font) for font in fonts], rng))
        return np.asarray(filed.convert("RGB"))
    if kind < 0.16:
        image = Lettering(word(rng, rng.randint(1, 9)), rng.choice(fonts)).render(300)
    elif kind < 0.30:
        image = _arrangement(rng)
    else:
        image = family.styles[0].render(160)
    steps = [_framed] * (rng.random() < 0.25) + [partial(_with_word, fonts=fonts)] * (
        kind > 0.16 and rng.random() < 0.35
    )
    for step in rng.sample(steps, len(steps)):
        image = step(image, rng)
    return on_white(image)


def _arrangement(rng: random.Random) -> Image.Image:
    """A few primitives, scattered, in a ring or on a grid."""
    image = Image.new("RGBA", (260, 260))
    count, names = (
        rng.choice([1, 1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 10, 12]),
        rng.sample(GEOMETRIC_CLASSES, 2),
    )
    spots = rng.choice(
        [
            [100 * np.exp(2j * np.pi * index / count) for index in range(count)],
            [complex(index % 4, index // 4) * 60 - 90 - 90j for index in rng.sample(range(16), 16)],
            *[[complex(rng.uniform(-100, 100), rng.uniform(-100, 100)) for _ in range(99)]] * 2,
        ]
    )
    placed: list[complex] = []
    for spot in spots:
        if len(placed) < count and all(abs(spot - other) > 48 for other in placed):
            placed.append(spot)
            corners = (primitive(rng.choice(names)) - 0.5) * rng.uniform(24, 44) * (4 if count == 1 else 1)
            corners += (130, 130) if count == 1 else (130 + spot.real, 130 + spot.imag)
            ImageDraw.Draw(image).polygon(corners.ravel().tolist(), "black")
    return image


def _framed(image: Image.Image, rng: random.Random) -> Image.Image:
    side = round(max(image.size) * rng.uniform(1.3, 2.4))
    framed, box, solid = Image.new("RGBA", (side, side)), (0, 0, side - 1, side - 1), rng.random() < 0.6
    radius = side * rng.choice([0, 0.1, 0.2, 0.5, 0.5])
    width = round(side * rng.uniform(0.008, 0.07))
    ImageDraw.Draw(framed).rounded_rectangle(box, radius, "black" if solid else None, "black", width)
    at = (side - image.width) // 2, (side - image.height) // 2
    framed.paste("white" if solid else "black", at, image)
    return framed


def _with_word(image: Image.Image, rng: random.Random, fonts: list[str]) -> Image.Image:
    lettering = Lettering(word(rng, rng.randint(3, 9)), rng.choice(fonts))
    beside, gap = rng.random() < 0.5, rng.randint(2, 30)
    text = lettering.render(round(image.width * (rng.uniform(1.3, 3.5) if beside else rng.uniform(0.8, 2))))
    if beside:
        size = image.width + gap + text.width, max(image.height, text.height)
        places = (0, (size[1] - image.height) // 2), (image.width + gap, (size[1] - text.height) // 2)
    else:
        size = max(image.width, text.width), image.height + gap + text.height
        places = ((size[0] - image.width) // 2, 0), ((size[0] - text.width) // 2, image.height + gap)
    both = Image.new("RGBA", size)
    for piece, place in zip((image, text), places, strict=True):
        both.paste(piece, place)
    return both


def made_up(job: tuple[Family, list[str], int]) -> Parts | None:
    try:
        return Parts.of(measures_of(as_page(mark(*job))))
    except NoShapesError:
        return None


def sample(marks: list[Parts | None]) -> dict[str, Numbers]:
    """The shape vectors of PARTS parts, one column each. No picture can be drawn back from them."""
    parts = Parts.joined([found for found in marks if found])
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(~parts.having("subgraph")))[:PARTS]
    return {"upright": parts.upright[chosen].T, "turned": parts.turned[chosen].T}


def build(families: list[Family], fonts: list[str], real: list[Path], pool: Pool) -> dict[str, Numbers]:
    icons = [family for family in families if not isinstance(family.styles[0], Lettering)]
    jobs = [(family, fonts, seed) for seed, family in enumerate(random.Random(0).sample(icons, MARKS))]
    halves = sample(pool.map(made_up, jobs, 50)), sample([*pool.map(parts_of, real, 50)])
    return {kind: np.hstack([half[kind] for half in halves]) for kind in halves[0]}
