"""Filters, codes and dates as people type them. The parser is in SQL, so that every caller has the same."""

from typing import Any

from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.codes import Code
from profidb.database.steps import Operation, json_text, rows, value
from profidb.models import Filter, Metadata


def parse_filter(session: Session, filter: Filter | None, *, keep_missing: bool = False) -> Operation[Any]:
    """The JSON form of typed entries such as `["nice=9,42", "filed>=2020"]`.

    It is one object, or a list of objects where two entries for a field cannot share one.
    With `keep_missing`, each entry also admits marks that lack its field.
    """
    parameters = [json_text(filter), bool(keep_missing)]
    return (yield from value("SELECT profidb.parse_filter(%s::jsonb, %s)", parameters))


def filter_in_words(session: Session, filter: Filter | None) -> Operation[list[str]]:
    """Each condition as it was understood, such as "filed is on or after 2020-01-01"."""
    return (yield from value("SELECT profidb.filter_in_words(%s::jsonb)", [json_text(filter)]))


def field_values(
    session: Session, field: str, typed: str = "", most: int = 10
) -> Operation[list[tuple[str, str | None]]]:
    """Values of a field that contain what was typed, each with its heading if it is a design code."""
    found = yield from rows("SELECT * FROM profidb.field_values(%s, %s, %s::int)", [field, typed, most])
    return [(text, heading) for text, heading in found]


def find_codes(session: Session, words: str) -> Operation[list[Code]]:
    """The Vienna and US design codes whose headings hold all the words, singular or plural."""
    return [Code(*row) for row in (yield from rows("SELECT * FROM profidb.find_codes(%s)", [words]))]


def read_fields(session: Session, typed: Metadata) -> Operation[Metadata]:
    """Metadata from a form, with its classes, codes and dates in their usual form.

    One that is wrong or ambiguous raises InvalidArgumentError.
    """
    return (yield from value("SELECT profidb.read_fields(%s::jsonb)", [json_text(typed)]))


class Methods:
    parse_filter = Method(parse_filter)
    filter_in_words = Method(filter_in_words)
    field_values = Method(field_values)
    find_codes = Method(find_codes)
    read_fields = Method(read_fields)
