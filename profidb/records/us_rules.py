"""The USPTO's conventions, which hold in each format that it publishes."""

import re
from collections.abc import Sequence

from profidb.codes import us_statuses

# Before this day the main class of a filing was a US class.
NICE_ADOPTED = "19730901"

# By drawing code. 1 is typeset and 4 standard characters; 5 is stylised lettering; 6 has no drawing.
_KINDS = {"1": "word", "2": "figurative", "3": "combined", "4": "word", "5": "combined", "6": "other"}
_LIVE_CLASS = ("", "6", "P", "W")  # not stated, active, partly paid, fee waived
_DELETED = re.compile(r"\[[^\[\]]*\]")


def kind(drawing_code: str, standard_characters: bool) -> str:
    return "word" if standard_characters else _KINDS.get(drawing_code[:1], "")


def status(code: str, registered: bool) -> tuple[str, str]:
    """Our status and the office's term. A code newer than our table counts as live."""
    if not code:
        return "", ""
    return us_statuses().get(code.zfill(3), ("registered" if registered else "pending", code))


def in_force[T](classes: Sequence[tuple[str, T]]) -> list[T]:
    """Of classes with their status codes, those not cancelled. A mark that has lost them all keeps all."""
    return [each for code, each in classes if code in _LIVE_CLASS] or [each for _, each in classes]


def goods(text: str) -> str:
    """Without deleted goods, in [ ], and without the signs around amended ones, * * and (( ))."""
    if "[" not in text and "*" not in text and "((" not in text:
        return text
    for _ in range(3):  # a later deletion may enclose an earlier one
        text = _DELETED.sub(" ", text)
    text = " ".join(re.sub(r"\(\(([^()]*)\)\)", r"\1", text).replace("*", " ").split())
    return re.sub(r" ?([,;])(?: ?[,;])*", r"\1", text).strip(" ,;")


def owners(parties: Sequence[tuple[str, str]]) -> list[str]:
    """The present owners, of all who have held the mark. Party types rise with each change of hands."""
    latest = max((party.zfill(2) for party, name in parties if name), default="")
    return [name for party, name in parties if party.zfill(2) == latest]
