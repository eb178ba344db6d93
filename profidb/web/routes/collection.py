"""Browsing the stored marks, adding, editing and removing them."""

from collections.abc import Container
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, File, Header, Query, Response, UploadFile
from pydantic import BaseModel, Field

from profidb.client.clients import Client
from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.files.headings import CODE_FIELDS
from profidb.models import DRAWING_MODES, MODES, Image, Metadata, Outcome
from profidb.web.forms import Fields, FilterForm, FormRoute, JsonObject, content_of
from profidb.web.queries import filter_of, why_none
from profidb.web.rasters import Size
from profidb.web.services import Uses
from profidb.web.thumbnails import PictureResponse, picture_of

router = APIRouter(route_class=FormRoute, tags=["collection"])

MAX_PAGE = 1000
_READ = "Text in `nice`, `vienna` and `us_design` is read as people type it."


class Listing(FilterForm):
    after: str | None = Field(None, description="The last key of the page before.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    prefix: str = Field("", description="Only keys that start with this.")
    ignore_case: bool = Field(False, description="In the prefix.")


class AddForm(Fields):
    image: UploadFile | None = None
    words: str | None = Field(None, description="The mark's words. With no image, it is a word mark.")
    key: str | None = Field(None, description="Default: the file's name, or the words.")
    metadata: JsonObject | None = Field(None, description=f"A JSON object. {_READ}")
    merge: bool = Field(False, description="Keep the other fields of a mark that is stored already.")
    read_dates: bool = Field(False, description="Read the dates of a record as people type them, too.")
    replace: bool = Field(False, description="Replace another image that has this key.")


class EditForm(Fields):
    key: str
    metadata: JsonObject = Field(description=f"The fields to change; null removes one. {_READ} So are dates.")


class Added(BaseModel):
    key: str
    outcome: Outcome


class Summary(BaseModel):
    images: int
    queued: int = Field(description="Images that wait for a worker, and that searches do not find.")
    failed: int = Field(description="Enqueued images that could not be indexed.")
    fields: list[str] = Field(description="The metadata fields in use.")
    modes: list[str] = Field(description="The modes that this database's channels allow.")
    may_write: bool = Field(description="Whether the server's role can change marks, watches and matters.")
    signed_in: bool = Field(description="Whether the server asks for a token.")


@router.get("/status")
def status(uses: Uses) -> Summary:
    """How much there is to search."""
    db = uses.db
    allowed = {"overall", *DRAWING_MODES, *db.run(db.session.refresh()).channels}
    return Summary(
        images=db.count(),
        **asdict(db.backlog()),
        fields=db.fields(),
        modes=[mode for mode in MODES if mode in allowed],
        may_write=db.may_write(),
        signed_in=uses.has_token,
    )


def stored_mark(image: Image) -> dict[str, Any]:
    return asdict(image) | {"added_at": image.added_at.isoformat(), "picture": picture_of(image)}


@router.get("/images")
def images(listing: Annotated[Listing, Query()], uses: Uses) -> dict[str, Any]:
    """Stored marks, in the order of their keys."""
    page = listing.model_dump(include={"after", "limit", "prefix", "ignore_case"})
    filter = filter_of(uses.db, listing)
    found = uses.db.images(**page, filter=filter)
    notices = why_none(uses.db, filter) if filter and not found else []
    return {"images": [stored_mark(image) for image in found]} | ({"notices": notices} if notices else {})


@router.get("/images/count")
def count(form: Annotated[FilterForm, Query()], uses: Uses) -> dict[str, int]:
    """How many marks pass a filter."""
    return {"images": uses.db.count(filter_of(uses.db, form))}


# The key is a parameter because a path cannot carry every key: clients and proxies rewrite "a/../b".
@router.get("/image")
def image(key: str, uses: Uses) -> dict[str, Any]:
    """One stored mark."""
    return stored_mark(uses.db.get(key))


@router.post("/images")
def add(form: Annotated[AddForm, File()], uses: Uses) -> Added:
    """Store an image or a word mark. It can be found at once."""
    if form.image is None and form.words is None:
        raise InvalidArgumentError("send a file in the field `image`, or `words`")
    db = uses.db
    key = form.key or (form.image.filename if form.image else form.words) or ""
    metadata = form.metadata and _read(db, form.metadata, None if form.read_dates else CODE_FIELDS)
    if form.merge and (stored := db.get_many([key]).get(key)):
        metadata = stored.metadata | (metadata or {})
    content = content_of(form.image) if form.image else None
    return Added(key=key, outcome=db.add(content, key, metadata, words=form.words, replace=form.replace))


@router.patch("/images")
def edit(form: Annotated[EditForm, File()], uses: Uses) -> Added:
    """Change some fields of a mark's record. The others stay."""
    changed = uses.db.update(form.key, _read(uses.db, form.metadata), merge=True)
    return Added(key=form.key, outcome="updated" if changed else "unchanged")


def _read(db: Client, metadata: Metadata, fields: Container[str] | None = None) -> Metadata:
    """The metadata with the text in these fields, or in all, in its usual form."""
    typed = {
        name: text
        for name, text in metadata.items()
        if isinstance(text, str) and name in (fields or metadata)
    }
    return {name: value for name, value in metadata.items() if name not in typed} | db.read_fields(typed)


@router.delete("/images", status_code=204)
def remove(key: str, uses: Uses) -> None:
    """Remove a mark."""
    if not uses.db.remove(key):
        raise UnknownKeyError(f"no image has the key {key!r}")


@router.get("/thumbnail", response_class=PictureResponse)
def thumbnail(
    key: str, uses: Uses, size: Size = "small", if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """A stored mark as a raster. Browsers keep it, and ask whether it has been replaced before using it."""
    version = uses.thumbnails.version(key)
    headers = {"ETag": f'"{version}"', "Cache-Control": "private, no-cache"}
    if headers["ETag"] in if_none_match:
        return Response(status_code=304, headers=headers)
    return PictureResponse(uses.thumbnails.get(key, version, size), headers=headers)
