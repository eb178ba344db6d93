"""Find a page's paper and ink, and bring the mark to one working size."""

from dataclasses import dataclass

import cv2
import numpy as np

from profidb.channels.drawing.arrays import Mask, Numbers, Pixels, Points, grown, strongest
from profidb.channels.drawing.segmentation import background
from profidb.errors import NoShapesError
from profidb.picture import Page

# Working size. Smaller loses devices beside long words; larger costs time and finds no more.
AREA = 232 * 232
LONGEST_SIDE = 520
MOST_ENLARGED = 1.8
# With so little ink for its size, such as a thin frame around small words, a mark is looked at more closely.
SPARSE, SPARSE_ZOOM = 0.18, 1.4
MARGIN = 4  # pixels of paper around the mark, so that a closely cropped one still has an outline

FAINTEST_INK = 20  # grey levels from the paper; JPEG ringing at quality 50 stays below it
DUST = 0.002  # share of the ink below which an outlying speck does not widen the mark


@dataclass(frozen=True)
class Canvas:
    """A mark at working size, on plain paper."""

    pixels: Pixels  # grey, or RGB if the mark has colour
    paper: Numbers  # one value a channel
    faintest: float  # the least contrast that is not noise
    origin: Numbers  # where the corner of pixel (0, 0) lies in the picture
    step: Numbers  # picture pixels per canvas pixel, in x and y
    maybe_inverted: bool = False  # cropped so closely that the ink may really be a dark background

    def to_picture(self, points: Points) -> Points:
        return (points + 0.5) * self.step + self.origin


def prepare(page: Page, reverse: bool = False) -> Canvas:
    """Crop a page to its ink and resize it. `reverse` swaps ink and paper: see `maybe_inverted`."""
    pixels, paper, noise, maybe_inverted = background.find_paper(
        background.without_border_lines(_without_colour(page.pixels)), reverse
    )
    pixels = background.without_glare(pixels, paper)
    distance = contrast(pixels, paper)
    if noise > 2:
        distance = cv2.blur(distance, (3, 3))
    peak = float(distance.max())
    # A faint mark on clean paper is still a mark.
    faintest = max(min(FAINTEST_INK, peak / 2), 3 * noise, 6)
    inked = (distance > max(faintest, peak / 8)).view(np.uint8)
    left, top, right, bottom = _ink_box(inked)

    width, height = right - left, bottom - top
    scale = working_scale(width, height)
    if scale < 1 and cv2.countNonZero(inked) < SPARSE * width * height:
        scale = min(SPARSE_ZOOM * scale, 1)
    elif scale > 0.5:
        # Enlarging a small or blurred mark would widen its edges until they passed for shapes.
        steepest = cv2.morphologyEx(distance, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max()
        scale = min(scale, max(MOST_ENLARGED * float(steepest) / peak, scale / 3))
    size = max(round(width * scale), 2), max(round(height * scale), 2)
    pixels = _resized(pixels[top:bottom, left:right], size)
    if noise > 2:
        pixels = cv2.GaussianBlur(pixels, (3, 3), 0)
    pixels = cv2.copyMakeBorder(
        pixels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT, value=paper.tolist()
    )

    corner = np.array(page.box[:2], float)
    unit = (np.array(page.box[2:]) - corner) / page.pixels.shape[1::-1]
    step = unit * (width, height) / size
    return Canvas(pixels, paper, faintest, corner + unit * (left, top) - MARGIN * step, step, maybe_inverted)


def working_scale(width: float, height: float) -> float:
    return min((AREA / (width * height)) ** 0.5, LONGEST_SIDE / max(width, height))


def contrast(pixels: Pixels, colour: Numbers) -> Pixels:
    """How far each pixel is from a colour, in its most different channel."""
    table = np.abs(np.arange(256)[:, None] - colour.round()).astype(np.uint8)
    return strongest(cv2.LUT(pixels, table.reshape(256, 1, -1)))


def ink(distance: Pixels, faintest: float) -> Mask:
    """Threshold at half the local contrast, so that pale and dark shapes both keep their true outlines."""
    return ((distance > faintest) & (distance > grown(distance, 2) >> 1)).view(np.uint8)


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    # Area averaging is only quick for whole factors, so halve first and interpolate the rest.
    while pixels.shape[1] >= 1.7 * size[0] and min(pixels.shape[:2]) >= 2:
        rows, columns = pixels.shape[:2]
        pixels = cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def _without_colour(pixels: Pixels) -> Pixels:
    """A single channel if the picture is grey."""
    red, green, blue = cv2.split(pixels)
    tint = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF))
    return green if tint <= 6 else pixels


def _ink_box(mask: Mask) -> tuple[int, int, int, int]:
    spans = [_span(cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()) for axis in (0, 1)]
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def _span(profile: Numbers) -> tuple[int, int]:
    """The range of rows or columns that have ink, leaving out specks far from the rest."""
    inked = np.flatnonzero(profile)
    if not len(inked):
        raise NoShapesError
    total = profile[inked].cumsum()
    apart = np.flatnonzero(inked[1:] - inked[:-1] > 2)
    before = apart[total[apart] < DUST * total[-1]]
    after = apart[total[apart] > (1 - DUST) * total[-1]]
    first = inked[before[-1] + 1] if len(before) else inked[0]
    last = inked[after[0]] if len(after) else inked[-1]
    return max(int(first) - 1, 0), min(int(last) + 2, len(profile))
