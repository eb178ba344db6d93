"""From a form's fields to the arguments of the client's methods."""

from typing import Any

from profidb.client.clients import Client
from profidb.client.matter_records import Matter
from profidb.database.steps import json_text, noticed
from profidb.errors import UnknownKeyError
from profidb.web.forms import FilterForm, QueryForm, SearchForm, content_of


def filter_of(db: Client, form: FilterForm) -> Any:
    """The filter as JSON. What was typed goes to the database's parser as it is."""
    given = [form.filter] if isinstance(form.filter, dict) else form.filter or []
    entries = [*given, *("".join(parts) for parts in form.where or ())]
    return db.parse_filter(entries, keep_missing=form.lacking) if entries else None


def why_none(db: Client, filter: Any) -> list[str]:
    """Which entry of a filter admits no mark, and the nearest values that exist."""
    _, notices = db.run(noticed("SELECT profidb._explain_filter(%s::jsonb, 0)", [json_text(filter)]))
    return notices


def query_of(db: Client, form: QueryForm) -> dict[str, Any]:
    """The arguments that `describe` and `search` share."""
    query = {name: getattr(form, name) for name in ("key", "objects", "crop", "select", "words", "subject")}
    if form.itself and form.key and (image := db.get(form.key)).width and not image.supplied:
        return query | {"source": db.original(form.key), "key": None}
    if form.saved is None:
        return query | {"source": form.image and content_of(form.image)}
    if "." in form.saved:
        return query | {"source": saved_picture(db, form.saved)}
    matter = db.matter(int(form.saved))
    if form.words is None and form.select is None and is_as_saved(form, matter):
        query["words"] = matter.words
    stored = matter.key and db.get_many([matter.key]).get(matter.key)
    if stored and stored.digest == matter.digest:  # so that it is left out of its own results
        return query | {"source": None, "key": matter.key}
    return query | {"source": saved_picture(db, form.saved)}


def is_as_saved(form: QueryForm, matter: Matter) -> bool:
    """Whether the query has the crop of the matter's mark, or like it none."""
    return [round(side) for side in form.crop or ()] == [round(side) for side in matter.crop or ()]


def options_of(db: Client, form: SearchForm) -> dict[str, Any]:
    """The other arguments of `search`."""
    options = {name: getattr(form, name) for name in ("k", "mode", "threshold", "exact")}
    return options | {"like": tuple(form.like), "unlike": tuple(form.unlike), "filter": filter_of(db, form)}


def saved_picture(db: Client, saved: str) -> bytes:
    matter, _, search = saved.partition(".")
    content = db.searched_picture(int(matter), int(search)) if search else db.matter_mark(int(matter)).content
    if not content:
        raise UnknownKeyError(f"the matter keeps no picture as {saved!r}")
    return content


def region_of(crop: Any, description: Any) -> dict[str, Any] | None:
    """A crop in the form that a match's evidence gives a region."""
    if not crop or "width" not in description:
        return None
    return {"kind": "crop", "box": list(crop), "size": [description["width"], description["height"]]}
