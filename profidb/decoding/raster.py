"""The pages of raster files, read by Pillow."""

import importlib
import io
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from PIL import ExifTags, Image

from profidb.decoding import animation
from profidb.decoding.bitmap import Bitmap, square_size, upright
from profidb.decoding.limits import MAX_JPEG_SCANS
from profidb.decoding.sheet import check_pages, check_pixels
from profidb.errors import ImageError

_PLUGINS = {"WEBP": "WebP", "JPEG2000": "Jpeg2K"}  # the others are the format's name, capitalised


def sheets(data: bytes, name: str) -> tuple[Iterator[Bitmap], int]:
    """The pages of a file in the named format, and their number."""
    if name == "TIFF":
        from profidb.decoding import tiff

        return tiff.sheets(data)
    image = open_image(data, name)
    if name == "JPEG":
        starts = _jpeg_starts(image)
        return (_jpeg(data[start:]) for start in starts), len(starts)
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
    image = Image.OPEN[name][0](io.BytesIO(data), "")  # Image.open would hide why a header is bad
    check_pixels(*image.size)
    return image


def _still(image: Image.Image) -> Bitmap:
    image.load()
    resolution = (image.info.get("dpi") or image.info.get("aspect")) if image.format == "PNG" else None
    orientation = _orientation(image)
    turned = upright(image, orientation)
    return Bitmap(square_size(image.size, resolution, orientation), lambda _: turned)


def _frame(image: Image.Image, number: int) -> Bitmap:
    image.seek(number)
    return _still(image)


def _orientation(image: Image.Image) -> int | None:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # viewers show an image whose EXIF block is damaged, as it is stored
        return None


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
    orientation = _orientation(header)

    @lru_cache(maxsize=1)
    def load(reduction: int) -> Image.Image:
        image = JpegImageFile(io.BytesIO(data))
        # libjpeg cannot scale a lossless JPEG, and Pillow would overrun its smaller buffer.
        if reduction > 1 and all(table in image.quantization for *_, table in image.layer):
            image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
        image.load()
        return upright(image, orientation)

    return Bitmap(square_size(header.size, None, orientation), lambda n: load(min(n, 8)))


def _scans(data: bytes) -> int:
    """Start-of-scan markers with a possible length, which the bytes of a profile or video seldom are."""
    return sum(data.count(b"\xff\xda\x00" + bytes([6 + 2 * planes, planes])) for planes in range(1, 5))
