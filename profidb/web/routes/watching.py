"""Watches, their hits and the verdicts on them."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Response
from pydantic import BaseModel, Field

from profidb.client.clients import Client
from profidb.client.watch import Watch, default_minimum
from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.web.forms import Fields, FilterForm, FormRoute, QueryForm, Texts
from profidb.web.queries import filter_of, query_of, region_of
from profidb.web.rasters import Size
from profidb.web.routes.screens import filter_text
from profidb.web.routes.searching import explanation_of
from profidb.web.services import Uses
from profidb.web.thumbnails import PictureResponse, with_pictures

router = APIRouter(route_class=FormRoute, tags=["watch"])


class Settings(FilterForm):
    minimum: float | None = Field(None, description="The lowest score that is a hit.")
    owners: Texts = Field([], description="Leave out the filings of this owner, or of a JSON list of them.")


class WatchForm(QueryForm, Settings):
    name: str
    unclassified: bool = Field(True, description="A filing with no classes or codes passes a filter on them.")


class NamedHit(Fields):
    watch: str
    key: str


class Acknowledgement(NamedHit):
    image_id: int | None = Field(
        None, description="The hit's, so that a replacement is not acknowledged unseen."
    )
    verdict: str = Field("seen", description="seen, oppose, monitor or ignore.")
    note: str | None = None


class Acknowledged(BaseModel):
    acknowledged: bool = Field(description="False if the image has been replaced or removed since.")


@router.get("/watches")
def watches(uses: Uses) -> dict[str, Any]:
    """The marks being protected, and the minimum of a watch that is given none."""
    db, texts = uses.db, {}
    listed = db.watches()
    for watch in listed:  # a portfolio's watches share one filter
        if str(watch.filter) not in texts:
            texts[str(watch.filter)] = filter_text(db, watch.filter)
    return {
        "watches": [_shown(db, watch) | {"filter_text": texts[str(watch.filter)]} for watch in listed],
        "default_minimum": db.run(default_minimum(db.session)),
    }


def _shown(db: Client, watch: Watch) -> dict[str, Any]:
    region = None
    if watch.crop or watch.selected:
        description = db.watched(watch.ref).description
        region = region_of(description["parts"][0]["box"] if watch.selected else watch.crop, description)
    return watch.to_json() | {"ref": watch.ref, "region": region}


@router.post("/watches", status_code=201)
def watch(form: Annotated[WatchForm, File()], uses: Uses) -> dict[str, Any]:
    """From now on, list new marks that are like the query."""
    db = uses.db
    query = query_of(db, form)
    if query.pop("subject") is not None:
        raise InvalidArgumentError("a watch is on a mark, and takes no typed subject")
    settings = form.model_dump(include={"minimum", "owners", "unclassified"})
    begun = db.watch(form.name, **query, **settings, filter=filter_of(db, form))
    return _shown(db, begun) | {"notices": begun.notices}


@router.post("/watches/stored")
def watch_stored(form: Annotated[Settings, Form()], uses: Uses) -> dict[str, Any]:
    """Watch each stored mark that passes the filter, leaving out the filings of its owner."""
    return asdict(
        uses.db.watch_many(stored=filter_of(uses.db, form), minimum=form.minimum, owners=form.owners)
    )


@router.delete("/watches", status_code=204)
def unwatch(name: str, uses: Uses) -> None:
    """End a watch."""
    if not uses.db.unwatch(name):
        raise UnknownKeyError(f"there is no watch named {name!r}")


@router.get("/watches/picture", response_class=PictureResponse)
def watched_picture(name: str, uses: Uses, size: Size = "large") -> Response:
    """A watched mark as a raster."""
    return PictureResponse(uses.picture(uses.db.watched(name).source, size))


@router.get("/hits")
def hits(uses: Uses, watch: str | None = None) -> dict[str, Any]:
    """The open hits of one watch, or of all: the nearest deadline first."""
    found = uses.db.hits(watch)
    return {"hits": with_pictures(uses.db, found)} | ({"notices": found.notices} if found.notices else {})


@router.get("/hits/count")
def count_hits(uses: Uses) -> dict[str, int]:
    """How many hits are open."""
    return {"hits": len(uses.db.hits())}


@router.get("/hits/explain")
def explain_hit(watch: str, match: str, uses: Uses) -> Response:
    """Why a watched mark matches a stored one."""
    return explanation_of(uses, uses.db.watched(watch), match)


@router.post("/hits/acknowledge")
def acknowledge(hit: Annotated[Acknowledgement, Form()], uses: Uses) -> Acknowledged:
    """Close a hit with a verdict and a note."""
    done = uses.db.acknowledge(hit.watch, hit.key, hit.image_id, verdict=hit.verdict, note=hit.note)
    return Acknowledged(acknowledged=done)


@router.post("/hits/reopen")
def reopen(hit: Annotated[NamedHit, Form()], uses: Uses) -> dict[str, bool]:
    """Undo the verdict on a hit."""
    return {"reopened": uses.db.reopen(hit.watch, hit.key)}


@router.get("/verdicts")
def verdicts(uses: Uses, watch: str | None = None) -> dict[str, Any]:
    """The verdicts on the hits of one watch or of all, newest first."""
    return {"verdicts": with_pictures(uses.db, uses.db.verdicts(watch))}
