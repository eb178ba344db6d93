"""Records, settings and coverage in words that a lawyer's client can read."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from profidb.explain.evidence import WORTH_A_LOOK
from profidb.models import Metadata
from profidb.report.document import Facts

# A record's fields in the order that a lawyer reads them. Any others follow under their own names.
FIELDS = {
    "words": "Words",
    "owner": "Owner",
    "owner_id": "Owner's no.",
    "status": "Status",
    "nice": "Classes",
    "filed": "Filed",
    "priority": "Priority",
    "published": "Published",
    "opposition_ends": "Opposition ends",
    "registered": "Registered",
    "expires": "Expires",
    "office": "Office",
    "office_status": "Office's status",
    "registration_number": "Registration",
    "international_number": "International no.",
    "kind": "Kind",
    "vienna": "Vienna codes",
    "us_design": "US design codes",
    "goods": "Goods and services",
}
DATES = ("filed", "priority", "published", "opposition_ends", "registered", "expires")
CONDITIONS = {
    "nice": "Nice class",
    "vienna": "Vienna code",
    "us_design": "US design code",
    "filed": "filing date",
}
LONGEST_FIELD = 700  # letters on a page; a list of goods can fill dozens

MODES = {
    "layout": "how their elements are arranged, whatever the shapes",
    "shape": "the shapes in their drawings",
    "objects": "the kinds of object that they hold",
    "words": "the spelling and sound of their words",
    "subject": "what they depict",
    "colour": "their colours",
}
CHANNELS = {"drawing": "their drawings"} | MODES

NO_PICTURE = "This mark has a picture that is missing from the record, so its look was not compared."
CAVEAT = (
    f"Likeness runs from 0 to 1: a copy is near 1, and most unrelated marks are below {WORTH_A_LOOK}. "
    "It is computed from the marks alone, and is not an opinion on the likelihood of confusion. "
    "A red frame shows the part of a mark that was compared."
)


def as_text(value: Any) -> str:
    """A metadata value or a setting."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        texts = ["not given" if entry is None else as_text(entry) for entry in value]
        return ("; " if any("," in text for text in texts) else ", ").join(texts)  # "Acme, Inc." is one owner
    if isinstance(value, dict):
        return "; ".join(f"{name}: {as_text(entry)}" for name, entry in value.items())
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def encodable(text: str) -> str:
    """File names may hold undecodable bytes, which UTF-8 cannot carry."""
    return text.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def day(value: Any) -> str:
    """An ISO date written out, since 03/04 is another day in the United States. Other text stays as it is."""
    with suppress(TypeError, ValueError):
        value = date.fromisoformat(value)
    return f"{value.day} {value:%B %Y}" if isinstance(value, date) else as_text(value)


def moment(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M %Z}"


def in_order(fields: Collection[str]) -> list[str]:
    return [name for name in FIELDS if name in fields] + sorted(set(fields) - set(FIELDS))


def record(metadata: Metadata, classes: Collection[int] = ()) -> Facts:
    """A mark's fields. Those of the client's `classes` that it shares are pointed out."""
    facts = []
    for name in in_order(metadata):
        text = day(metadata[name]) if name in DATES else as_text(metadata[name])
        if len(text) > LONGEST_FIELD:
            text = f"{text[:LONGEST_FIELD]}… (shortened: {len(text):,} characters in the full record)"
        if name == "nice":
            theirs = {number.strip().lstrip("0") for number in text.split(",")}
            if shared := [str(number) for number in classes if str(number) in theirs]:
                text += f" (shares {listed(shared)})"
        if text:
            facts.append((FIELDS.get(name, name), text))
    return facts


def how(settings: Mapping[str, Any], channels: Iterable[str] = ()) -> str:
    """A search's settings. A filter is a list of phrases, and `channels` are those that `overall` went by."""
    given = {name: value for name, value in settings.items() if value is not None and value not in ((), [])}
    mode, sentences = given.pop("mode", None), []
    if compared := ([mode] if mode not in (None, "overall") else list(channels)):
        sentences.append(f"Marks were compared by {listed(CHANNELS.get(name, name) for name in compared)}.")
    if conditions := given.pop("filter", None):
        phrases = conditions if isinstance(conditions, list) else [conditions]
        sentences.append(f"Only marks that meet these conditions: {'; '.join(map(_condition, phrases))}.")
    if (threshold := given.pop("threshold", None)) is not None:
        missing = "any" if threshold == 0 else f"more than {threshold}"
        sentences.append(f"Marks that lack {missing} of the query's objects of one kind were left out.")
    if any([given.pop("crop", None), given.pop("select", None)]):
        sentences.append("Only a part of the query's picture was searched.")
    for name, direction in (("like", "towards"), ("unlike", "away from")):
        if keys := given.pop(name, None):
            sentences.append(f"The results were steered {direction} marks like {as_text(keys)}.")
    if "exact" in given:
        sentences.append(
            "Every mark was compared in full."
            if given.pop("exact")
            else "An index chose the likely marks, and those were compared in full."
        )
    given.pop("k", None)  # `found` says where the list ends
    return " ".join([*sentences, *(f"{name.capitalize()}: {as_text(v)}." for name, v in given.items())])


def _condition(phrase: Any) -> str:
    """A filter's phrase begins with its field's name, which for some fields means nothing to a client."""
    field, space, rest = as_text(phrase).partition(" ")
    return CONDITIONS.get(field, field) + space + rest


def among(coverage: Mapping[str, Any]) -> str:
    """`coverage` is what the SQL function of that name gives."""
    marks, eligible = coverage["marks"], coverage["eligible"]
    whole = f"{counted(marks, 'mark')} in the collection"
    extent = f"{whole}." if eligible == marks else f"{eligible:,} of the {whole} met the conditions."
    if latest := coverage["latest_filed"]:
        return f"{extent} The latest filing date among them is {day(latest)}."
    return f"{extent} Their records give no filing dates." if eligible else extent


def found(count: int, k: int | None, coverage: Mapping[str, Any] | None) -> str:
    if k is None or count < k or (coverage and coverage["eligible"] <= count):
        return f"{counted(count, 'mark')}."
    return f"The list was cut after the closest {counted(count, 'mark')}; others may also be alike."


def gaps(coverage: Mapping[str, Any], notices: Iterable[str] = ()) -> str:
    """What a search could not find, whatever it looked like."""
    sentences = [
        f"{counted(coverage[name], 'mark')} {why}."
        for name, why in (
            ("queued", "still waiting to be added"),
            ("failed", "whose file could not be added"),
            ("no_picture", "whose picture is missing from the record, so that only words could be compared"),
        )
        if coverage[name]
    ]
    for name, count in coverage["pending"].items():
        if name in coverage["channels"]:
            sentences.append(f"{counted(count, 'picture')} not yet compared by {name}.")
        else:
            sentences.append(f"The comparison by {name} was not yet ready for the whole collection.")
    for name, count in coverage["undescribed"].items():
        sentences.append(f"{counted(count, 'picture')} that could not be compared by {name}.")
    # A notice that names a command is for whoever runs the database, and the counts above cover it.
    sentences += [f"{text[:1].upper()}{text[1:].rstrip('.')}." for text in notices if "`profidb" not in text]
    return " ".join(sentences) or "None."
