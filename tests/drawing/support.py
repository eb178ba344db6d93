"""Pictures with known contents."""

import json
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from profidb.channels.drawing.describe import describe
from profidb.decoding import decode
from tests import marks

FONT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"
RINGS = [(80, 80), (220, 80), (360, 80), (150, 140), (290, 140)]


def described(picture, format="PNG", **options):
    return describe(decode(marks.encode(picture, format, **options)))


def score(sql, a, b, mode="overall"):
    a, b = (json.dumps(each if isinstance(each, dict) else described(each)) for each in (a, b))
    return sql.execute("SELECT score FROM profidb.compare(%s, %s, %s)", [a, b, mode]).fetchone()[0]


def rings(inks, width=10, size=(440, 220)):
    picture = Image.new("RGB", size, "white")
    for (x, y), ink in zip(RINGS, inks, strict=True):
        ImageDraw.Draw(picture).ellipse((x - 62, y - 62, x + 62, y + 62), outline=ink, width=width)
    return picture


def device(seed, size=200):
    """The mask of a lopsided blob with a shape cut out of it; each seed gives another."""
    chance = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 200)
    radii = 1 + sum(
        chance.uniform(0.05, 0.2) * np.cos(n * angles + chance.uniform(0, 7)) for n in (2, 3, 4, 5)
    )
    corners = size * (0.5 + 0.5j + 0.48 * radii / radii.max() * np.exp(1j * angles))
    mask = Image.new("L", (size, size))
    ImageDraw.Draw(mask).polygon([(z.real, z.imag) for z in corners], 255)
    cut = marks.outline(marks.SHAPES[seed % 5], size * 0.52, size * 0.48, size * 0.11, seed)
    ImageDraw.Draw(mask).polygon(cut, 0)
    return mask.crop(mask.getbbox())


def inked(mask, ink="black", paper="white", margin=20):
    picture = Image.new("RGB", (mask.width + 2 * margin, mask.height + 2 * margin), paper)
    picture.paste(ink, (margin, margin), mask)
    return picture


def worded(picture, side, gap=20, text="Norvale"):
    """The picture with a word to its right or below it. A negative gap makes them touch."""
    font = ImageFont.truetype(FONT, 70 if side == "right" else 48)
    page = Image.new("RGB", (picture.width + 500, picture.height + 200), "white")
    page.paste(picture, (100, 50))
    at = (100 + picture.width + gap, 50 + picture.height / 2), "lm"
    if side == "below":
        at = (100 + picture.width / 2, 50 + picture.height + gap), "mt"
    ImageDraw.Draw(page).text(at[0], text, "black", font, at[1])
    return page


def framed(picture, width=6):
    side = round(1.5 * max(picture.size))
    page = Image.new("RGB", (side, side), "white")
    page.paste(picture, ((side - picture.width) // 2, (side - picture.height) // 2))
    ImageDraw.Draw(page).ellipse((2, 2, side - 3, side - 3), outline="black", width=width)
    return page


def tiled(mask, ink="white", tile="#c62828"):
    page = Image.new("RGB", (340, 340), "white")
    ImageDraw.Draw(page).rounded_rectangle((10, 10, 330, 330), 60, tile)
    page.paste(ink, (170 - mask.width // 2, 170 - mask.height // 2), mask)
    return page


def lined(mask, period=7):
    """Hatched inside an outline, as registers once showed colours."""
    mask = ImageOps.expand(mask, 6)
    inside = np.asarray(mask.filter(ImageFilter.MinFilter(7))) > 127
    gaps = inside & (np.arange(mask.height)[:, None] % period > 1)
    return inked(Image.fromarray(np.asarray(mask) * ~gaps))
