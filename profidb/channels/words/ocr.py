"""Read a mark's main lettering with the PP-OCR detector and recogniser that the rapidocr wheel holds.

rapidocr's own pipeline is made for documents: it enlarges a logo to 736 pixels, pads every line to 320 and
reads the small print. Running the two networks directly takes a fraction of its time and downloads nothing.
"""

import functools
import math
import re
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from profidb.decoding.ink import ink_box
from profidb.decoding.sheet import Pixels
from profidb.picture import Picture

# Sizes were chosen on real marks, as the smallest that read the main words about as well as larger ones.
DETECTOR_AREA = 144 * 144
DETECTOR_STRIDE = 32  # its input's sides are multiples of this
DETECTOR_MARGIN = 6  # it misses letters that touch the edge
TEXT_PIXEL, TEXT_LINE = 0.3, 0.5  # least probability of a pixel, and of a line on average; PP-OCR's defaults
GROWTH = 1.55  # the detector marks the core of a line, which is grown by this times area over perimeter

LINE_HEIGHT = 48  # fixed by the recogniser
COLUMN = 8  # it gives one character, or none, for so many pixels of width
# Its time goes with width, and a long line, which tends to be widely spaced, reads as well when narrowed.
# A line is given the width of a square one times its aspect to this power.
SQUARE_WIDTH, NARROWING = 74, 0.63
WIDTH_BUDGET = 500  # pixels for all lines, about 30 letters; the main line is read whatever its width
NARROWEST = 0.65  # of a line's natural width
WIDEST_LINE = 1600
SMALL_PRINT = 0.33  # of the main line's height
LEAST_CONFIDENCE = 0.65
# A lone letter is more often a device that looks like one.
LEAST_ASPECT = 1.25
MOST_PAGES = 4

# Logos often draw A without its bar, which the recogniser takes for Greek.
_BARLESS_A = re.compile("(?<=[A-Za-z])[ΛΔ△∧]|[ΛΔ△∧](?=[A-Za-z])")


class Line(NamedTuple):
    """A turned rectangle, whose `length` runs along the text."""

    x: float
    y: float
    length: float
    height: float
    angle: float  # degrees clockwise


def read(picture: Picture) -> str:
    """The main lines of lettering in reading order, joined by spaces; empty if there are none."""
    texts = (text for page in picture.pages[:MOST_PAGES] for text in _read_page(page.pixels))
    return " ".join(dict.fromkeys(texts))


def _read_page(pixels: Pixels) -> list[str]:
    box = ink_box(pixels)
    if box is None:
        return []
    left, top, right, bottom = box
    pixels = pixels[top:bottom, left:right]
    lines = _in_reading_order(_main_lines(_detect(pixels)))
    return [text for line in lines if (text := _recognise(_straightened(pixels, line)))]


@functools.cache
def _network(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = files("rapidocr") / "models" / f"PP-OCRv6_{name}_small.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


@functools.cache
def _alphabet() -> list[str]:
    """The recogniser's outputs: no character, those that its file lists, and a space."""
    return ["", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(name: str, pixels: Pixels) -> NDArray[np.float32]:
    """Both networks take blue, green and red planes from -1 to 1."""
    planes = pixels[:, :, ::-1].transpose(2, 0, 1).astype(np.float32) / 127.5 - 1
    return _network(name).run(None, {"x": planes[None]})[0][0]


def _detect(pixels: Pixels) -> list[Line]:
    rows, columns = pixels.shape[:2]
    cells = DETECTOR_AREA / DETECTOR_STRIDE**2
    down = min(max(round(math.sqrt(cells * rows / columns)), 1), round(cells))
    size = np.array([round(cells / down), down]) * DETECTOR_STRIDE - 2 * DETECTOR_MARGIN
    small = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA)
    paper = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    margin = DETECTOR_MARGIN
    padded = cv2.copyMakeBorder(
        small, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=paper.tolist()
    )
    probability = _run("det", padded)[0]

    step = (columns, rows) / size
    count, regions = cv2.connectedComponents((probability > TEXT_PIXEL).view(np.uint8))
    lines = []
    for number in range(1, count):
        y, x = np.nonzero(regions == number)
        if probability[y, x].mean() >= TEXT_LINE:
            lines.append(_line_around((np.stack([x, y], axis=1) + 0.5 - DETECTOR_MARGIN) * step, step))
    return lines


def _line_around(core: NDArray[np.float64], step: NDArray[np.float64]) -> Line:
    (x, y), (width, height), angle = cv2.minAreaRect(core.astype(np.float32))
    quarter_turns = round(angle / 90)
    angle -= 90 * quarter_turns
    if quarter_turns % 2:
        width, height = height, width
    width, height = width + 1.5 * step[0], height + 1.5 * step[1]
    growth = GROWTH * width * height / (width + height)
    width, height = width + growth, height + growth
    if height > 1.5 * width:  # written downwards
        return Line(x, y, height, width, angle + 90)
    return Line(x, y, width, height, angle)


def _main_lines(lines: list[Line]) -> list[Line]:
    """The most prominent lines that fit the budget. Marks are confused by these, not by their small print."""
    lines = [line for line in lines if line.length >= LEAST_ASPECT * line.height]
    lines.sort(key=lambda line: -line.height * math.sqrt(line.length))
    # Measured against a long line, since a short one may be a monogram beside the name.
    usual = next((line.height for line in lines if line.length > 2.5 * line.height), 0)
    chosen, spent = lines[:1], sum(map(_width, lines[:1]))
    for line in lines[1:]:
        if line.height >= SMALL_PRINT * usual and spent + _width(line) <= WIDTH_BUDGET:
            chosen.append(line)
            spent += _width(line)
    return chosen


def _in_reading_order(lines: list[Line]) -> list[Line]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 0.35 * min(line.height, rows[-1][0].height):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row)]


def _width(line: Line) -> int:
    aspect = line.length / line.height
    width = max(SQUARE_WIDTH * aspect**NARROWING, NARROWEST * LINE_HEIGHT * aspect)
    return min(COLUMN * round(width / COLUMN), WIDEST_LINE)


def _straightened(pixels: Pixels, line: Line) -> Pixels:
    size = math.ceil(line.length), math.ceil(line.height)
    turn: NDArray[Any] = cv2.getRotationMatrix2D((line.x, line.y), line.angle, 1)
    turn[:, 2] += size[0] / 2 - line.x, size[1] / 2 - line.y
    level = cv2.warpAffine(pixels, turn, size, borderMode=cv2.BORDER_REPLICATE)
    smoothing = cv2.INTER_AREA if size[1] > LINE_HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(level, (_width(line), LINE_HEIGHT), interpolation=smoothing)


def _recognise(strip: Pixels) -> str:
    """The text of one line, or nothing if it is doubtful or a single character."""
    columns = _run("rec", strip)
    best = columns.argmax(axis=1)
    # A character that spans several columns is given by each of them.
    kept = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
    text = " ".join("".join(_alphabet()[index] for index in best[kept]).split())
    if sum(map(str.isalnum, text)) < 2 or columns[kept, best[kept]].mean() < LEAST_CONFIDENCE:
        return ""
    return _BARLESS_A.sub("A", text)
