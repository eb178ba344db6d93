"""Searching, describing a query, explaining a match and reporting."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, File, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from profidb.channels.drawing.objects.classes import primitive
from profidb.description import GEOMETRIC_CLASSES
from profidb.errors import ImageError, UnknownKeyError
from profidb.explain.mark import Mark
from profidb.models import Match, Mode
from profidb.web.failures import status_of
from profidb.web.forms import ExplainForm, FormRoute, QueryForm, ReportForm, SearchForm, content_of
from profidb.web.services import Services, Uses
from profidb.web.thumbnails import PictureResponse

router = APIRouter(route_class=FormRoute, tags=["search"])


class Found(BaseModel):
    query: str
    matches: list[Match]


@router.post("/search", response_model=Found)
def search(form: Annotated[SearchForm, File()], uses: Uses) -> Response:
    """The stored images that look most like the query, as `profidb search --json` prints them."""
    try:
        matches = uses.db.search(**form.query(), **form.options())
    except (ImageError, UnknownKeyError) as error:
        return JSONResponse({"query": form.label, "matches": [], "error": str(error)}, status_of(error))
    return JSONResponse({"query": form.label, "matches": [match.to_json() for match in matches]})


@router.post("/describe", response_model=dict[str, Any])
def describe(form: Annotated[QueryForm, File()], uses: Uses) -> Response:
    """The query's objects and parts, as `profidb describe` prints them."""
    return JSONResponse(uses.db.describe(**form.query()))


@router.post("/preview", response_class=PictureResponse)
def preview(image: UploadFile, uses: Uses) -> Response:
    """An uploaded image as profidb reads it, in a format that browsers show."""
    return PictureResponse(uses.picture(content_of(image)))


@router.post("/explain", response_model=dict[str, Any])
def explain(form: Annotated[ExplainForm, File()], uses: Uses) -> Response:
    """Why the query matches a stored image, as `profidb explain --json` prints it, with both descriptions."""
    query = Mark(form.label, uses.db.describe(**form.query()))
    return explanation_of(uses, query, form.match, form.mode)


def explanation_of(uses: Services, query: Mark, key: str, mode: Mode) -> Response:
    explanation = uses.db.explain(query, Mark(key, uses.db.describe(key=key)), mode=mode)
    descriptions = {"query": explanation.query.description, "match": explanation.match.description}
    return JSONResponse(explanation.to_json() | {"descriptions": descriptions})


@router.post(
    "/report", response_class=Response, responses={200: {"content": {"text/html": {}, "text/csv": {}}}}
)
def report(form: Annotated[ReportForm, File()], uses: Uses) -> Response:
    """Search, and give the matches named in `keys` as a self-contained HTML report or as CSV."""
    text = uses.db.search_report(
        **form.query(), **form.options(), format=form.format, keys=form.keys, name=form.label
    )
    disposition = f'attachment; filename="profidb-report-{date.today()}.{form.format}"'
    return Response(text, media_type=f"text/{form.format}", headers={"Content-Disposition": disposition})


@router.get("/primitives")
def primitives() -> dict[str, list[list[float]]]:
    """The outline of each geometric class, filling the unit square, for sketching."""
    return {name: primitive(name).round(4).tolist() for name in GEOMETRIC_CLASSES if name != "other"}
