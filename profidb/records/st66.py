"""WIPO ST.66, and EUIPO's bulk files, which follow it."""

from profidb.records import us_rules, wipo
from profidb.records.elements import Element, below, every, text, text_of, texts
from profidb.records.record import Record, moment

TAG = "TradeMark"

_IMAGE = "MarkImageDetails/MarkImage"


def read(mark: Element) -> Record:
    office = wipo.office(mark)
    registration = text(mark, "RegistrationNumber")
    number = text(mark, "ApplicationNumber") or (registration if office == "WO" else "")
    if not number and office == "EM" and wipo.is_deletion(mark):  # EUIPO gives the transaction that number
        around = mark.iterancestors("{*}TransactionContentDetails")
        number = "".join(text(transaction, "TransactionIdentifier") for transaction in around)
    root = mark.getroottree().getroot()
    record = Record(
        office=office,
        number=number,
        words=text(
            mark,
            "WordMarkSpecification/MarkVerbalElementText",
            "WordMarkSpecification/MarkSignificantVerbalElement",
        ),
        registration_number=registration,
        international_number=text(mark, "InternationalRegistrationNumber")
        or ((registration or number) if office == "WO" else ""),
        dates={
            "filed": texts(mark, "ApplicationDate"),
            "priority": texts(mark, "PriorityDetails/Priority/PriorityDate"),
            "published": texts(mark, "PublicationDetails/Publication/PublicationDate"),
            "opposition_ends": texts(mark, "OppositionPeriodEndDate"),
            "registered": texts(mark, "RegistrationDate"),
            "expires": texts(mark, "ExpiryDate"),
        },
        codes=_design_codes(mark, office),
        picture=wipo.picture_name(text(mark, f"{_IMAGE}/MarkImageFilename", f"{_IMAGE}/MarkImageURI")),
        embedded=wipo.embedded_picture(text(mark, f"{_IMAGE}/MarkImageBinary")),
        deleted=wipo.is_deletion(mark),
        changed=max(
            "",
            text(root, "TransactionHeader/SenderDetails/RequestProducerDateTime"),
            *texts(mark, "MarkEventDetails/MarkEvent/MarkEventDate"),
            key=moment,
        ),
        status_date=text(mark, "MarkCurrentStatusDate"),
    )
    wipo.classify(
        record,
        term=text(mark, "MarkCurrentStatusCode"),
        feature=text(mark, "MarkFeature"),
        drawing_code=text(mark, "TradeMarkExt/MarkFeatureCode"),
        standard_characters=text(mark, "WordMarkSpecification/MarkStandardCharacterIndicator") == "true",
    )
    _add_classes(record, mark)
    _add_owners(record, mark)
    return record


def _design_codes(mark: Element, office: str) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {"vienna": [], "us_design": []}
    for category in every(mark, f"{_IMAGE}/MarkImageCategory"):
        national = office == "US" and text(category, "CategoryKind").lower() != "vienna"
        codes["us_design" if national else "vienna"] += texts(category, "CategoryCodeDetails/CategoryCode")
    if office == "US":
        extensions = below(mark, "MarkImageDetails|TradeMarkExt", "NationalDesignCode|DesignSearchCode")
        codes["us_design"] += [text_of(code) for code in extensions if not len(code)]
    return codes


def _add_classes(record: Record, mark: Element) -> None:
    classes = every(mark, "GoodsServicesDetails/GoodsServices/ClassDescriptionDetails/ClassDescription")
    if record.office == "US":
        classes = us_rules.in_force([(text(each, "ClassNumberStatusCode"), each) for each in classes])
    language = text(mark, "ApplicationLanguageCode")
    for each in classes:
        record.goods += wipo.in_one_language(every(each, "GoodsServicesDescription"), language)
    if record.office == "US":
        record.goods = [us_rules.goods(goods) for goods in record.goods]
        if "" < moment(text(mark, "ApplicationDate")) < us_rules.NICE_ADOPTED:
            classes = [each for each in classes if not _is_us_class(each)]
    record.codes["nice"] = [number for each in classes for number in texts(each, "ClassNumber")]


def _is_us_class(description: Element) -> bool:
    return text(description, "ClassNumber") in texts(description, "ClassDescriptionExt/DomesticClassNumbers")


def _add_owners(record: Record, mark: Element) -> None:
    applicants = every(mark, "ApplicantDetails/Applicant")
    record.owner_ids = texts(mark, "ApplicantDetails/ApplicantKey/Identifier")
    # The applicants may follow the marks. They are then named by key, or belong to the only mark there is.
    details = mark.getparent()
    if not applicants and details is not None and (data := details.getparent()) is not None:
        applicants = [
            each
            for each in every(data, "ApplicantDetails/Applicant")
            if text(each, "ApplicantIdentifier") in record.owner_ids
            or (not record.owner_ids and len(details) == 1)
        ]
    record.owners = us_rules.owners(
        [
            (text(each, "ApplicantExt/PartyTypeCode"), wipo.party_name(each, "ApplicantAddressBook"))
            for each in applicants
        ]
    )
