"""Results as HTML: a self-contained report, and a fragment for notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import jinja2

from profidb.errors import ImageError, UnknownKeyError
from profidb.explain import evidence
from profidb.explain.drawing import Drawable, data_uri, thumbnail
from profidb.models import Match
from profidb.report.results import Results, SourceOf, as_text, encodable

REPORT_SIDE = 320  # about 200 dots an inch in print
NOTEBOOK_SIDE = 200
INSET_SIDE = 100  # the query again, beside a match
NOTEBOOK_MATCHES = 24

SETTINGS = {"k": "matches asked for", "exact": "exact scan"}  # for readers who do not know the options

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("profidb.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"text": as_text, "grounds": evidence.grounds, "gave": evidence.gave}


@dataclass(frozen=True)
class Thumbnail:
    uri: str
    width: int
    height: int


def html_report(
    results: Sequence[Results],
    source_of: SourceOf,
    settings: Mapping[str, Any],
    title: str = "Figurative search report",
) -> str:
    """A dated page that loads nothing and prints well. Settings that are None are left out."""
    page = _templates.get_template("report.html").render(
        title=title,
        made=datetime.now().astimezone(),
        version=version("profidb"),
        settings={SETTINGS.get(name, name): value for name, value in settings.items() if value is not None},
        results=results,
        picture=partial(_thumbnail, side=REPORT_SIDE),
        inset=partial(_thumbnail, side=INSET_SIDE),
        stored_picture=cache(lambda key: _stored(source_of, key, REPORT_SIDE)),
    )
    return encodable(page)


def notebook_html(matches: Sequence[Match], source_of: SourceOf) -> str:
    """The first matches as pictures. Its styles are inline, since notebooks share one page between cells."""
    shown = [(match, _stored(source_of, match.key, NOTEBOOK_SIDE)) for match in matches[:NOTEBOOK_MATCHES]]
    return _templates.get_template("notebook.html").render(shown=shown, total=len(matches))


def _stored(source_of: SourceOf, key: str, side: int) -> Thumbnail | None:
    try:
        return _thumbnail(source_of(key), side)
    except UnknownKeyError:
        return None  # removed since the search


def _thumbnail(source: Drawable | None, side: int) -> Thumbnail | None:
    if not source:
        return None
    try:
        image = thumbnail(source, side)
    except ImageError:
        return None  # the page says so; the match itself must still be reported
    return Thumbnail(data_uri(image), *image.size)
