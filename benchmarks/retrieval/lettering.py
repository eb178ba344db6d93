"""Made-up names, set straight or on an arc."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from benchmarks.retrieval.layers import Colour, inked, overlaid, trimmed

# They come with matplotlib, so the default benchmark is the same on every machine.
DEFAULT_FONTS = [
    Path(matplotlib.get_data_path()) / "fonts" / "ttf" / f"{name}.ttf"
    for name in (
        "cmb10",
        "cmss10",
        "cmtt10",
        "DejaVuSans-Bold",
        "DejaVuSans-BoldOblique",
        "DejaVuSansMono-Bold",
        "DejaVuSerif",
        "DejaVuSerif-BoldItalic",
        "STIXGeneral",
        "STIXGeneralBol",
        "STIXGeneralBolIta",
    )
]
ONSETS = [
    "b",
    "br",
    "c",
    "d",
    "f",
    "g",
    "gr",
    "h",
    "j",
    "k",
    "l",
    "m",
    "n",
    "p",
    "qu",
    "r",
    "s",
    "st",
    "t",
    "v",
    "z",
]
ENDINGS = ["", "", "x", "n", "r", "s", "ck", "y"]
TRADES = [
    "Brewing Co.",
    "Since 1924",
    "Motor Works",
    "Fine Foods",
    "International",
    "Est. 1987",
    "Sportswear",
]


@cache
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


class Letterer:
    """Every call invents a name and picks a font."""

    def __init__(self, fonts: Sequence[Path], rng: Random) -> None:
        self._fonts, self._rng = fonts, rng

    def name(self, size: float, colour: Colour) -> Image.Image:
        """One word, spaced out, condensed or widened."""
        word = self.line(self._word(), size, colour)
        return word.resize((round(word.width * self._rng.uniform(0.75, 1.15)), word.height))

    def trade(self, size: float, colour: Colour) -> Image.Image:
        capitals, trade = self._rng.choice([False, True]), self._rng.choice(TRADES)
        return self.line(trade.upper() if capitals else trade, size, colour)

    def line(self, text: str, size: float, colour: Colour) -> Image.Image:
        font = self._pick(size)
        tracking = size * self._rng.choice([-0.05, 0, 0, 0, 0.08, 0.25])
        mask = Image.new("L", (round(size * (1.4 * len(text) + 2)), round(size * 2.5)))
        x = size / 2
        for letter in text:
            ImageDraw.Draw(mask).text((x, size * 1.6), letter, 255, font, "ls")
            x += font.getlength(letter) + tracking
        return trimmed(inked(mask, colour))

    def arc(self, radius: float, size: float, colour: Colour, *, below: bool = False) -> Image.Image:
        """Capitals centred on a circle about the middle of the result, readable above or below it."""
        text = (self._rng.choice(TRADES) if below else self._word()).upper()
        font = self._pick(size)
        steps = [(font.getlength(letter) + 0.12 * size) / radius for letter in text]
        if sum(steps) > 0.9 * math.pi:
            font = self._pick(size * 0.9 * math.pi / sum(steps))
            steps = [step * 0.9 * math.pi / sum(steps) for step in steps]
        side, sign = round(2 * size), -1 if below else 1
        layer = Image.new("RGBA", (round(2 * radius) + 2 * side,) * 2)
        turn = -sum(steps) / 2
        for letter, step in zip(text, steps, strict=True):
            glyph = Image.new("L", (side, side))
            ImageDraw.Draw(glyph).text((size, size + 0.35 * font.size), letter, 255, font, "ms")
            middle, turn = turn + step / 2, turn + step
            glyph = glyph.rotate(-sign * math.degrees(middle), Image.Resampling.BICUBIC)
            across, down = radius * math.sin(middle), -sign * radius * math.cos(middle)
            layer = overlaid(layer, inked(glyph, colour), across, down)
        return layer

    def _pick(self, size: float) -> ImageFont.FreeTypeFont:
        return _font(self._rng.choice(self._fonts), round(size))

    def _word(self) -> str:
        rng = self._rng
        syllables = [rng.choice(ONSETS) + rng.choice("aeiou") for _ in range(rng.randint(2, 3))]
        return rng.choice([str.upper, str.upper, str.title, str.lower])(
            "".join(syllables) + rng.choice(ENDINGS)
        )
