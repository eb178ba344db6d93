"""WIPO ST.96, in its drafts and in its released versions."""

from profidb.records import us_rules, wipo
from profidb.records.elements import Element, attribute, below, every, text, text_of, texts
from profidb.records.record import Record, moment

TAG = "Trademark"

_LOOK = "MarkRepresentation"
_WORDS = f"{_LOOK}/MarkReproduction/WordMarkSpecification"
_IMAGE = f"{_LOOK}/MarkReproduction/MarkImageBag/MarkImage"


def read(mark: Element) -> Record:
    office = wipo.office(mark, "ApplicationNumber/IPOfficeCode")
    registration = text(mark, "RegistrationNumber")
    international = text(mark, "InternationalRegistrationNumber", "InternationalMarkIdentifier")
    number = text(mark, "ApplicationNumber/ApplicationNumberText", "ApplicationNumber/ST13ApplicationNumber")
    if office == "WO":
        international = international or registration or number
        number = number or international
    record = Record(
        office=office,
        number=number or "".join(text_of(bare) for bare in every(mark, "ApplicationNumber") if not len(bare)),
        words=text(mark, f"{_WORDS}/MarkVerbalElementText", f"{_WORDS}/MarkSignificantVerbalElementText"),
        registration_number=registration,
        international_number=international,
        owners=_owners(mark, office),
        dates={
            "filed": texts(mark, "ApplicationDate"),
            "priority": texts(mark, "PriorityBag/Priority/PriorityApplicationFilingDate"),
            "published": texts(mark, "PublicationBag/Publication/PublicationDate"),
            "opposition_ends": texts(mark, "OppositionPeriodEndDate"),
            "registered": texts(mark, "RegistrationDate"),
            "expires": texts(mark, "ExpiryDate"),
        },
        codes={
            "vienna": [_vienna(code) for code in below(mark, _LOOK, "ViennaClassification")],
            "us_design": [
                text_of(code) for code in below(mark, _LOOK, "NationalDesignCode") if office == "US"
            ],
        },
        picture=wipo.picture_name(text(mark, f"{_IMAGE}/FileName|ImageFileName")),
        deleted=wipo.is_deletion(mark),
        changed=max(["", *texts(mark, "MarkEventBag/MarkEvent/MarkEventDate")], key=moment),
        status_date=text(mark, "MarkCurrentStatusDate"),
    )
    wipo.classify(
        record,
        term=text(mark, "MarkCurrentStatusCode"),
        feature=text(mark, f"{_LOOK}/MarkFeatureCategory"),
        drawing_code=text(mark, f"{_LOOK}/MarkDescriptionBag/NationalMarkDescription/MarkFeatureCode"),
        standard_characters=text(mark, f"{_WORDS}/MarkStandardCharacterIndicator") == "true",
    )
    _add_classes(record, mark)
    return record


def _vienna(code: Element) -> str:
    return ".".join(texts(code, "ViennaCategory|ViennaDivision|ViennaSection")) or text_of(code)


def _owners(mark: Element, office: str) -> list[str]:
    parties = every(mark, "HolderBag/Holder") or every(mark, "ApplicantBag/Applicant")
    names = [wipo.party_name(party, "Contact") for party in parties]
    # Elsewhere the number only counts joint owners. The USPTO puts the party type there, which starts at 10.
    numbers = [attribute(party, "sequenceNumber") for party in parties]
    if office == "US" and all(len(number) == 2 for number in numbers):
        return us_rules.owners(list(zip(numbers, names, strict=True)))
    return names


def _add_classes(record: Record, mark: Element) -> None:
    groups = every(mark, "GoodsServicesBag/GoodsServices")
    if record.office == "US":
        status = "ClassDescriptionBag/ClassDescription/NationalStatusBag/NationalStatus/NationalStatusCode"
        groups = us_rules.in_force([(text(group, status), group) for group in groups])
    language = text(mark, "ApplicationLanguageCode")
    record.codes["nice"] = [number for group in groups for number in _nice_classes(group)]
    for group in groups:
        for each in every(group, "ClassDescriptionBag/ClassDescription"):
            record.goods += wipo.in_one_language(every(each, "GoodsServicesDescriptionText"), language)
    if record.office == "US":
        record.goods = [us_rules.goods(goods) for goods in record.goods]


def _nice_classes(group: Element) -> list[str]:
    """A description may be numbered by a national class, so the classification comes first."""
    listed = every(group, "GoodsServicesClassificationBag/GoodsServicesClassification")
    if not listed:
        return texts(group, "ClassDescriptionBag/ClassDescription/ClassNumber")
    return [
        text(each, "ClassNumber") for each in listed if text(each, "ClassificationKindCode") in ("Nice", "")
    ]
