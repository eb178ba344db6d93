"""What the routes work with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from profidb.client.clients import Client
from profidb.description import Description
from profidb.ingest.pool import Pool, usable_cores
from profidb.web.rasters import Size, raster
from profidb.web.recent import RecentExtractions
from profidb.web.thumbnails import Thumbnails

# Processes start only when needed. There are enough that a few hanging uploads leave the others served.
UPLOAD_PROCESSES = 6
WARM_PROCESSES = 2  # the page searches and shows a new query at once


@dataclass(frozen=True)
class Services:
    db: Client
    pool: Pool
    thumbnails: Thumbnails
    has_token: bool

    def picture(self, source: bytes | Description, size: Size = "large") -> bytes:
        return self.pool.call(raster, source, size).result()


@contextmanager
def open_services(db: Client, has_token: bool) -> Iterator[Services]:
    """Users' files are decoded only in child processes. Thumbnails have their own, and delay no search."""
    with Pool(max(UPLOAD_PROCESSES, usable_cores())) as uploads, Pool(min(4, usable_cores())) as stored:
        for _ in range(WARM_PROCESSES):
            uploads.call(int)
        db.compute_with(RecentExtractions(uploads).run)
        yield Services(db, uploads, Thumbnails(db, stored), has_token)


async def _services(request: Request) -> Services:
    return request.state.services


Uses = Annotated[Services, Depends(_services)]
