"""The pictures of stored images."""

from functools import lru_cache

from fastapi import Response

from profidb.client.clients import Client
from profidb.errors import ImageError, UnknownKeyError
from profidb.ingest.pool import Pool
from profidb.web.rasters import MEDIA_TYPE, Size, raster

KEPT: dict[Size, int] = {"small": 4096, "large": 64}  # a logo's small picture takes about 5 KB


class PictureResponse(Response):
    media_type = MEDIA_TYPE


class Thumbnails:
    """Draws them on request, and keeps the most recently used."""

    def __init__(self, db: Client, pool: Pool) -> None:
        self._db = db
        self._pool = pool
        self._drawn = {size: lru_cache(kept)(self._draw) for size, kept in KEPT.items()}

    def version(self, key: str) -> str:
        """What changes when the image is replaced. A removed image raises, even if its picture is kept."""
        image = self._db.get(key)
        # Images without pixels all have one digest.
        return f"{image.digest[:16]}-{image.added_at.timestamp()}"

    def get(self, key: str, version: str, size: Size) -> bytes:
        return self._drawn[size](key, version, size)

    def for_report(self, key: str) -> bytes | None:
        """A report says so where a picture is missing."""
        try:
            return self.get(key, self.version(key), "large")
        except (UnknownKeyError, ImageError):
            return None

    def _draw(self, key: str, version: str, size: Size) -> bytes:
        return self._pool.call(raster, self._db.source(key), size).result()
