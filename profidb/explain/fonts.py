"""Fonts that are the same on every machine."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from PIL import ImageFont

# Matplotlib's fonts cover Latin, Greek and Cyrillic, unlike Pillow's own. Importing it is slow.
FONT_FOLDER = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FOLDER / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), size)
