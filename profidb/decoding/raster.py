"""The pages of raster files, read by Pillow."""

import importlib
import io
import math
from collections.abc import Iterator
from typing import Any

from PIL import Image

from profidb.decoding import animation, jpeg, png
from profidb.decoding.bitmap import Bitmap, exif_orientation, square_size, upright
from profidb.decoding.limits import MAX_TOTAL_PIXELS
from profidb.decoding.sheet import check_pages, check_pixels, check_total
from profidb.errors import ImageError

_PLUGINS = {"WEBP": "WebP", "JPEG2000": "Jpeg2K"}  # the others are the format's name, capitalised


def sheets(data: bytes, name: str) -> tuple[Iterator[Bitmap], int]:
    """The pages of a file in the named format, and their number."""
    if name == "TIFF":
        from profidb.decoding import tiff

        return tiff.sheets(data)
    if name == "HEIC":
        return _heic_sheets(data)
    data = without_metadata(data, name)
    image = open_image(data, name)
    if name == "JPEG":
        starts = jpeg.picture_starts(image)
        return (jpeg.picture(data[start:]) for start in starts), len(starts)
    if getattr(image, "is_animated", False):
        numbers = animation.distinct_frames(open_image(data, name))
        return (_frame(image, number) for number in numbers), len(numbers)
    if name == "PNG":
        _scale_colour_key(image, data)
    elif name == "BMP":
        image = _with_bmp_alpha(image, data)
    return iter([_still(image)]), 1


def without_metadata(data: bytes, name: str) -> bytes:
    return {"PNG": png.without_metadata, "JPEG": jpeg.without_metadata}.get(name, bytes)(data)


def open_image(data: bytes, name: str) -> Any:
    """The header alone, once it is known to be within the limits."""
    importlib.import_module(f"PIL.{_PLUGINS.get(name, name.capitalize())}ImagePlugin")
    image = Image.OPEN[name][0](io.BytesIO(data), "")  # Image.open would hide why a header is bad
    check_pixels(*image.size)
    return image


def _heic_sheets(data: bytes) -> tuple[Iterator[Bitmap], int]:
    try:
        import pillow_heif  # optional, since its wheels are under the GPL
    except ImportError:
        raise ImageError(
            "HEIC images need `pip install 'profidb[heic]'`; or save it as JPEG or PNG"
        ) from None

    pictures = list(pillow_heif.open_heif(io.BytesIO(data)))  # libheif turns them upright
    check_pages(len(pictures))
    for picture in pictures:
        check_pixels(*picture.size)
    check_total(sum(math.prod(picture.size) for picture in pictures), MAX_TOTAL_PIXELS)
    images = (Image.frombytes(p.mode, p.size, p.data, "raw", p.mode, p.stride) for p in pictures)
    return map(_still, images), len(pictures)


def _still(image: Image.Image) -> Bitmap:
    image.load()
    resolution = (image.info.get("dpi") or image.info.get("aspect")) if image.format == "PNG" else None
    orientation = exif_orientation(image)
    turned = upright(image, orientation)
    return Bitmap(square_size(image.size, resolution, orientation), lambda _: turned)


def _frame(image: Image.Image, number: int) -> Bitmap:
    image.seek(number)
    return _still(image)


def _scale_colour_key(image: Image.Image, data: bytes) -> None:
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
