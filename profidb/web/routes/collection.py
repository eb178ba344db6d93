"""Browsing the stored images and adding to them."""

from typing import Annotated

from fastapi import APIRouter, File, Header, Query, Response
from pydantic import BaseModel, Field

from profidb.files.headings import CODE_FIELDS
from profidb.models import Image, Metadata, Outcome
from profidb.web.forms import AddForm, Fields, FormRoute, JsonObject, content_of
from profidb.web.rasters import Size
from profidb.web.services import Uses
from profidb.web.thumbnails import PictureResponse

router = APIRouter(route_class=FormRoute, tags=["collection"])

MAX_PAGE = 1000


class Listing(Fields):
    after: str | None = Field(None, description="The last key of the page before.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    prefix: str | None = Field(None, description="Only keys that start with this.")
    filter: JsonObject | None = None


class Page(BaseModel):
    images: list[Image]


class Added(BaseModel):
    key: str
    outcome: Outcome


class Summary(BaseModel):
    images: int
    queued: int = Field(description="Images that wait for a worker, and that searches do not find.")
    failed: int = Field(description="Enqueued images that could not be indexed.")
    fields: list[str] = Field(description="The metadata fields in use.")


@router.get("/status")
def status(uses: Uses) -> Summary:
    """How much there is to search."""
    backlog = uses.db.backlog()
    return Summary(
        images=uses.db.count(), queued=backlog.queued, failed=backlog.failed, fields=uses.db.fields()
    )


@router.get("/images")
def images(listing: Annotated[Listing, Query()], uses: Uses) -> Page:
    """Stored images, in the order of their keys."""
    return Page(images=uses.db.images(**dict(listing)))


@router.post("/images")
def add(form: Annotated[AddForm, File()], uses: Uses) -> Added:
    """Store an image. It can be found at once."""
    key = form.key or form.image.filename or ""
    metadata = form.metadata and _with_codes_read(form.metadata, uses)
    return Added(key=key, outcome=uses.db.add(content_of(form.image), key, metadata, replace=form.replace))


def _with_codes_read(metadata: Metadata, uses: Uses) -> Metadata:
    """Nice classes and Vienna codes that come as text are read as a manifest's cells are."""
    typed = {name: metadata[name] for name in CODE_FIELDS if isinstance(metadata.get(name), str)}
    return {name: value for name, value in metadata.items() if name not in typed} | uses.db.read_fields(typed)


# The key is a parameter because a path cannot carry every key: clients and proxies rewrite "a/../b".
@router.get("/thumbnail", response_class=PictureResponse)
def thumbnail(
    key: str, uses: Uses, size: Size = "small", if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """A stored image as a raster. Browsers keep it, and ask whether it has been replaced before using it."""
    version = uses.thumbnails.version(key)
    headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
    if headers["ETag"] in if_none_match:
        return Response(status_code=304, headers=headers)
    return PictureResponse(uses.thumbnails.get(key, version, size), headers=headers)
