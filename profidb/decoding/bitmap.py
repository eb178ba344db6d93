"""One raster page, in any of Pillow's modes."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from profidb.decoding.sheet import Pixels, fit
from profidb.description import Box

_STRIP_PIXELS = 2**21  # big pages are converted a strip at a time, so that only the page itself is large
_DEEP_MODES = {"I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
_WHITE_LEVELS = (1, 255, 4095, 65535)  # a 16-bit or float file often uses only a part of its range
_SQUARE = 0.02  # a pixel whose sides differ by less than this share counts as square
_MAX_ASPECT = 4.2  # of a pixel; a fax has about 2, and beyond this the resolution tags are junk
_TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Bitmap:
    """`load(n)` gives the upright image, which it may reduce up to n times if its codec does that cheaply."""

    vector = False
    may_be_scan = True

    def __init__(self, size: tuple[int, int], load: Callable[[int], Image.Image]) -> None:
        self.width, self.height = size
        self._load = load

    def render(self, box: Box, side: int) -> tuple[Pixels, Box]:
        image = self._load(_power_of_two(max(box[2] - box[0], box[3] - box[1]) / side))
        across, down = image.width / self.width, image.height / self.height
        left, top = int(box[0] * across), int(box[1] * down)
        right = min(image.width, max(left + 1, math.ceil(box[2] * across - 1e-6)))
        bottom = min(image.height, max(top + 1, math.ceil(box[3] * down - 1e-6)))
        box = (left / across, top / down, right / across, bottom / down)

        # Whole factors are several times faster than resampling, and as good.
        factor = math.ceil(max(right - left, bottom - top) / side)
        strips = list(_strips(image, (left, top, right, bottom), factor))
        pixels = strips[0] if len(strips) == 1 else np.concatenate(strips)
        if pixels.ndim == 2:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        if abs(across / down - 1) > _SQUARE:
            longest = max(box[2] - box[0], box[3] - box[1]) * max(across, down) / factor
            pixels = cv2.resize(
                pixels, fit(box, min(side, math.ceil(longest))), interpolation=cv2.INTER_LINEAR
            )
        return pixels, box


def exif_orientation(image: Image.Image) -> int | None:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # viewers show an image whose EXIF block is damaged, as it is stored
        return None


def upright(image: Image.Image, orientation: int | None) -> Image.Image:
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def square_size(stored: tuple[int, int], resolution: Any, orientation: int | None) -> tuple[int, int]:
    """The upright size in square pixels: the coarser direction of the (x, y) resolution is stretched."""
    width, height = stored
    with suppress(TypeError, ZeroDivisionError):
        aspect = float(resolution[0]) / float(resolution[1])
        if 1 / _MAX_ASPECT < aspect < _MAX_ASPECT and not math.isclose(aspect, 1, rel_tol=_SQUARE):
            width, height = round(width * max(1, 1 / aspect)), round(height * max(1, aspect))
    return (height, width) if orientation in (5, 6, 7, 8) else (width, height)


def white_level(highest: float) -> float:
    """What stands for white among samples of unknown depth. Resampling leaves floats a little over 1."""
    return next((level for level in _WHITE_LEVELS if highest < level + 0.5), highest)


def _power_of_two(ratio: float) -> int:
    return 2 ** max(0, math.ceil(math.log2(ratio)))


def _strips(image: Image.Image, box: tuple[int, int, int, int], factor: int) -> Iterator[Pixels]:
    left, top, right, bottom = box
    levels = _levels(image) if image.mode in _DEEP_MODES else None
    step = factor * max(1, _STRIP_PIXELS // (factor * (right - left)))
    for row in range(top, bottom, step):
        part = (left, row, right, min(bottom, row + step))
        strip = image if part == (0, 0, *image.size) else image.crop(part)
        strip = _plain(_eight_bits(strip, *levels) if levels else strip)
        yield np.array(strip.reduce(factor) if factor > 1 else strip)


def _plain(image: Image.Image) -> Image.Image:
    """As L, RGB or RGBa."""
    if image.mode == "La":
        grey, alpha = image.split()
        return Image.merge("RGBa", (grey, grey, grey, alpha))
    if image.mode == "RGBa":
        return image
    if image.has_transparency_data:
        return (image if image.mode == "RGBA" else image.convert("RGBA")).convert("RGBa")
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _levels(image: Image.Image) -> tuple[float, float]:
    """The values of black and white in an image of more than eight bits, which Pillow would clip."""
    low, high = 0.0, 0.0
    step = max(1, _STRIP_PIXELS // image.width)
    for row in range(0, image.height, step):
        values = np.asarray(image.crop((0, row, image.width, min(image.height, row + step))))
        values = np.nan_to_num(values, posinf=0, neginf=0)
        low, high = min(low, float(values.min())), max(high, float(values.max()))
    high = white_level(high)
    return (high, low) if image.info.get("white_is_zero") else (low, high)


def _eight_bits(image: Image.Image, black: float, white: float) -> Image.Image:
    values = np.asarray(image)
    scaled = np.nan_to_num((values.astype(np.float32) - black) * (255 / (white - black)), nan=255)
    grey = np.rint(scaled.clip(0, 255)).astype(np.uint8)
    if "transparency" not in image.info:
        return Image.fromarray(grey)
    return Image.fromarray(np.dstack([grey, (values != image.info["transparency"]) * np.uint8(255)]))
