"""Fields of general-purpose icons and of lettering, grouped by what they show. No logos are among them."""

import random
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.drawings import STYLE_WORDS, Drawing, Iconify
from benchmarks.fit import restyle
from profidb.channels.drawing.arrays import Numbers, Pixels
from profidb.channels.drawing.parts.regions import Region
from profidb.channels.drawing.segmentation.canvas import prepare
from profidb.channels.drawing.segmentation.segment import segment
from profidb.channels.drawing.vectors import edges, polar_histogram
from profidb.errors import NoShapesError
from profidb.picture import Page

SIDE, MARGIN = 144, 28
SETS_PER_SUBJECT = 4
# Names of a common icon plus a badge or a slash; there are very many, and no mark is like them.
DERIVED = {"off", "slash", "add", "plus", "minus", "remove", "check", "disabled", "arrow", "edit", "dismiss"}


@dataclass(frozen=True)
class Lettering:
    text: str
    font: str

    def render(self, side: int) -> Image.Image:
        font = ImageFont.truetype(self.font, 96)
        left, top, right, bottom = (int(edge) for edge in font.getbbox(self.text))
        image = Image.new("RGBA", (right - left + 2, bottom - top + 2))
        ImageDraw.Draw(image).text((1 - left, 1 - top), self.text, "black", font)
        return ImageOps.contain(image, (side, side))


@dataclass(frozen=True)
class Family:
    """One designer's styles of a subject. Families of one subject are other designers' drawings of it."""

    subject: int
    styles: list[Drawing] | list[Lettering]


def fonts() -> list[str]:
    """Installed text faces, one file each."""
    entries = font_manager.fontManager.ttflist
    unfit = (
        "symbol",
        "dingbat",
        "d05",
        "math",
        "cm",
        "stix",
        "display",
        "emoji",
        "initials",
        "last",
        "keyboard",
    )
    return sorted({entry.fname for entry in entries if not any(word in entry.name.lower() for word in unfit)})


def families(iconify: Iconify, most: int, rng: random.Random) -> list[Family]:
    subjects: dict[str, dict[str, list[Drawing]]] = defaultdict(lambda: defaultdict(list))
    for drawing in iconify.distinct():
        words = [word for word in drawing.name.split("-") if not STYLE_WORDS.fullmatch(word)]
        plain = 0 < len(words) <= 3 and not DERIVED & set(words[1:]) and len(drawing.body) < 6000
        if plain and "<animate" not in drawing.body and "flag" not in drawing.prefix and "tone" not in words:
            subjects["-".join(words)][drawing.prefix.removesuffix("-solid")].append(drawing)

    # Short names drawn by several designers are the plain, distinct things.
    ranked = sorted(
        subjects, key=lambda name: name.count("-") - min(len(subjects[name]), 3) + 2 * rng.random()
    )
    found: list[Family] = []
    for subject, name in enumerate(ranked):
        sets = sorted(subjects[name].values(), key=lambda styles: (len(styles) > 1) + rng.random())
        found += [Family(subject, rng.sample(s, min(len(s), 2))) for s in sets[-SETS_PER_SUBJECT:]]
        if len(found) >= 0.92 * most:
            break
    faces = fonts()
    texts = [*string.ascii_letters, *string.digits] * 2
    while len(found) < most:
        text = texts.pop() if texts else word(rng, rng.choice([2, 2, 3, 3, 4, 5, 7]))
        subject = len(ranked) + int.from_bytes(text.encode()) % 10**9
        found += [Family(subject, [Lettering(text, rng.choice(faces)) for _ in range(2)]) for _ in range(2)]
    return found


def word(rng: random.Random, length: int) -> str:
    letters = "".join(rng.choices(string.ascii_lowercase + "aeiounrst", k=length))
    return rng.choice([letters, letters.upper(), letters.title()])


def on_white(image: Image.Image) -> Pixels:
    side = max(image.size) + 2 * MARGIN
    page = Image.new("RGB", (side, side), "white")
    page.paste(image, ((side - image.width) // 2, (side - image.height) // 2), image)
    return np.asarray(page)


def as_page(pixels: Pixels) -> Page:
    rgb = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return Page(rgb, (0, 0, pixels.shape[1], pixels.shape[0]))


def views(family: Family, rng: np.random.Generator) -> Iterator[Pixels]:
    """Each real style, and as many made-up ones as bring the family to four."""
    real = [on_white(style.render(SIDE)) for style in family.styles]
    yield from real
    for index in range(4 - len(real)):
        pixels = real[index % len(real)]
        if index == 2 or rng.random() < 0.15:
            yield restyle.bent(pixels, 0.6, rng)
        else:
            grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
            mask = restyle.restyled((grey < (int(grey.min()) + 255) // 2).view(np.uint8), rng)
            yield restyle.bent(255 - 255 * mask, 1, rng)


def measure(numbered: tuple[int, Family]) -> tuple[Numbers, Numbers] | None:
    """The four views' fields and stretches, or None if one of them is blank."""
    number, family = numbered
    results = []
    try:
        for pixels in views(family, np.random.default_rng(number)):
            canvas, scene = segment(prepare(as_page(pixels)))
            found = edges.find(canvas.pixels, scene.labels, canvas.faintest)
            results.append(polar_histogram.fields([Region("whole", scene.roots)], scene, found))
    except NoShapesError:
        return None
    fields, stretches = zip(*results, strict=True)
    return np.concatenate(fields).astype(np.float16), np.concatenate(stretches)
