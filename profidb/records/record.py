"""The one kind of record that every format yields, and the metadata that it becomes."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from profidb.errors import InvalidArgumentError
from profidb.files.rows import CodeReader
from profidb.models import Metadata

NICE_CLASSES = range(1, 46)

# 2020-04-08, 20200408, 2020-11-18T16:29:04 or 202604200424. A time zone is left out.
_MOMENT = re.compile(r"((?:1[6-9]|20)\d\d)-?(\d\d)-?(\d\d)(?:T?(\d\d):?(\d\d):?(\d\d)?)?", re.ASCII)


class BadRecordError(Exception):
    """An element that cannot be stored as a mark."""


@dataclass(slots=True, kw_only=True)
class Record:
    """What an office says about one mark. Dates and codes are still as the office wrote them."""

    office: str
    number: str
    words: str = ""
    kind: str = ""
    status: str = ""
    office_status: str = ""
    registration_number: str = ""
    international_number: str = ""
    owners: list[str] = field(default_factory=list)
    owner_ids: list[str] = field(default_factory=list)
    goods: list[str] = field(default_factory=list)
    dates: dict[str, list[str]] = field(default_factory=dict)  # by field; the earliest counts
    codes: dict[str, list[str]] = field(default_factory=dict)  # by field
    picture: str = ""  # the path or address by which the record names its picture
    embedded: bytes = b""  # the picture itself, where the record holds it
    deleted: bool = False  # the record is a notice of deletion

    # These tell a later record of the mark from an earlier one.
    changed: str = ""  # when the office last changed the record
    status_date: str = ""
    issued: str = ""  # when it made the file

    def __post_init__(self) -> None:
        if not self.number.strip("0"):
            raise BadRecordError("it has no application number")
        if not re.fullmatch("[A-Z]{2}", self.office):
            raise BadRecordError(f"its office is {self.office[:20]!r}, not a code of two letters")

    @property
    def key(self) -> str:
        return f"{self.office}/{self.number}"

    def as_of(self) -> str | None:
        """Text that sorts a mark's records from the oldest to the newest.

        None is a notice of deletion with no date, which holds whatever is stored.
        """
        changed, status, issued = map(moment, (self.changed, self.status_date, self.issued))
        latest = max(changed, status) or issued
        if not latest:
            if self.deleted:
                return None
            latest = max(map(moment, ["", *self.dates.get("filed", ()), *self.dates.get("registered", ())]))
        if self.deleted:  # it comes after a record of the same time, though it gives fewer dates
            return f"{latest} ~"
        return f"{latest} {changed} {status} {issued}"

    def metadata(self, read_codes: CodeReader, warn: Callable[[str], object]) -> Metadata:
        """The fields that the record gives. A value that cannot be read is left out, with a warning."""
        owners = _distinct(self.owners)
        fields: Metadata = {
            "office": self.office,
            "words": self.words,
            "kind": self.kind,
            "status": "dead" if self.deleted else self.status,
            "office_status": self.office_status,
            "registration_number": self.registration_number.strip("0") and self.registration_number,
            "international_number": self.international_number.strip("0") and self.international_number,
            "owner": owners[0] if len(owners) == 1 else owners,
            "owner_id": _distinct(self.owner_ids),
            "goods": _distinct(self.goods),
        }
        if self.deleted and self.status != "dead":
            fields["office_status"] = "Deleted"
        for name, texts in self.dates.items():
            fields[name] = min(filter(None, [_day(name, text, warn) for text in texts]), default="")
        for name, texts in self.codes.items():
            fields[name] = _distinct(code for text in texts for code in _codes(text, name, read_codes, warn))
        if classes := fields.get("nice"):
            # The US files certification and membership marks under A, B and 200, beside the Nice classes.
            fields["us_class"] = [str(code) for code in classes if code not in NICE_CLASSES]
            fields["nice"] = sorted(code for code in classes if code in NICE_CLASSES)
        return {name: value for name, value in fields.items() if value}


def moment(text: str) -> str:
    """The digits of a date and any time of day, or "" if it is neither."""
    found = _MOMENT.match(text)
    return "".join(found.groups("")) if found else ""


def _distinct[T](values: Iterable[T]) -> list[T]:
    return [value for value in dict.fromkeys(values) if value]


def _day(name: str, text: str, warn: Callable[[str], object]) -> str:
    if not text.strip("0-"):  # zeros stand for no date
        return ""
    with suppress(ValueError):
        return date.fromisoformat(moment(text)[:8]).isoformat()
    warn(f"{name} {text[:40]!r} is not a date")
    return ""


def _codes(text: str, name: str, read_codes: CodeReader, warn: Callable[[str], object]) -> list[int | str]:
    if not text.strip("0"):
        return []
    try:
        return read_codes(name, text)
    except InvalidArgumentError as error:
        warn(str(error))
        return []
