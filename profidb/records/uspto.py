"""The USPTO's daily and annual XML of applications."""

from profidb.records import us_rules
from profidb.records.elements import Element, every, text, text_of, texts
from profidb.records.record import Record

TAG = "case-file"

_HEADER = (
    "filing-date",
    "registration-date",
    "published-for-opposition-date",
    "status-code",
    "status-date",
    "mark-identification",
    "mark-drawing-code",
    "standard-characters-claimed-in",
)


def read(case: Element) -> Record:
    header = dict.fromkeys(_HEADER, "")
    for part in every(case, "case-file-header/" + "|".join(_HEADER)):
        header[part.tag.rpartition("}")[2]] = text_of(part)
    statements = [
        (text(statement, "type-code"), " ".join(texts(statement, "text")))
        for statement in every(case, "case-file-statements/case-file-statement")
    ]
    classes = every(case, "classifications/classification")
    live = us_rules.in_force([(text(each, "status-code"), each) for each in classes])
    registration = text(case, "registration-number")
    status, term = us_rules.status(header["status-code"], bool(registration.strip("0")))
    owners = every(case, "case-file-owners/case-file-owner")
    return Record(
        office="US",
        number=text(case, "serial-number"),
        words=_words(header["mark-identification"], statements),
        kind=us_rules.kind(header["mark-drawing-code"], header["standard-characters-claimed-in"] == "T"),
        status=status,
        office_status=term,
        registration_number=registration,
        international_number=text(case, "international-registration/international-registration-number"),
        owners=us_rules.owners([(text(owner, "party-type"), text(owner, "party-name")) for owner in owners]),
        goods=_goods(statements, classes, live),
        dates={
            "filed": [header["filing-date"]],
            "priority": _priorities(case),
            "published": [header["published-for-opposition-date"]],
            "registered": [header["registration-date"]],
        },
        codes={
            "nice": [code for each in live for code in texts(each, "international-code")],
            "us_design": texts(case, "design-searches/design-search/code"),
        },
        changed=text(case, "transaction-date"),
        status_date=header["status-date"],
        issued=text(case.getroottree().getroot(), "creation-datetime"),
    )


def _words(start: str, statements: list[tuple[str, str]]) -> str:
    """A long mark overflows into a statement of type MK."""
    overflow = " ".join(rest for kind, rest in statements if kind.startswith("MK") and rest not in start)
    return overflow if overflow.startswith(start) else f"{start} {overflow}".strip()


def _goods(statements: list[tuple[str, str]], classes: list[Element], live: list[Element]) -> list[str]:
    """A statement of type GS0091 lists the goods of class 009."""
    cancelled = {text(each, "primary-code") for each in classes if each not in live}
    if cancelled:
        cancelled -= {text(each, "primary-code") for each in live}
    return [
        us_rules.goods(goods)
        for kind, goods in statements
        if kind.startswith("GS") and kind[2:5].strip() not in cancelled
    ]


def _priorities(case: Element) -> list[str]:
    return texts(case, "international-registration/priority-claimed-date") + [
        text(foreign, "filing-date")
        for foreign in every(case, "foreign-applications/foreign-application")
        if text(foreign, "foreign-priority-claim-in") == "T"
    ]
