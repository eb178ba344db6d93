"""The searches that a clearance of a new mark begins with."""

from typing import Any

from profidb.client.codes import suggest_codes
from profidb.client.describing import selected
from profidb.client.filters import filter_in_words, parse_filter
from profidb.client.images import fields
from profidb.client.matter_records import UsualSearches
from profidb.client.matter_searches import mark_query, search_and_log
from profidb.client.matters import Named, matter, matter_mark
from profidb.client.methods import Method
from profidb.client.session import Session
from profidb.database.steps import Operation
from profidb.description import Description
from profidb.models import Filter

USUAL_K = 50
MOST_DIVISIONS = 3


def start_matter(
    session: Session, matter: Named, *, k: int = USUAL_K, filter: Filter | None = None
) -> Operation[UsualSearches]:
    """Make and log the usual searches: the whole mark, its device alone, its words, and its subject.

    The subject is searched twice: among all marks, and among those filed under the Vienna codes that it
    suggests. The matter's classes narrow nothing, since a conflict may lie in a related class.
    """
    done = UsualSearches()
    enabled = (yield from session.refresh()).channels
    mark, logged = yield from mark_query(session, matter)
    channels = mark.get("channels", {})

    def run(label: str, query: Description, named: dict[str, Any], **changes: Any) -> Operation[None]:
        settings = {"k": k, "mode": "overall", "threshold": None, "filter": filter, "exact": False} | changes
        done.append(
            (yield from search_and_log(session, matter, {"description": query}, named, settings, label))
        )

    def lacks(label: str, channel: str, field: str) -> bool:
        if channel not in enabled:
            done.notices.append(f"{label} was not searched: the {channel} channel is off.")
        elif not channels.get(channel, {}).get(field):
            done.notices.append(f"{label} was not searched: the mark shows none.")
        else:
            return False
        return True

    if "width" not in mark:  # a word mark
        yield from run("Words", mark, logged, mode="words")
        done.notices.append("A device and a subject were not searched: the mark has no picture.")
        return done

    yield from run("Whole mark", mark, logged)
    if device := _device(mark):
        alone: Any = yield from selected(mark, device)
        left_out = {name: given for name, given in mark.items() if name == "except"}
        yield from run("Device alone", alone | left_out, {"mark": True, "select": device})
    else:
        done.notices.append("The device alone was not searched: none stands apart from lettering or a frame.")
    if not lacks("Wording", "words", "text"):
        yield from run("Words", mark, logged | {"words": channels["words"]["text"]}, mode="words")
    if not lacks("The subject", "subject", "version"):
        yield from run("Subject", mark, {"mark": True}, mode="subject")
        if any(phrase.startswith("vienna ") for phrase in (yield from filter_in_words(session, filter))):
            done.notices.append("Suggested Vienna codes were not searched: the filter names its own.")
        elif "vienna" not in (yield from fields(session)):
            done.notices.append("Suggested Vienna codes were not searched: no stored mark has a code.")
        else:
            entries = [filter] if isinstance(filter, str | dict) else filter or []
            codes = {"vienna": (yield from _divisions(session, matter))}
            coded = yield from parse_filter(session, [*entries, codes])
            yield from run("Vienna codes", mark, {"mark": True}, mode="subject", filter=coded)
    return done


def _divisions(session: Session, named: Named) -> Operation[list[str]]:
    """The likeliest Vienna division, and the next ones if they are at least half as likely."""
    content, crop = (yield from matter_mark(session, named)).content, (yield from matter(session, named)).crop
    suggested = yield from suggest_codes(session, content, crop=crop, k=MOST_DIVISIONS)
    return [each.code for each in suggested if each.score >= suggested[0].score / 2]


def _device(mark: Description) -> list[int] | None:
    """The objects of the picture without its lettering, or else without its frame."""
    for kind in ("device", "inside"):
        parts = [p for p in mark.get("parts", []) if p["kind"] == kind]
        if parts := [part for part in parts if 0 < len(part["objects"]) < len(mark["objects"])]:
            return max(parts, key=lambda part: part["upright_bias"])["objects"]  # not a plain underline
    return None


class Methods:
    start_matter = Method(start_matter)
