"""How a mark reaches a register: as a clean file, a JPEG, a grey or black-and-white scan, or a halftone."""

import io
from random import Random

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from benchmarks.retrieval.layers import WHITE, dark, flattened, inked, light, resized, trimmed


def reproduced(layer: Image.Image, rng: Random) -> Image.Image:
    margin = rng.choice([0, 0, 4, 15, 60])
    way = rng.choices(["clean", "jpeg", "grey", "bilevel", "halftone"], [2, 4, 2, 3, 1])[0]
    if way in ("clean", "jpeg"):
        page = resized(flattened(trimmed(layer), margin), rng.randint(200, 480))
        return page if way == "clean" else compressed(page, rng)
    askew = trimmed(layer.rotate(rng.gauss(0, 1.5), Image.Resampling.BICUBIC, expand=True))
    page = resized(flattened(askew, margin).convert("L"), rng.randint(360, 640))
    return {"grey": grey_scan, "bilevel": bilevel_scan, "halftone": halftone}[way](page, rng)


def altered(mask: Image.Image, rng: Random) -> Image.Image:
    """The same drawing at any angle, perhaps mirrored or light on dark, and poorly copied."""
    if rng.random() < 0.5:
        mask = ImageOps.mirror(mask)
    turned = trimmed(mask.rotate(rng.uniform(-180, 180), Image.Resampling.BICUBIC, expand=True))
    ink, paper = rng.choice([(dark(rng), light(rng)), (light(rng), dark(rng)), (dark(rng), WHITE)])
    page = flattened(inked(turned, ink), rng.randint(6, 70), paper)
    if paper == WHITE and rng.random() < 0.4:
        return bilevel_scan(page.convert("L"), rng)
    return compressed(_noisy(resized(page, rng.randint(128, 340)), rng.uniform(2, 10), rng), rng)


def compressed(page: Image.Image, rng: Random) -> Image.Image:
    saved = io.BytesIO()
    page.save(saved, "JPEG", quality=rng.randint(35, 85))
    return Image.open(saved)


def grey_scan(page: Image.Image, rng: Random) -> Image.Image:
    """Soft, on paper that is neither white nor evenly lit."""
    levels = np.asarray(page.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.3))), float)
    lighting = np.linspace(rng.uniform(0.86, 1), rng.uniform(0.86, 1), page.width)
    lit = Image.fromarray(((25 + 0.88 * levels) * lighting).astype(np.uint8))
    return compressed(_noisy(lit, rng.uniform(2, 6), rng), rng)


def bilevel_scan(page: Image.Image, rng: Random) -> Image.Image:
    """Ragged edges, ink that spreads or starves, and dust."""
    soft = _noisy(
        ImageOps.autocontrast(page).filter(ImageFilter.GaussianBlur(rng.uniform(0.6, 1.2))), 12, rng
    )
    paper = np.asarray(soft) > rng.uniform(140, 180)
    for _ in range(rng.randint(0, 40)):
        row, column, size = rng.randrange(page.height), rng.randrange(page.width), rng.randint(1, 3)
        paper[row : row + size, column : column + size] ^= True
    return Image.fromarray(paper)


def halftone(page: Image.Image, rng: Random) -> Image.Image:
    """Greys become a screen of dots at 45 degrees, as in a printed gazette."""
    rows, columns = np.indices((page.height, page.width)) * (2 * np.pi / rng.uniform(5, 7))
    screen = 128 + 55 * (np.cos(rows + columns) + np.cos(rows - columns))
    return Image.fromarray(np.asarray(ImageOps.autocontrast(page)) > screen)


def _noisy(page: Image.Image, deviation: float, rng: Random) -> Image.Image:
    levels = np.asarray(page, float)
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, deviation, levels.shape)
    return Image.fromarray((levels + noise).clip(0, 255).astype(np.uint8))
