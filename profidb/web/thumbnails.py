"""Pictures for the page. They are drawn afresh from pixels, so a browser never gets a user's own file."""

import io
from functools import lru_cache
from typing import Literal

from fastapi import Response

from profidb.client.clients import Client
from profidb.description import Description
from profidb.errors import ImageError, UnknownKeyError
from profidb.explain.drawing import thumbnail
from profidb.ingest.pool import Pool

Size = Literal["small", "large"]

SIDES: dict[Size, int] = {"small": 320, "large": 1024}  # a tile, and a dialog, on a dense screen
KEPT = {"small": 4096, "large": 64}  # a logo's small picture takes about 5 KB


class PictureResponse(Response):
    media_type = "image/webp"


def encoded(source: bytes | Description, size: Size) -> bytes:
    buffer = io.BytesIO()
    thumbnail(source, SIDES[size]).save(buffer, "WEBP", quality=90, method=1)
    return buffer.getvalue()


class Thumbnails:
    """Stored images' pictures, of which the most recently used are kept."""

    def __init__(self, db: Client, pool: Pool) -> None:
        self._db = db
        self._pool = pool
        self._drawn = {size: lru_cache(KEPT[size])(self._draw) for size in SIDES}

    def version(self, key: str) -> str:
        """What changes when the image is replaced. A removed image raises, even if its picture is kept."""
        image = self._db.get(key)
        # Images without pixels all have one digest.
        return f"{image.digest[:16]}-{image.added_at.timestamp()}"

    def get(self, key: str, version: str, size: Size) -> bytes:
        return self._drawn[size](key, version, size)

    def small(self, key: str) -> bytes | None:
        """For a report, which says so where a picture is missing."""
        try:
            return self.get(key, self.version(key), "small")
        except (UnknownKeyError, ImageError):
            return None

    def _draw(self, key: str, version: str, size: Size) -> bytes:
        return self._pool.call(encoded, self._db.source(key), size).result()
