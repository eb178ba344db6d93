"""The pictures of stored images."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fastapi import Response

from profidb.client.clients import Client
from profidb.ingest.pool import Pool
from profidb.models import Image
from profidb.web.rasters import MEDIA_TYPE, Size, raster

KEPT: dict[Size, int] = {"small": 4096, "large": 64}  # a logo's small picture takes about 5 KB
_NO_BYTES = hashlib.sha256().hexdigest()


class PictureResponse(Response):
    media_type = MEDIA_TYPE


def version_of(image: Image) -> str:
    """What changes when the mark's picture does. Marks without pixels all have one digest."""
    lettering = None if _has_picture(image) else image.metadata.get("words")
    return hashlib.sha256(f"{image.digest} {image.added_at.timestamp()} {lettering}".encode()).hexdigest()[
        :20
    ]


def _has_picture(image: Image) -> bool:
    return image.width > 0 or image.digest != _NO_BYTES


def picture_of(image: Image | None) -> str | None:
    """The field `picture` of a mark in an answer: its version, or None for a mark that has none."""
    return version_of(image) if image and _has_picture(image) else None


def with_pictures(db: Client, records: Iterable[Any]) -> list[dict[str, Any]]:
    """Matches, or other records that name a mark, as JSON with the field `picture`."""
    listed = [record.to_json() for record in records]
    images = db.get_many({item["key"] for item in listed})
    return [item | {"picture": picture_of(images.get(item["key"]))} for item in listed]


class Thumbnails:
    """Draws them on request, and keeps the most recently used."""

    def __init__(self, db: Client, pool: Pool) -> None:
        self._db = db
        self._pool = pool
        self._drawn = {size: lru_cache(kept)(self._draw) for size, kept in KEPT.items()}

    def version(self, key: str) -> str:
        """A removed image raises, even if its picture is kept."""
        return version_of(self._db.get(key))

    def get(self, key: str, version: str, size: Size) -> bytes:
        return self._drawn[size](key, version, size)

    def _draw(self, key: str, version: str, size: Size) -> bytes:
        return self._pool.call(raster, self._db.source(key), size).result()
