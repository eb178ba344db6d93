"""Pictures for the page, drawn afresh from pixels so that a browser never gets a user's own file.

This runs in the child processes, which need not load the server's libraries.
"""

import io
from typing import Literal

from profidb.explain.drawing import Drawable, thumbnail

Size = Literal["small", "large"]

SIDES: dict[Size, int] = {"small": 320, "large": 1024}  # a tile, and a dialog, on a dense screen
MEDIA_TYPE = "image/webp"


def raster(source: Drawable, size: Size) -> bytes:
    buffer = io.BytesIO()
    thumbnail(source, SIDES[size]).save(buffer, "WEBP", quality=90, method=1)
    return buffer.getvalue()
