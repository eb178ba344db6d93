"""From a file's sheets to a picture: which pages count, where they lie, and how much of each is kept."""

import math
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

import cv2
import numpy as np
from PIL import Image

from profidb.decoding import raster
from profidb.decoding.background import WHITE, flatten
from profidb.decoding.formats import identify, why_unreadable
from profidb.decoding.ink import ink_box
from profidb.decoding.limits import MAX_BYTES, MAX_PIXELS, TOO_LARGE
from profidb.decoding.sheet import Sheet, fit
from profidb.decoding.warning_filter import ignoring
from profidb.description import Box
from profidb.errors import ImageError, InvalidArgumentError, NoShapesError, ProfidbError
from profidb.picture import Page, Picture

MAX_SIDE = 768
_SVG_AREA = 352 * 352  # pixels to draw an SVG at: more would be slower, and extraction uses fewer
# Zooming in stops once the ink covers this many pixels, or this share of the rendering's longer side.
_ENOUGH_AREA = 256 * 256
_ENOUGH_SHARE = 0.7
_BORDER = 3  # pixels
_PAPER_SHAPES = (1.25, 1.7)  # height over width of Letter, A4 and Legal, allowing for a scanner's margins
_PAPER_PIXELS = 1600  # A4 at 150 dpi has 1754
_ZOOM_STEPS = 3  # the first rendering of a huge canvas shows only roughly where a thin mark is


def decode(data: bytes, crop: Box | None) -> Picture:
    if crop is not None:
        crop = _valid(crop)
    pages, width, height = [], 0, 0
    with _reading(data) as sheets:
        for sheet, page in sheets:
            box: Box = (0, 0, sheet.width, sheet.height)
            if crop is not None:
                box = (
                    max(0, crop[0]),
                    max(0, crop[1] - height),
                    min(box[2], crop[2]),
                    min(box[3], crop[3] - height),
                )
            if box[0] < box[2] and box[1] < box[3]:
                page = page if page and crop is None else _trimmed(sheet, box)
                left, top, right, bottom = page.box
                pages.append(Page(page.pixels, (left, top + height, right, bottom + height)))
            width, height = max(width, sheet.width), height + sheet.height
    if not pages:
        raise InvalidArgumentError(f"the crop lies outside the image, which has {width} × {height} pixels")
    return Picture(width, height, tuple(pages))


def preview(data: bytes, side: int) -> Image.Image:
    drawn, width, height, vector = [], 0, 0, False
    with _reading(data) as sheets:
        for sheet, _ in sheets:
            # A bitmap is reduced by a whole factor, which may give as little as half of what is asked.
            pixels, _ = sheet.render((0, 0, sheet.width, sheet.height), side if sheet.vector else 2 * side)
            image = Image.fromarray(flatten(pixels)[0])
            image.thumbnail((side, side))
            drawn.append((image, sheet.width, height, height + sheet.height))
            width, height, vector = max(width, sheet.width), height + sheet.height, sheet.vector
    size = fit((0, 0, width, height), side if vector else min(side, max(width, height)))
    whole = Image.new("RGB", size, "white")
    for image, right, top, bottom in drawn:
        top, bottom = round(top * size[1] / height), round(bottom * size[1] / height)
        whole.paste(image.resize((max(1, round(right * size[0] / width)), max(1, bottom - top))), (0, top))
    return whole


def _valid(crop: Box) -> Box:
    try:
        left, top, right, bottom = map(float, crop)
    except TypeError, ValueError:
        left = top = right = bottom = math.nan
    if not (left < right and top < bottom):
        raise InvalidArgumentError(f"a crop is left, top, right and bottom, in that order, not {crop!r}")
    return left, top, right, bottom


@contextmanager
def _reading(data: bytes) -> Iterator[Iterator[tuple[Sheet, Page | None]]]:
    """The distinct sheets. Codecs decode lazily, so errors in the `with` block become ImageError too."""
    if len(data) > MAX_BYTES:
        raise ImageError(TOO_LARGE)
    found = identify(data)
    if found is None or found.media_type is None:
        raise ImageError(why_unreadable(data))
    try:
        # Pillow warns of a bomb at A4 and 1200 dpi, which is within our own limits.
        with ignoring(Image.DecompressionBombWarning), closing(_distinct(data, found.name)) as sheets:
            yield sheets
    except ProfidbError, MemoryError, ImportError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"it has more than the limit of {MAX_PIXELS // 10**6} million pixels") from error
    except Exception as error:  # each codec has its own kinds, and lets others through
        raise ImageError(why_unreadable(data, error)) from error


def _open(data: bytes, name: str) -> AbstractContextManager[tuple[Iterator[Sheet], int]]:
    """A file's sheets and their number."""
    if name == "SVG":
        from profidb.decoding.svg import Svg

        return nullcontext((iter([Svg(data)]), 1))
    if name == "PDF":
        from profidb.decoding import pdf

        return pdf.sheets(data)
    return nullcontext(raster.sheets(data, name))


def _distinct(data: bytes, name: str) -> Generator[tuple[Sheet, Page | None]]:
    """Each sheet that is neither blank nor a repeat, with its Page if that had to be made to find out."""
    kept: list[Page] = []
    with _open(data, name) as (sheets, count):
        for sheet in sheets:
            if count == 1:
                yield sheet, None
                return
            page = _trimmed(sheet, (0, 0, sheet.width, sheet.height))
            if ink_box(page.pixels) and not any(np.array_equal(page.pixels, other.pixels) for other in kept):
                kept.append(page)
                yield sheet, page
    if not kept:
        raise NoShapesError


def _side(sheet: Sheet, box: Box) -> int:
    """The longer side to render at. A scan gets the most pixels, which help to tell the mark from dust."""
    short, long = sorted((box[2] - box[0], box[3] - box[1]))
    return MAX_SIDE if sheet.may_be_scan else min(MAX_SIDE, round(math.sqrt(_SVG_AREA * long / short)))


def _is_paper(sheet: Sheet, box: Box) -> bool:
    """Whether the box is the whole of what may be a scanned sheet of paper."""
    short, long = sorted((sheet.width, sheet.height))
    whole = box == (0, 0, sheet.width, sheet.height)
    large = long >= (MAX_SIDE if sheet.vector else _PAPER_PIXELS)
    return whole and sheet.may_be_scan and large and _PAPER_SHAPES[0] <= long / short <= _PAPER_SHAPES[1]


def _trimmed(sheet: Sheet, box: Box) -> Page:
    """A small box as it is; a big one trimmed to its ink, zooming in while that gains detail."""
    for _ in range(_ZOOM_STEPS):
        scanned = _is_paper(sheet, box)
        pixels, box = sheet.render(box, _side(sheet, box))
        pixels, background = flatten(pixels)
        across, down = (box[2] - box[0]) / pixels.shape[1], (box[3] - box[1]) / pixels.shape[0]
        if not sheet.vector and max(box[2] - box[0], box[3] - box[1]) <= MAX_SIDE:
            break
        ink = ink_box(pixels, dusty=sheet.may_be_scan, paper=scanned)
        if ink is None:
            pixels = cv2.medianBlur(pixels, 5)  # without its dust, so that it counts as blank
            break
        left, top, right, bottom = ink
        box = (box[0] + left * across, box[1] + top * down, box[0] + right * across, box[1] + bottom * down)
        view = max(pixels.shape)
        pixels = np.ascontiguousarray(pixels[top:bottom, left:right])
        if (right - left) * (bottom - top) >= _ENOUGH_AREA or max(pixels.shape) >= _ENOUGH_SHARE * view:
            break
    if background != WHITE:
        # Without a border, the corners of background around a tightly cropped mark would pass for shapes.
        pixels = cv2.copyMakeBorder(
            pixels, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_CONSTANT, value=background
        )
        wider, taller = _BORDER * across, _BORDER * down
        box = (box[0] - wider, box[1] - taller, box[2] + wider, box[3] + taller)
    return Page(pixels, box)
