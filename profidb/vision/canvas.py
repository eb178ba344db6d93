"""Find a page's paper and ink, and bring the mark to one working size."""

from dataclasses import dataclass

import cv2
import numpy as np

from profidb.errors import NoShapesError
from profidb.picture import Page
from profidb.vision.arrays import Mask, Numbers, Pixels, Points, grown, strongest

# Working size. Smaller loses devices beside long words; larger costs time and finds no more.
AREA = 232 * 232
LONGEST_SIDE = 520
MOST_ENLARGED = 1.8
# With so little ink for its size, such as a thin frame around small words, a mark is looked at more closely.
SPARSE, SPARSE_ZOOM = 0.18, 1.4
MARGIN = 4  # of paper, so that a mark cut tight still has an outline

FAINTEST_INK = 20  # grey levels from the paper; JPEG ringing at quality 50 stays below it
SAME_COLOUR = 24
DUST = 0.002  # share of the ink below which an outlying speck does not widen the mark


@dataclass(frozen=True)
class Canvas:
    """A mark at working size, on plain paper."""

    pixels: Pixels  # grey, or RGB if the mark has colour
    paper: Numbers  # one value a channel
    faintest: float  # the least contrast that is not noise
    origin: Numbers  # where the corner of pixel (0, 0) lies in the picture
    step: Numbers  # picture pixels per canvas pixel, in x and y

    def to_picture(self, points: Points) -> Points:
        return (points + 0.5) * self.step + self.origin


def prepare(page: Page) -> Canvas:
    """Crop a page to its ink and resize it."""
    pixels = _without_colour(page.pixels)
    pixels, paper, noise = _on_even_paper(pixels)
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
    return Canvas(pixels, paper, faintest, corner + unit * (left, top) - MARGIN * step, step)


def working_scale(width: float, height: float) -> float:
    return min((AREA / (width * height)) ** 0.5, LONGEST_SIDE / max(width, height))


def contrast(pixels: Pixels, colour: Numbers) -> Pixels:
    """How far each pixel is from a colour, in its most different channel."""
    table = np.abs(np.arange(256)[:, None] - colour.round()).astype(np.uint8)
    return strongest(cv2.LUT(pixels, table.reshape(256, 1, -1)))


def ink(distance: Pixels, faintest: float) -> Mask:
    """Cut at half the local contrast, so that pale and dark shapes both keep their true outlines."""
    return ((distance > faintest) & (distance > grown(distance, 2) >> 1)).view(np.uint8)


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    # Area averaging is only quick for whole factors, so halve first and interpolate the rest.
    while pixels.shape[1] >= 1.7 * size[0] and min(pixels.shape[:2]) >= 2:
        rows, columns = pixels.shape[:2]
        pixels = cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def _without_colour(pixels: Pixels) -> Pixels:
    """One channel where three say the same."""
    red, green, blue = cv2.split(pixels)
    tint = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF))
    return green if tint <= 6 else pixels


def _on_even_paper(pixels: Pixels) -> tuple[Pixels, Numbers, float]:
    """The pixels with any slope in the paper taken out, the paper's colour, and its noise."""
    rows, columns = pixels.shape[:2]
    along, edge = np.linspace(0, 1, 48, endpoint=False), np.ones(48)
    x = np.concatenate([along, edge, 1 - along, 0 * edge])
    y = np.concatenate([0 * edge, along, edge, 1 - along])
    border = pixels[(y * (rows - 1)).round().astype(int), (x * (columns - 1)).round().astype(int)]
    border = border.reshape(len(x), -1).astype(np.float32)
    if (border == border[0]).all():
        return pixels, border[0], 0.0

    steps = np.abs(np.diff(border, axis=0)).max(axis=1)
    noise = float(np.median(steps))
    if (
        np.ptp(border, axis=0).max() > SAME_COLOUR + 6 * noise
        and (steps > SAME_COLOUR + 4 * noise).mean() < 0.03
    ):
        # The border varies without edges: shading, as in a photographed page or a gradient backdrop.
        terms = np.stack([np.ones(len(x)), x, y, x * y], axis=1)
        fit = np.linalg.lstsq(terms, border, rcond=None)[0]
        if np.quantile(np.abs(terms @ fit - border), 0.9) < SAME_COLOUR / 2 + 2 * noise:
            u, v = np.meshgrid(np.linspace(0, 1, 32), np.linspace(0, 1, 32))
            paper = border.mean(axis=0)
            slope = (np.stack([np.ones_like(u), u, v, u * v], axis=2) @ fit - paper).astype(np.float32)
            return cv2.subtract(pixels, cv2.resize(slope, (columns, rows)), dtype=cv2.CV_8U), paper, noise

    # A mark cut tight may cover most of the border, while a mark on dark paper seldom reaches it.
    # So a little white there is the paper.
    white = border.min(axis=1) > 215
    if white.mean() > 0.04 or white[::48].sum() >= 2:
        members = border[white]
    else:
        cell = (border // 32) @ 8.0 ** np.arange(border.shape[1])
        common = border[cell == np.bincount(cell.astype(int)).argmax()].mean(axis=0)
        members = border[np.abs(border - common).max(axis=1) < SAME_COLOUR]
    return pixels, np.median(members, axis=0), min(noise, 12.0)


def _ink_box(mask: Mask) -> tuple[int, int, int, int]:
    spans = [_span(cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()) for axis in (0, 1)]
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def _span(profile: Numbers) -> tuple[int, int]:
    """From the first to the last ink of a profile, less dust that lies apart."""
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
