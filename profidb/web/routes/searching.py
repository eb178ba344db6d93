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
from profidb.report.html import html_report
from profidb.report.results import Results
from profidb.report.table import csv_report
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
    found = uses.db.search(**form.query(), **form.options())
    ranks = None
    if form.keys is not None:
        if missing := form.keys - {match.key for match in found}:
            raise UnknownKeyError(f"{min(missing)!r} is not among the matches any more: search again")
        ranks = [rank for rank, match in enumerate(found, 1) if match.key in form.keys]
    matches = found if ranks is None else [found[rank - 1] for rank in ranks]

    if form.format == "csv":
        text = csv_report([Results(form.label, None, matches, ranks=ranks)])
    else:
        results = Results(form.label, _query_picture(form, uses), matches, ranks=ranks)
        settings = form.options() | {"crop": form.crop, "objects picked": form.select and len(form.select)}
        del settings["k"]  # the page raises it as it is scrolled; the report counts its matches itself
        text = html_report([results], uses.thumbnails.for_report, settings)
    disposition = f'attachment; filename="profidb-report-{date.today()}.{form.format}"'
    return Response(text, media_type=f"text/{form.format}", headers={"Content-Disposition": disposition})


def _query_picture(form: QueryForm, uses: Services) -> bytes | None:
    if form.key is not None:
        return uses.thumbnails.for_report(form.key)
    return uses.picture(form.content or uses.db.describe(**form.query()))


@router.get("/primitives")
def primitives() -> dict[str, list[list[float]]]:
    """The outline of each geometric class, filling the unit square, for sketching."""
    return {name: primitive(name).round(4).tolist() for name in GEOMETRIC_CLASSES if name != "other"}
