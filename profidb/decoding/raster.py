"""The pages of raster files, read by Pillow.

Its plugins are called directly. `Image.open` would warn of a decompression bomb at A4 and 1200 dpi, and only a
setting shared with the host program turns that off.
"""

import importlib
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from PIL import ExifTags, Image

from profidb.decoding import animation
from profidb.decoding.bitmap import Bitmap
from profidb.decoding.limits import MAX_JPEG_SCANS, MAX_TOTAL_PIXELS
from profidb.decoding.sheet import check_pages, check_pixels, check_total
from profidb.errors import ImageError

Tag = ExifTags.Base

_PLUGINS = {"WEBP": "WebP", "JPEG2000": "Jpeg2K"}  # the others are the format's name, capitalised
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_MAX_ASPECT = 4.2  # of a pixel; a fax has about 2, and beyond this the resolution tags are junk
_THUMBNAIL_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType


def sheets(data: bytes, name: str) -> tuple[Iterator[Bitmap], int]:
    """The pages of a file in the named format, and their number."""
    image = open_image(data, name)
    if name == "JPEG":
        starts = _jpeg_starts(image)
        return (_jpeg(data[start:]) for start in starts), len(starts)
    if name == "TIFF":
        numbers = _tiff_pages(image)
        return (_tiff(image, number) for number in numbers), len(numbers)
    if getattr(image, "is_animated", False):
        numbers = animation.distinct_frames(open_image(data, name))
        return (_frame(image, number) for number in numbers), len(numbers)
    if name == "PNG":
        _mend_colour_key(image, data)
    elif name == "BMP":
        image = _with_bmp_alpha(image, data)
    return iter([_still(image)]), 1


def open_image(data: bytes, name: str) -> Any:
    """The header alone, once it is known to be within the limits."""
    importlib.import_module(f"PIL.{_PLUGINS.get(name, name.capitalize())}ImagePlugin")
    image = Image.OPEN[name][0](io.BytesIO(data), "")
    check_pixels(*image.size)
    return image


def _still(image: Image.Image) -> Bitmap:
    image.load()
    aspect = _aspect(image) if image.format == "PNG" else 1.0
    turn = _turn(image)
    if turn is not None:
        image = image.transpose(turn)
    return Bitmap(_square(image.size, 1 / aspect if _swaps(turn) else aspect), lambda _: image)


def _frame(image: Image.Image, number: int) -> Bitmap:
    image.seek(number)
    return _still(image)


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(image.getexif().get(Tag.Orientation, 1))
    except Exception:  # viewers show an image whose EXIF block is damaged, as it is stored
        return None


def _swaps(turn: Image.Transpose | None) -> bool:
    return turn in (_TURNS[5], _TURNS[6], _TURNS[7], _TURNS[8])


def _aspect(image: Image.Image) -> float:
    """A pixel's height over its width."""
    across, down = image.info.get("dpi") or image.info.get("aspect") or (1, 1)
    return _ratio(across, down)


def _ratio(across: Any, down: Any) -> float:
    with suppress(TypeError, ZeroDivisionError):
        ratio = float(across) / float(down)
        if 1 / _MAX_ASPECT < ratio < _MAX_ASPECT and not math.isclose(ratio, 1, rel_tol=0.02):
            return ratio
    return 1.0


def _square(size: tuple[int, int], aspect: float) -> tuple[int, int]:
    """The size in square pixels, stretching the coarser direction."""
    return round(size[0] * max(1, 1 / aspect)), round(size[1] * max(1, aspect))


def _mend_colour_key(image: Image.Image, data: bytes) -> None:
    """Pillow scales a PNG's samples to eight bits, but not the value that stands for transparent."""
    key, bits = image.info.get("transparency"), data[24]
    if key is not None and image.mode == "L" and key < 2**bits:
        image.info["transparency"] = key * 255 // (2**bits - 1)
    elif key is not None and image.mode == "RGB" and bits == 16:
        image.info["transparency"] = tuple(value >> 8 for value in key)


def _with_bmp_alpha(image: Any, data: bytes) -> Image.Image:
    """Many programs keep alpha in a 32-bit BMP's spare byte; the others leave it zero."""
    codec, _, offset, layout = image.tile[0]
    if codec != "raw" or layout[0] != "BGRX":
        return image
    full = Image.frombytes("RGBA", image.size, memoryview(data)[offset:], "raw", "BGRA", *layout[1:])
    return full if full.getchannel("A").getbbox() else image


def _jpeg_starts(image: Any) -> list[int]:
    """Where an MPO's pictures begin, without the previews and depth or gain maps that cameras add."""
    starts, size = [0], image.size
    check_pages(getattr(image, "n_frames", 1))
    for number in range(1, getattr(image, "n_frames", 1)):
        try:
            image.seek(number)
        except (SyntaxError, ValueError):  # editors drop the other pictures and leave the index
            break
        preview = "Thumbnail" in image.mpinfo[0xB002][number]["Attribute"]["MPType"]
        if not preview and not (image.mode == "L" and image.size < size):
            starts.append(image.offset)
    return starts


def _jpeg(data: bytes) -> Bitmap:
    from PIL.JpegImagePlugin import JpegImageFile

    header = JpegImageFile(io.BytesIO(data))
    check_pixels(*header.size)
    if header.info.get("progressive") and _scans(data) > MAX_JPEG_SCANS:
        raise ImageError(f"the JPEG has more than the limit of {MAX_JPEG_SCANS} scans")
    turn = _turn(header)

    @lru_cache(maxsize=1)
    def load(reduction: int) -> Image.Image:
        image = JpegImageFile(io.BytesIO(data))
        # libjpeg cannot scale a lossless JPEG, and Pillow would overrun its smaller buffer.
        if reduction > 1 and all(table in image.quantization for *_, table in image.layer):
            image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
        image.load()
        return image if turn is None else image.transpose(turn)

    return Bitmap(header.size[::-1] if _swaps(turn) else header.size, lambda n: load(min(n, 8)))


def _scans(data: bytes) -> int:
    """Start-of-scan markers with a possible length, which the bytes of a profile or video seldom are."""
    return sum(data.count(b"\xff\xda\x00" + bytes([6 + 2 * planes, planes])) for planes in range(1, 5))


def _tiff_pages(image: Any) -> list[int]:
    numbers: list[int] = []
    pixels = 0
    with suppress(EOFError):
        for number in range(2**16):
            image.seek(number)
            check_pages(number // 8)  # a page may bring a few thumbnails
            if number and image.tag_v2.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
                continue
            numbers.append(number)
            pixels += image.width * image.height
            check_pixels(*image.size)
            check_pages(len(numbers))
    check_total(pixels, MAX_TOTAL_PIXELS)
    return numbers


def _tiff(image: Any, number: int) -> Bitmap:
    image.seek(number)
    tags = image.tag_v2
    aspect = _ratio(tags.get(Tag.XResolution), tags.get(Tag.YResolution))
    if _swaps(_TURNS.get(tags.get(Tag.Orientation))):
        aspect = 1 / aspect
    image.info["white_is_zero"] = tags.get(Tag.PhotometricInterpretation) == 0
    # Pillow repeats its bomb warning if it has to allocate the page. It turns the page upright itself.
    image.im = Image.new(image.mode, (tags[Tag.ImageWidth], tags[Tag.ImageLength])).im
    image.load()
    return Bitmap(_square(image.size, aspect), lambda _: image)
