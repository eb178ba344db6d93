"""Bytes in any ordinary image format to upright, opaque pixels.

The numerical libraries load with the first image, so that walking files does not wait for them.
"""

from typing import TYPE_CHECKING

from profidb.decoding.formats import extension, media_type
from profidb.decoding.limits import MAX_BYTES
from profidb.decoding.sources import Source, to_bytes

if TYPE_CHECKING:
    from PIL.Image import Image

    from profidb.description import Box
    from profidb.picture import Picture

__all__ = ["MAX_BYTES", "Source", "decode", "extension", "media_type", "preview", "to_bytes"]


def decode(data: bytes, crop: Box | None = None) -> Picture:
    """The distinct pages of an image, or what `crop` (in the picture's pixels) holds of them.

    Raises ImageError with the cause; the caller knows the file's name.
    """
    from profidb.decoding import pages

    return pages.decode(data, crop)


def preview(data: bytes, side: int) -> Image:
    """The whole picture as RGB, in the proportions of `decode`'s, reduced to at most `side` pixels."""
    from profidb.decoding import pages

    return pages.preview(data, side)
