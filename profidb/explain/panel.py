"""A square view of a mark to draw on."""

from collections.abc import Sequence

import shapely
from PIL import Image, ImageColor, ImageDraw

from profidb.explain import labels
from profidb.explain.drawing import OVERSAMPLING, PAPER, Drawable, thumbnail
from profidb.explain.fonts import bold

Point = Sequence[float]

MARGIN = 0.07  # of the view's side
LARGEST_BACKDROP = 3000  # pixels a side, reached by a small mark on a big page


class Panel:
    """Takes points in the picture's pixels, and widths and sizes in the panel's."""

    def __init__(self, box: Sequence[float], side: int, margin: float = MARGIN) -> None:
        left, top, right, bottom = box
        self._span = max(right - left, bottom - top, 1e-6) / (1 - 2 * margin)
        self._corner = (left + right - self._span) / 2, (top + bottom - self._span) / 2
        self._image = Image.new("RGB", (side * OVERSAMPLING,) * 2, PAPER)
        self._scale = self._image.width / self._span
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def backdrop(self, source: Drawable, width: int, height: int, strength: float = 1) -> None:
        """Show the picture, which has this size, behind what is drawn afterwards."""
        picture = thumbnail(source, min(LARGEST_BACKDROP, max(1, round(max(width, height) * self._scale))))
        (x, y), span = self._corner, self._span
        across, down = picture.width / width, picture.height / height
        view = picture.transform(
            self._image.size,
            Image.Transform.EXTENT,
            (x * across, y * down, (x + span) * across, (y + span) * down),
            Image.Resampling.BICUBIC,
            fillcolor=PAPER,
        )
        self._image.paste(Image.blend(self._image, view, strength))

    def region(self, region: shapely.Geometry, colour: str, fill: float = 0, width: float = 2) -> None:
        for piece in shapely.get_parts(region):
            corners = list(piece.exterior.coords)
            if fill:
                tint = (*ImageColor.getrgb(colour), round(255 * fill))
                self._pen.polygon([self._at(corner) for corner in corners], fill=tint)
            if width:
                self.line(corners + corners[1:2], colour, width)

    def line(self, points: Sequence[Point], colour: str, width: float, opacity: float = 1) -> None:
        tint = (*ImageColor.getrgb(colour), round(255 * opacity))
        self._pen.line([self._at(point) for point in points], tint, round(width * OVERSAMPLING), "curve")

    def frame(self, box: Sequence[float], colour: str) -> None:
        """A frame just outside a box."""
        (left, top), (right, bottom), gap = self._at(box[:2]), self._at(box[2:]), 5 * OVERSAMPLING
        corners = (left - gap, top - gap, right + gap, bottom + gap)
        self._pen.rounded_rectangle(
            corners, gap, outline=PAPER, width=3 * OVERSAMPLING
        )  # shows on any ground
        self._pen.rounded_rectangle(corners, gap, outline=colour, width=2 * OVERSAMPLING)

    def badges(self, badges: Sequence[tuple[Point, Point, int, str]]) -> None:
        """Numbered dots: a label and an anchor from `place_labels`, a number and a colour for each.

        One that had no room on its object gets a line to it. Lines come first, so that none crosses a number.
        """
        reach = labels.RADIUS * (1 - 2 * MARGIN) * self._image.width
        for label, anchor, _, colour in badges:
            if label != anchor:
                self.line([label, anchor], colour, 1.5)
        for label, _, number, colour in badges:
            self._pen.circle(self._at(label), reach, fill=colour, outline=PAPER, width=OVERSAMPLING)
            self._pen.text(self._at(label), str(number), PAPER, bold(round(1.05 * reach)), "mm")

    def finished(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)

    def _at(self, point: Point) -> tuple[float, float]:
        return (point[0] - self._corner[0]) * self._scale, (point[1] - self._corner[1]) * self._scale
