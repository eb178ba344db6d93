"""What decoding hands to the channels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from profidb.description import Box


@dataclass(frozen=True)
class Page:
    """One page or frame, perhaps trimmed to its ink and reduced."""

    pixels: NDArray[np.uint8]  # (rows, columns, 3) opaque RGB with square pixels
    box: Box  # where the pixels lie in the picture


@dataclass(frozen=True)
class Picture:
    """An upright image. Its pages, usually one, lie below one another."""

    width: int
    height: int
    pages: tuple[Page, ...]
