"""What WIPO's two standards, ST.66 and ST.96, have in common."""

import base64
import re

from profidb.records import us_rules
from profidb.records.elements import Element, attribute, below, text, text_of
from profidb.records.record import Record

UNKNOWN_OFFICE = "XX"  # as in WIPO's list of codes

_ENDED = re.compile(
    r"refus|reject|withdr[ae]w|abandon|cancell?ed|expired|lapsed|surrendered|renounced|invalid(ated)?\b"
    r"|revoked|annulled|removed|\bended|deleted|terminated|ceased|dead|not renewed"
)
# These turn an ending into one that is partial, not final, or somebody else's.
_NOT_ENDED = re.compile(
    r"pending|partial|in part|provisional|grace|request|^(opposition|appeal|cancellation)|under appeal"
)
_REGISTERED = re.compile(
    r"\bregistered|renew|protected|granted|expir|cancel|surrender|revocation|invalidity"
    r"|registration (published|opposed)"
)
_KINDS = (  # the first that matches
    ("word", re.compile(r"^(word|verbal|typeset|standard char)(?!.*(figur|device|design|image))")),
    ("combined", re.compile(r"combin|styli[sz]ed|^word|^figurative.*word|includes word")),
    ("figurative", re.compile(r"figurative|device|without any word")),
)


def office(mark: Element, *paths: str) -> str:
    """The office that the record names, or else the one whose namespace the file uses."""
    if stated := text(mark, "RegistrationOfficeCode", *paths, "ReceivingOfficeCode"):
        return {"EU": "EM"}.get(stated.upper(), stated.upper())
    namespaces = " ".join(mark.nsmap.values())
    return "EM" if "europa.eu" in namespaces else "US" if "uspto" in namespaces else UNKNOWN_OFFICE


def is_deletion(mark: Element) -> bool:
    return (attribute(mark, "operationCode") or attribute(mark, "operationCategory")).lower() == "delete"


def classify(record: Record, term: str, feature: str, drawing_code: str, standard_characters: bool) -> None:
    """Set the status and the kind from the office's terms for them."""
    registered = any(record.dates["registered"])
    if record.office == "US" and term.isdigit():
        record.status, record.office_status = us_rules.status(term, registered)
    elif term:
        record.status, record.office_status = _status(term.lower().replace("_", " "), registered), term
    if record.office == "US":
        record.kind = us_rules.kind(drawing_code, standard_characters)
    record.kind = record.kind or _kind(feature.lower(), record)


def _status(term: str, registered: bool) -> str:
    """An unknown term counts as live, so that a filter for live marks never hides one."""
    if _ENDED.search(term) and not _NOT_ENDED.search(term):
        return "dead"
    if term.startswith(("application", "registration pending", "pending", "filed")):
        return "pending"
    return "registered" if registered or _REGISTERED.search(term) else "pending"


def _kind(feature: str, record: Record) -> str:
    if feature not in ("", "undefined", "unknown"):
        return next((kind for kind, pattern in _KINDS if pattern.search(feature)), "other")
    if record.picture or record.embedded:
        return "combined" if record.words else "figurative"
    return ""


def in_one_language(descriptions: list[Element], filing_language: str) -> list[str]:
    """A class's goods in English, or else in the language of the filing. EUIPO gives them in 23."""
    languages: dict[str, list[Element]] = {}
    for description in descriptions:
        if description.text or len(description):
            languages.setdefault(attribute(description, "languageCode").lower(), []).append(description)
    chosen = (
        languages.get("en") or languages.get(filing_language.lower()) or next(iter(languages.values()), [])
    )
    return [text_of(description) for description in chosen]


def party_name(party: Element, path: str) -> str:
    """The name of a company or person, from an element `Name` under the path."""
    for name in below(party, path, "Name"):
        for parts in (
            "EntityName|OrganizationStandardName|PersonFullName",
            "OrganizationName",
            "FreeFormatNameLine",
            "FirstName|MiddleName|LastName",
        ):
            found = [text_of(part) for part in name.iter(*("{*}" + part for part in parts.split("|")))]
            if whole := " ".join(filter(None, found)):
                return whole
        if not len(name) and (whole := text_of(name)):
            return whole
    return ""


def picture_name(given: str) -> str:
    return "" if given.lower() == "no image available" else given  # as the USPTO puts it


def embedded_picture(encoded: str) -> bytes:
    """Text that is not Base64 is passed on as it is, to fail as a picture and not as a record."""
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return encoded.encode()
