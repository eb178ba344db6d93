"""Matters: their searches, shortlists and reports."""

import json
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, File, Form, Response
from pydantic import BaseModel, ConfigDict, Field

from profidb.client.clients import Client
from profidb.client.matter_records import LoggedSearch, Matter
from profidb.errors import InvalidArgumentError, UnknownKeyError
from profidb.web.forms import Fields, FilterForm, Format, FormRoute, FromJson, QueryForm, Saved
from profidb.web.queries import filter_of, query_of, region_of, saved_picture
from profidb.web.rasters import Size
from profidb.web.routes.screens import filter_text
from profidb.web.routes.searching import REPORTS, attachment
from profidb.web.services import Uses
from profidb.web.thumbnails import PictureResponse, with_pictures

router = APIRouter(route_class=FormRoute, tags=["matters"])

USUAL_MATCHES = 100  # as many as the page first shows of any search


class MatterForm(QueryForm):
    name: str
    client: str | None = None
    note: str | None = None
    nice: str | None = Field(None, description="The client's classes, such as: 9, 42.")


# Changes come as JSON because a form cannot tell an emptied field from one that was left out.
class MatterChanges(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str | None = None
    client: str | None = None
    note: str | None = None
    words: str | None = None
    nice: str | None = None


class Judgement(BaseModel):
    model_config = ConfigDict(extra="forbid")
    risk: str | None = None
    note: str | None = None
    previous_note: str | None = None


class EditForm(Fields):
    changes: Annotated[MatterChanges, FromJson] = Field(
        description="A JSON object with any of name, client, note, words and nice. Empty text clears one."
    )


class JudgeForm(Fields):
    key: str
    search: int | None = Field(None, description="The logged search that the mark came from.")
    changes: Annotated[Judgement, FromJson] | None = Field(
        None,
        description='{"risk": "high", "note": "…"}. With `previous_note`, a colleague’s edit is kept too.',
    )


class ReportForm(Fields):
    format: Format = "pdf"


def _classes(db: Client, typed: str | None) -> list[int] | None:
    return None if typed is None else db.read_fields({"nice": typed}).get("nice") or []


@router.get("/matters")
def matters(uses: Uses) -> dict[str, Any]:
    """The matters, newest first."""
    return {"matters": [matter.to_json() for matter in uses.db.matters()]}


@router.post("/matters", status_code=201)
def create(form: Annotated[MatterForm, File()], uses: Uses) -> dict[str, Any]:
    """Begin a matter for a client's mark: an image or a key, words, or both."""
    db = uses.db
    if form.objects or form.select or form.subject:
        raise InvalidArgumentError("a matter's mark is an `image` or a `key`, perhaps cropped, or `words`")
    mark = {name: given for name, given in query_of(db, form).items() if given is not None}
    nice = _classes(db, form.nice)
    return db.create_matter(form.name, **mark, nice=nice, client=form.client, note=form.note).to_json()


@router.get("/matters/picture", response_class=PictureResponse)
def picture(saved: Saved, uses: Uses, size: Size = "large") -> Response:
    """A picture that a matter keeps, as a raster."""
    source = saved_picture(uses.db, saved) if "." in saved else uses.db.matter_mark(int(saved)).source
    return PictureResponse(uses.picture(source, size))


@router.get("/matters/{id}")
def matter(id: int, uses: Uses) -> dict[str, Any]:
    """A matter with its searches and shortlist. Each `query` and `settings` holds fields for /api/search."""
    db = uses.db
    found = db.matter(id)
    region = found.crop and region_of(found.crop, db.matter_mark(id).description)
    return {
        "matter": found.to_json() | {"region": region, "query": _own_query(found)},
        "searches": [_logged(db, found, search) for search in db.matter_searches(id)],
        "shortlist": with_pictures(db, db.shortlist(id)),
    }


def _commas(numbers: Any) -> str | None:
    return ",".join(str(round(number)) for number in numbers) if numbers else None


def _own_query(matter: Matter) -> dict[str, Any]:
    if not matter.has_picture:
        return {"words": matter.words} if matter.words else {"key": matter.key}
    return {"saved": str(matter.id)} | ({"crop": _commas(matter.crop)} if matter.crop else {})


def _logged(db: Client, matter: Matter, search: LoggedSearch) -> dict[str, Any]:
    """A logged search, with its query and settings as the fields that repeat it."""
    logged, settings = search.query or {}, search.settings or {}
    query = {name: logged[name] for name in ("key", "objects", "words", "subject") if logged.get(name)}
    name = logged.get("key") or logged.get("file") or logged.get("words") or logged.get("subject") or "Sketch"
    drawn = {"saved": f"{matter.id}.{search.id}"} if search.has_picture else None
    if logged.get("mark"):
        query, name = _own_query(matter), matter.name
    elif "file" in logged and not drawn:  # the log keeps no second copy of the matter's picture
        query["saved"] = str(matter.id)
    query |= (drawn or {}) | {
        field: _commas(logged[field]) for field in ("crop", "select") if logged.get(field)
    }
    name = search.label if drawn and search.label else name
    repeated = {field: settings.get(field) for field in ("mode", "threshold", "exact")}
    repeated |= {field: logged.get(field) for field in ("like", "unlike")}
    repeated["filter"] = settings.get("filter") and json.dumps(settings["filter"])
    picture = drawn or ("key" in query and {"key": query["key"], "size": "large"})
    return search.to_json() | {
        "name": name,
        "label": search.label or name,
        "how": _how(db, logged, settings),
        "query": query,
        "settings": {field: given for field, given in repeated.items() if given is not None},
        "picture": f"api/{'matters/picture' if drawn else 'thumbnail'}?{urlencode(picture)}"
        if picture
        else None,
    }


def _how(db: Client, query: dict[str, Any], settings: dict[str, Any]) -> str:
    phrases = [
        f"By {settings['mode']}" if settings.get("mode", "overall") != "overall" else "",
        "cropped" if query.get("crop") else "",
        "picked parts" if query.get("select") else "",
        *(f"more like {key}" for key in query.get("like", ())),
        *(f"not like {key}" for key in query.get("unlike", ())),
        filter_text(db, settings.get("filter")),
    ]
    return "; ".join(filter(None, phrases))


@router.patch("/matters/{id}")
def edit(id: int, form: Annotated[EditForm, Form()], uses: Uses) -> dict[str, Any]:
    """Change some of a matter's fields."""
    changes: dict[str, Any] = dict(form.changes) | {"nice": _classes(uses.db, form.changes.nice)}
    return uses.db.update_matter(id, **changes).to_json()


@router.delete("/matters/{id}", status_code=204)
def remove(id: int, uses: Uses) -> None:
    """Delete a matter with its searches and shortlist."""
    if not uses.db.remove_matter(id):
        raise UnknownKeyError(f"there is no matter #{id}")


@router.post("/matters/{id}/searches")
def start(id: int, form: Annotated[FilterForm, Form()], uses: Uses) -> dict[str, Any]:
    """Run the usual searches for the matter's mark. `notices` names those that did not apply."""
    made = uses.db.start_matter(id, k=USUAL_MATCHES, filter=filter_of(uses.db, form))
    return {"searches": [search.to_json() for search in made], "notices": made.notices}


@router.post("/matters/{id}/shortlist")
def judge(id: int, form: Annotated[JudgeForm, Form()], uses: Uses) -> dict[str, Any]:
    """Put a mark on the shortlist, and change its risk or note."""
    return uses.db.judge(id, form.key, **dict(form.changes or {}), search=form.search).to_json()


@router.delete("/matters/{id}/shortlist", status_code=204)
def unlist(id: int, key: str, uses: Uses) -> None:
    """Take a mark off the shortlist. Putting it back restores its risk and note."""
    uses.db.unlist(id, key)


@router.post("/matters/{id}/report", response_class=Response, responses=REPORTS)
def report(id: int, form: Annotated[ReportForm, Form()], uses: Uses) -> Response:
    """The matter's report."""
    return attachment(uses.db.matter_report(id, form.format), form.format)
