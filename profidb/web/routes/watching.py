"""Watches and their hits."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Response
from pydantic import BaseModel, Field

from profidb.client.hits import Hit
from profidb.client.watch import Watch, default_minimum
from profidb.errors import UnknownKeyError
from profidb.web.forms import Fields, FormRoute, WatchForm
from profidb.web.routes.searching import explanation_of
from profidb.web.services import Uses
from profidb.web.thumbnails import PictureResponse

router = APIRouter(route_class=FormRoute, tags=["watch"])


class Watches(BaseModel):
    watches: list[Watch]
    default_minimum: float = Field(description="The minimum of a watch that is given none.")


class Hits(BaseModel):
    hits: list[Hit]


class Acknowledgement(Fields):
    watch: str
    key: str
    image_id: int | None = Field(
        None, description="The hit's, so that a replacement is not acknowledged unseen."
    )


class Acknowledged(BaseModel):
    acknowledged: bool = Field(description="False if the image has been replaced or removed since.")


@router.get("/watches")
def watches(uses: Uses) -> Watches:
    """The marks being protected."""
    return Watches(watches=uses.db.watches(), default_minimum=uses.db.run(default_minimum(uses.db.session)))


@router.post("/watches", status_code=201)
def watch(form: Annotated[WatchForm, File()], uses: Uses) -> Watch:
    """From now on, list new images that look like the query."""
    query = form.query()
    mark = query if query.pop("select") is None else {"description": uses.db.describe(**form.query())}
    return uses.db.watch(form.name, **mark, minimum=form.minimum, filter=form.filter)


@router.delete("/watches", status_code=204)
def unwatch(name: str, uses: Uses) -> None:
    """End a watch."""
    if not uses.db.unwatch(name):
        raise UnknownKeyError(f"there is no watch named {name!r}")


@router.get("/watches/picture", response_class=PictureResponse)
def watched_picture(name: str, uses: Uses) -> Response:
    """A watched mark as a raster."""
    return PictureResponse(uses.picture(uses.db.watched(name).source))


@router.get("/hits")
def hits(uses: Uses, watch: str | None = None) -> Hits:
    """The unacknowledged hits of one watch, or of all."""
    return Hits(hits=uses.db.hits(watch))


@router.get("/hits/explain")
def explain_hit(watch: str, match: str, uses: Uses) -> Response:
    """Why a watched mark matches a stored image."""
    return explanation_of(uses, uses.db.watched(watch), match, "overall")


@router.post("/hits/acknowledge")
def acknowledge(hit: Annotated[Acknowledgement, Form()], uses: Uses) -> Acknowledged:
    """Stop listing a hit."""
    return Acknowledged(acknowledged=uses.db.acknowledge(hit.watch, hit.key, hit.image_id))
