"""Thumbnails of images, with or without pixels."""

import base64
import io
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from profidb.decoding import preview
from profidb.description import Description
from profidb.errors import InvalidArgumentError

Drawable = bytes | Description  # an original, or the description of an image that has no pixels

OVERSAMPLING = 2  # Pillow does not smooth the edges of what it draws
PAPER, INK, GREY, ACCENT = "#ffffff", "#1c2230", "#667085", "#d6293e"
JPEG_QUALITY = 88
MOST_LETTERS = 300  # more do not fit a thumbnail


def thumbnail(source: Drawable, side: int) -> Image.Image:
    """The whole picture, at most `side` pixels wide and high."""
    if isinstance(source, bytes):
        return preview(source, side)
    if source.get("objects"):
        return draw_description(source, side)
    return lettering(text_of(source) or "No picture", side)


def lettering(words: str, side: int) -> Image.Image:
    """A word mark, set in type in a square."""
    from profidb.explain.typesetting import typeset_picture

    return typeset_picture("words.typ", {"words": words, "side": side}, {})


def text_of(description: Description) -> str:
    """What stands for a mark that has no picture: its words, or the subject that was typed."""
    given: Any = description.get("channels", {})
    return " · ".join(fields["text"] for fields in given.values() if fields.get("text"))[:MOST_LETTERS]


def draw_description(description: Description, side: int) -> Image.Image:
    """The objects in their own colours, each with an edge so that equal colours and white stay visible."""
    width, height = description["width"], description["height"]
    scale = side / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = Image.new("RGB", (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING), PAPER)
    pen, scale = ImageDraw.Draw(image), scale * OVERSAMPLING
    for item in sorted(description["objects"], key=lambda item: -item["area"]):
        corners = [(x * scale, y * scale) for x, y in item["outline"]]
        pen.polygon(corners, fill=item["colour"])
        pen.line(corners + corners[:2], fill="#98a2b3", width=OVERSAMPLING)
    return image.reduce(OVERSAMPLING)


def save_picture(image: Image.Image, path: Path) -> None:
    """In the format that the file's name asks for."""
    if Image.registered_extensions().get(path.suffix.lower()) not in Image.SAVE:
        raise InvalidArgumentError(f"{path}: a picture's name ends in .png, .jpg, .pdf or the like")
    image.save(path)


def jpeg(image: Image.Image) -> bytes:
    """A picture for a page, encoded afresh so that nothing of the user's file but pixels gets in."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=JPEG_QUALITY, subsampling=0, comment=b"")
    return buffer.getvalue()


def data_uri(picture: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(picture).decode()
