"""Choosing the frames that stand for an animation."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from profidb.decoding.bitmap import Bitmap
from profidb.decoding.limits import MAX_ANIMATION_PIXELS, MAX_FRAMES
from profidb.decoding.sheet import check_pages, check_pixels, check_total
from profidb.errors import ImageError

_HELD_MS = 400  # a frame shown this long is meant to be looked at
_FEW = 8  # briefly shown frames are added until this many are chosen
_THUMBNAIL = 48
_CHANGED = 40  # levels by which a thumbnail's pixel must change; dithering and compression stay below


def distinct_frames(image: Any) -> list[int]:
    """Every distinct frame that is held, then the brief ones that differ most from those chosen."""
    if image.n_frames > MAX_FRAMES:
        raise ImageError(f"the animation has more than the limit of {MAX_FRAMES} frames")
    thumbnails, held = [], []
    for number in range(image.n_frames):
        image.seek(number)
        check_pixels(*image.size)
        check_total(image.n_frames * image.width * image.height, MAX_ANIMATION_PIXELS)
        image.load()
        thumbnails.append(_thumbnail(image))
        if image.info.get("duration", 0) >= _HELD_MS:
            held.append(number)

    frames = np.stack(thumbnails)
    # Each frame's difference from the nearest chosen one. It starts as that from a blank frame.
    difference = np.array([_changed(frame, frame[0]) for frame in frames])
    chosen: list[int] = []

    def choose(number: int) -> None:
        chosen.append(number)
        np.minimum(difference, _changed(frames, frames[number]), out=difference)

    for number in held:
        if difference[number]:
            choose(number)
            check_pages(len(chosen))
    while len(chosen) < _FEW and difference.any():
        choose(int(difference.argmax()))
    return sorted(chosen) or [0]


def _thumbnail(image: Any) -> NDArray[np.int16]:
    """(pixels, 4), with alpha."""
    pixels, _ = Bitmap(image.size, lambda _: image).render((0, 0, image.width, image.height), 4 * _THUMBNAIL)
    if pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    small = cv2.resize(pixels, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    return small.reshape(-1, 4).astype(np.int16)


def _changed(frames: NDArray[np.int16], other: NDArray[np.int16]) -> Any:
    return (np.abs(frames - other) > _CHANGED).sum(axis=(-1, -2))
