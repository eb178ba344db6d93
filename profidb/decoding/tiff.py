"""The pages of a TIFF. Pillow reads the usual kinds; tifffile those that Pillow refuses or misreads.

tifffile gets its codecs, such as LZW, from imagecodecs.
"""

import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from profidb.decoding.bitmap import Bitmap, square_size, upright, white_level
from profidb.decoding.limits import MAX_PIXELS, MAX_TOTAL_PIXELS
from profidb.decoding.sheet import check_pages, check_pixels, check_total
from profidb.errors import ImageError

_THUMBNAIL_OR_MASK = 0b101  # bits of NewSubfileType
_SUBFILE, _WIDTH, _LENGTH, _COMPRESSION, _PHOTOMETRIC, _ORIENTATION = 254, 256, 257, 259, 262, 274
_SAMPLES, _X_RESOLUTION, _Y_RESOLUTION, _PLANAR = 277, 282, 283, 284
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK = 0, 1, 2, 5
_COLOURS = {_WHITE_IS_ZERO: "L", _BLACK_IS_ZERO: "L", _RGB: "RGB", _CMYK: "CMYK"}
_ASSOCIATED, _UNASSOCIATED = 1, 2  # kinds of alpha
_JPEG, _WEBP = 7, 50001  # compressions
_ROWS = 256  # converted at a time


def sheets(data: bytes) -> tuple[Iterator[Bitmap], int]:
    """The pages and their number."""
    try:
        image = TiffImageFile(io.BytesIO(data))
        numbers = _pages(_headers(image))
    except (SyntaxError, KeyError) as error:
        # An unknown compression is reported by its number alone.
        if "unknown pixel mode" not in str(error) and not str(error).isdigit():
            raise
        return _tifffile_sheets(data)
    return (_page(image, number) for number in numbers), len(numbers)


def _pages(headers: Iterable[tuple[int, int, int]]) -> list[int]:
    """The numbers of the real pages, given each one's NewSubfileType, width and height."""
    numbers, pixels = [], 0
    for number, (kind, width, height) in enumerate(headers):
        check_pages(number // 8)  # a page may bring a few thumbnails
        if not (number and kind & _THUMBNAIL_OR_MASK):
            numbers.append(number)
            pixels += width * height
            check_pixels(width, height)
            check_pages(len(numbers))
    check_total(pixels, MAX_TOTAL_PIXELS)
    return numbers


def _headers(image: TiffImageFile) -> Iterator[tuple[int, int, int]]:
    with suppress(EOFError):
        for number in itertools.count():
            image.seek(number)
            tags = image.tag_v2
            compressed = tags.get(_COMPRESSION, 1) != 1
            planar = tags.get(_PLANAR) == 2 and tags.get(_SAMPLES, 1) > 1
            swapped = compressed and tags.prefix == b"MM" and image.mode in ("F", "I")
            odd_planes = planar and (image.mode in ("LA", "La") or not compressed or tags[_SAMPLES] > 4)
            deep_jpeg = tags.get(_COMPRESSION) == _JPEG and image.mode.startswith("I")
            if swapped or odd_planes or deep_jpeg or tags.get(_COMPRESSION) == _WEBP:
                raise SyntaxError(
                    "unknown pixel mode"
                )  # Pillow would misread it; `sheets` then uses tifffile
            yield tags.get(_SUBFILE, 0), *image.size


def _page(image: TiffImageFile, number: int) -> Bitmap:
    image.seek(number)
    tags = image.tag_v2
    resolution = tags.get(_X_RESOLUTION), tags.get(_Y_RESOLUTION)
    size = square_size((tags[_WIDTH], tags[_LENGTH]), resolution, tags.get(_ORIENTATION))
    image.info["white_is_zero"] = tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO
    image.load()  # which also turns the page upright
    return Bitmap(size, lambda _: image)


def _tifffile_sheets(data: bytes) -> tuple[Iterator[Bitmap], int]:
    import tifffile

    pages: Any = tifffile.TiffFile(io.BytesIO(data)).pages
    numbers = _pages((page.subfiletype, page.imagewidth, page.imagelength) for page in pages)
    for page in (pages[number] for number in numbers):
        readable = page.compression in tifffile.TIFF.DECOMPRESSORS and page.bitspersample >= 8
        if not readable or page.photometric not in _COLOURS or page.nbytes > 4 * MAX_PIXELS:
            raise ImageError(
                f"TIFFs with {page.samplesperpixel} channels of {page.bitspersample} bits in this size, "
                "layout and compression are not supported; save it as PNG"
            )
    return (_tifffile_page(pages[number]) for number in numbers), len(numbers)


def _tifffile_page(page: Any) -> Bitmap:
    planes, _, rows, columns, _ = page.shaped
    samples = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.moveaxis(samples[..., 0], 0, -1) if planes > 1 else samples[0]
    mode = _COLOURS[page.photometric]
    alpha_kind = page.extrasamples[0] if page.extrasamples else None
    has_alpha = alpha_kind in (_ASSOCIATED, _UNASSOCIATED)
    scale = 255 / (255 if page.bitspersample == 8 else white_level(float(np.nanmax(samples))))

    image = Image.new("RGBA" if has_alpha else "RGB", (columns, rows))
    for row in range(0, rows, _ROWS):
        values = np.nan_to_num(samples[row : row + _ROWS].astype(np.float32)) * scale
        colours = values[..., : len(mode)]
        if alpha_kind == _ASSOCIATED:
            colours *= 255 / np.maximum(values[..., len(mode), None], 1)
        if page.photometric == _WHITE_IS_ZERO:
            np.subtract(255, colours, out=colours)
        bands = [
            Image.fromarray(band) for band in np.moveaxis(np.rint(values.clip(0, 255)).astype(np.uint8), 2, 0)
        ]
        strip = Image.merge(mode, bands[: len(mode)]).convert("RGB")
        if has_alpha:
            strip.putalpha(bands[len(mode)])
        image.paste(strip, (0, row))

    orientation = page.tags.valueof(_ORIENTATION)
    image = upright(image, orientation)
    return Bitmap(square_size((columns, rows), page.resolution, orientation), lambda _: image)
