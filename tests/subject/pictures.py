"""Drawings of things, by two designers: those of a typeface that comes with matplotlib, and our own."""

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

SIGNS = {
    "anchor": "⚓", "umbrella": "☂", "aeroplane": "✈", "scissors": "✂", "telephone": "☎", "horse": "♞",
    "sun": "☀", "snowflake": "❄", "cat": "🐱", "cup": "☕", "crown": "♛", "envelope": "✉",
}  # fmt: skip


def sign(character, ink="black"):
    picture = Image.new("RGB", (256, 256), "white")
    font = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", 200)
    ImageDraw.Draw(picture).text((128, 128), SIGNS.get(character, character), ink, font, "mm")
    return picture


def striped_umbrella():
    """In colour and tilted, so that it shares no outline with the typeface's."""
    picture = Image.new("RGB", (256, 256), "white")
    pen = ImageDraw.Draw(picture)
    pen.line((128, 30, 128, 205), "saddlebrown", 7)
    pen.arc((92, 183, 132, 225), 0, 180, "saddlebrown", 7)
    for reach, colour in ((104, "crimson"), (62, "gold"), (21, "crimson")):
        pen.pieslice((128 - reach, 42, 128 + reach, 222), 180, 360, colour)
    for left in range(24, 230, 42):
        pen.ellipse((left, 118, left + 41, 146), "white")
    pen.line((128, 118, 128, 150), "saddlebrown", 7)
    return picture.rotate(-25, Image.Resampling.BICUBIC, fillcolor="white")
