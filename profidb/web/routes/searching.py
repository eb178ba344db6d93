"""Searching, describing a query, explaining a match and reporting."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, File, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from profidb.channels.drawing.objects.classes import primitive
from profidb.description import GEOMETRIC_CLASSES
from profidb.errors import ImageError, UnknownKeyError
from profidb.explain.mark import Mark
from profidb.models import Match, Mode
from profidb.report.formats import MEDIA_TYPES
from profidb.web.failures import status_of
from profidb.web.forms import Format, FormRoute, FromJson, QueryForm, SearchForm, content_of
from profidb.web.queries import options_of, query_of
from profidb.web.services import Services, Uses
from profidb.web.thumbnails import PictureResponse

router = APIRouter(route_class=FormRoute, tags=["search"])

REPORTS: dict[int | str, dict[str, Any]] = {200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}}


class Found(BaseModel):
    query: str
    matches: list[Match]
    notices: list[str] = Field([], description="What was not searched, or why a filter admitted nothing.")


class ExplainForm(QueryForm):
    match: str = Field(description="The stored image's key.")
    mode: Mode = "overall"


class ReportForm(SearchForm):
    format: Format = "html"
    keys: Annotated[list[str], FromJson] | None = Field(
        None, min_length=1, description="The marks to report, as a JSON list of keys. Default: the matches."
    )
    name: str | None = Field(None, description="What the report calls the query.")


@router.post("/search", response_model=Found)
def search(form: Annotated[SearchForm, File()], uses: Uses) -> Response:
    """The stored marks that are most like the query, as `profidb search --json` prints them."""
    try:
        matches = uses.db.search(**query_of(uses.db, form), **options_of(uses.db, form))
    except (ImageError, UnknownKeyError) as error:
        return JSONResponse({"query": form.label, "matches": [], "error": str(error)}, status_of(error))
    found = {"query": form.label, "matches": [match.to_json() for match in matches]}
    return JSONResponse(found | ({"notices": matches.notices} if matches.notices else {}))


@router.post("/describe", response_model=dict[str, Any])
def describe(form: Annotated[QueryForm, File()], uses: Uses) -> Response:
    """The query's description, as `profidb describe` prints it."""
    return JSONResponse(uses.db.describe(**query_of(uses.db, form)))


@router.post("/codes")
def codes(form: Annotated[QueryForm, File()], uses: Uses) -> dict[str, Any]:
    """Vienna codes for the query's picture, as `profidb codes --json` prints them."""
    query = query_of(uses.db, form)
    suggested = uses.db.suggest_codes(query["source"], key=query["key"], crop=form.crop)
    return {"query": form.label, "vienna": [code.to_json() for code in suggested]}


@router.post("/preview", response_class=PictureResponse)
def preview(image: UploadFile, uses: Uses) -> Response:
    """An uploaded image as profidb reads it, in a format that browsers show."""
    return PictureResponse(uses.picture(content_of(image)))


@router.post("/explain", response_model=dict[str, Any])
def explain(form: Annotated[ExplainForm, File()], uses: Uses) -> Response:
    """Why the query matches a stored mark, as `profidb explain --json` prints it, with both descriptions."""
    if not form.has_mark:
        return explanation_of(uses, None, form.match, mode=form.mode, words=form.words, subject=form.subject)
    query = Mark(form.label, uses.db.describe(**query_of(uses.db, form)))
    return explanation_of(uses, query, form.match, mode=form.mode)


def explanation_of(uses: Services, query: Mark | None, key: str, **options: Any) -> Response:
    explanation = uses.db.explain(query, Mark(key, uses.db.describe(key=key)), **options)
    descriptions = {"query": explanation.query.description, "match": explanation.match.description}
    return JSONResponse(explanation.to_json() | {"descriptions": descriptions})


@router.post("/report", response_class=Response, responses=REPORTS)
def report(form: Annotated[ReportForm, File()], uses: Uses) -> Response:
    """Search, and give a report of the matches, or of the marks named in `keys`."""
    search = query_of(uses.db, form) | options_of(uses.db, form)
    content = uses.db.search_report(
        **search, format=form.format, keys=form.keys, name=form.name or form.label
    )
    return attachment(content, form.format)


def attachment(report: bytes, format: Format) -> Response:
    disposition = f'attachment; filename="profidb-report-{date.today()}.{format}"'
    return Response(report, media_type=MEDIA_TYPES[format], headers={"Content-Disposition": disposition})


@router.get("/primitives")
def primitives() -> dict[str, list[list[float]]]:
    """The outline of each geometric class, filling the unit square, for sketching."""
    return {name: primitive(name).round(4).tolist() for name in GEOMETRIC_CLASSES if name != "other"}
