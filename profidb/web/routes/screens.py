"""Answers that are cut to the page's search screen. They are no part of the documented API."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Query, Response
from fastapi.responses import JSONResponse

from profidb import codes
from profidb.client.clients import Client
from profidb.description import has_drawing
from profidb.errors import NoShapesError
from profidb.files.headings import CODE_FIELDS
from profidb.web.forms import Fields, FormRoute, QueryForm, SearchForm, Texts
from profidb.web.queries import is_as_saved, options_of, query_of
from profidb.web.routes.collection import stored_mark
from profidb.web.services import Uses
from profidb.web.thumbnails import with_pictures

router = APIRouter(route_class=FormRoute, include_in_schema=False)

MOST_FOLDED = 500  # finding copies reads each picture


class ResultsForm(SearchForm):
    matter: int | None = None
    name: str | None = None


class Headings(Fields):
    field: Literal["vienna", "us_design"]
    codes: Texts


@router.post("/results")
def results(form: Annotated[ResultsForm, File()], uses: Uses) -> Response:
    """A search, logged in its matter if it has one. Each copy of a better match names that in `copy_of`."""
    db = uses.db
    query, options = query_of(db, form), options_of(db, form)
    try:
        if form.matter is None:
            found = db.search(**query, **options)
            matches, notices, logged = list(found), found.notices, None
        else:
            entry = db.search_matter(form.matter, **_as_logged(db, form, form.matter, query), **options)
            matches, notices, logged = list(entry.matches), entry.notices, entry.id
    except NoShapesError as error:
        raise NoShapesError(f"the {'crop' if form.crop else 'picture'} is blank: {error}") from None
    groups = db.fold([match.key for match in matches[:MOST_FOLDED]])
    best = {key: group[0] for group in groups for key in group}
    return JSONResponse(
        {
            "matches": [match | {"copy_of": best.get(match["key"])} for match in with_pictures(db, matches)],
            "notices": notices,
            "filter_text": filter_text(db, options["filter"]),
            "classes": _classes_in(options["filter"]),
            "logged": logged,
        }
    )


def _as_logged(db: Client, form: ResultsForm, matter: int, query: dict[str, Any]) -> dict[str, Any]:
    """The matter's own mark is logged as such, and not as one more copy of its picture."""
    if form.saved == str(matter) and not (form.words or form.subject):
        own = db.matter(matter)
        if is_as_saved(form, own) or form.crop:
            return {"crop": None if is_as_saved(form, own) else form.crop, "select": form.select}
    return query | {"label": form.name if query["source"] else None}


def filter_text(db: Client, filter: Any) -> str:
    return "; ".join(db.filter_in_words(filter)) if filter else ""


def _classes_in(filter: Any) -> list[int]:
    """The Nice classes that a filter asks for. With no others to go by, cards take them for the query's."""
    asked = [entry.get("nice") for entry in (filter if isinstance(filter, list) else [filter or {}])]
    listed = [item for value in asked for item in (value if isinstance(value, list) else [value])]
    return [int(str(item)) for item in listed if str(item).isdecimal()]


@router.post("/inspect")
def inspect(form: Annotated[QueryForm, File()], uses: Uses) -> Response:
    """What the query panel shows: the objects and parts, the words and the record."""
    db = uses.db
    query = query_of(db, form)
    description: Any = db.describe(**query)
    words = description.get("channels", {}).get("words", {})
    shown = {
        "words": words.get("text"),
        "read": "read" in words and not query["words"],
        "mark": form.key and stored_mark(db.get(form.key)),
        "objects": description.get("objects", []),
        "parts": [
            {name: part[name] for name in ("kind", "objects", "box")} for part in description.get("parts", [])
        ],
    }
    if has_drawing(description):
        shown |= {name: description[name] for name in ("width", "height", "supplied")}
    return JSONResponse(shown)


@router.post("/logos")
def logos(form: Annotated[QueryForm, File()], uses: Uses) -> dict[str, list[list[int]]]:
    """Crops of the likely logos, if the query is a page."""
    query = query_of(uses.db, form)
    source = query["source"] or (query["key"] and uses.db.original(query["key"]))
    return {
        "crops": [[round(side) for side in box] for box in uses.db.logo_regions(source)] if source else []
    }


@router.get("/values")
def values(field: str, typed: str, uses: Uses) -> dict[str, Any]:
    """Values to offer while a filter is typed. `text` is the box's whole text once one is chosen."""
    # A box for codes holds a list, of which the last is being typed.
    last = re.split(r"[,;] *", typed)[-1] if field in CODE_FIELDS else typed
    before = typed.removesuffix(last)
    offered = uses.db.field_values(field, last.strip()) if last.strip() else []
    return {
        "values": [{"value": value, "heading": heading, "text": before + value} for value, heading in offered]
    }


@router.get("/headings")
def headings(asked: Annotated[Headings, Query()]) -> dict[str, list[str | None]]:
    return {"headings": [codes.heading(code, asked.field) for code in asked.codes]}
