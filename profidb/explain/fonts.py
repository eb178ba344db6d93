"""Fonts for objects' numbers and the demo's marks, which are the same on every machine."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from PIL import ImageFont

# Found without importing matplotlib, which is slow.
FONT_FOLDER = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")))


@cache
def bold(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FOLDER / "DejaVuSans-Bold.ttf", size)
