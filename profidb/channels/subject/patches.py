"""A page as the image tower takes it: cropped to its ink, squeezed into a square and cut into patches."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from profidb.decoding.ink import ink_box

PATCH, GRID = 16, 8
SIDE = PATCH * GRID
_MARGIN = 3  # pixels
_MOST_SQUEEZE = 2.5  # a long mark is stretched across by up to this, so that its lettering stays legible
_FAINTEST_INK = 24  # levels from the paper

# The model was trained on 14 × 14 patches, and uses these few at the rim as scratch space (its "registers").
# So the mark takes the middle 8 × 8 positions, and these get blank paper. That agrees with the full-size
# model as well as 10 × 10 patches with interpolated positions do (cosine 0.89, centred).
_REGISTERS = [(0, 1), (0, 11), (0, 13), (2, 0), (2, 13), (3, 13), (10, 13), (11, 13)]
POSITIONS = [(row, column) for row in range(3, 3 + GRID) for column in range(3, 3 + GRID)] + _REGISTERS

Pixels = NDArray[np.uint8]


def patches(pixels: Pixels) -> NDArray[np.float32]:
    """One row for each of POSITIONS, with values from -1 to 1."""
    square = _square(pixels)
    cut = square.reshape(GRID, PATCH, GRID, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(GRID * GRID, -1)
    blank = np.tile(square[0, 0].repeat(PATCH * PATCH), (len(_REGISTERS), 1))
    return np.concatenate([cut, blank]).astype(np.float32) / 127.5 - 1


def _square(pixels: Pixels) -> Pixels:
    if box := ink_box(pixels):
        pixels = pixels[box[1] : box[3], box[0] : box[2]]
    paper = _paper(pixels)
    left, top, width, height = cv2.boundingRect(
        cv2.bitwise_not(cv2.inRange(pixels, paper - _FAINTEST_INK, paper + _FAINTEST_INK))
    )
    if width:
        pixels = pixels[top : top + height, left : left + width]
    ratio, room = pixels.shape[1] / pixels.shape[0], SIDE - 2 * _MARGIN
    width, height = (max(1, round(room * min(1, _MOST_SQUEEZE * each))) for each in (ratio, 1 / ratio))
    square = Image.new("RGB", (SIDE, SIDE), tuple(paper.astype(int).tolist()))
    mark = Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC)
    square.paste(mark, ((SIDE - width) // 2, (SIDE - height) // 2))
    return np.asarray(square)


def _paper(pixels: Pixels) -> NDArray[np.float64]:
    """A mark cut tight may cover most of the border, so a little white there is taken for the paper."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    white = border.min(axis=1) > 235
    return np.median(border[white] if white.mean() > 0.1 else border, axis=0)
