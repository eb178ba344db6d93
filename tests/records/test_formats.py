"""What each format's records become."""

import pytest

from profidb.records import us_rules, wipo
from tests.records.offices import case, daily, mark66, nest, st66, st96


def test_a_us_case(db, bring):
    def klass(code, status):
        return (
            f"<classification><international-code>{code}</international-code><us-code>039</us-code>"
            f"<status-code>{status}</status-code><primary-code>{code}</primary-code></classification>"
        )

    def goods(code, text):
        return (
            f"<case-file-statement><type-code>GS{code}1</type-code><text>{text}</text></case-file-statement>"
        )

    def owner(party, name):
        return nest("case-file-owner", nest("party-type", party) + nest("party-name", name))

    more = (
        nest("classifications", klass("025", "6") + klass("028", "B") + klass("200", "6"))
        + nest("case-file-statements", goods("025", "[ Hats; ] socks, [ gloves ]") + goods("028", "Toys"))
        + nest("case-file-owners", owner(30, "Old Ltd") + owner(41, "New Ltd") + owner(41, "Joint Ltd"))
        + nest("design-searches/design-search/code", "030101")
        + nest(
            "foreign-applications/foreign-application",
            "<filing-date>20250701</filing-date><foreign-priority-claim-in>T</foreign-priority-claim-in>",
        )
    )
    assert bring(daily(case("99000001", "LION &amp; CO", drawing="3", status="700", more=more))).added == 1
    assert db.get("US/99000001").metadata == {
        "office": "US",
        "words": "LION & CO",
        "kind": "combined",
        "status": "registered",
        "office_status": "REGISTERED",
        "filed": "2025-12-31",
        "priority": "2025-07-01",
        "nice": [9, 25],
        "us_class": ["200"],
        "us_design": ["03.01.01"],
        "goods": ["socks"],
        "owner": ["New Ltd", "Joint Ltd"],
    }


def test_an_eu_mark_takes_nothing_from_an_opponents_mark(db, bring):
    def classes(number, descriptions=""):
        path = "GoodsServicesDetails/GoodsServices/ClassDescriptionDetails/ClassDescription"
        return nest(path, f"<ClassNumber>{number}</ClassNumber>{descriptions}")

    earlier = (
        nest("WordMarkSpecification/MarkVerbalElementText", "KING")
        + nest("MarkCurrentStatusCode", "Expired")
        + classes(1)
    )
    more = (
        nest("OppositionDetails/Opposition/EarlierMarkDetails/EarlierMark", earlier)
        + classes(
            30,
            '<GoodsServicesDescription languageCode="de">Safran</GoodsServicesDescription>'
            '<GoodsServicesDescription languageCode="en">Saffron [spice]</GoodsServicesDescription>',
        )
        + nest("MarkImageDetails/MarkImage/MarkImageCategory/CategoryCodeDetails/CategoryCode", "26.1.4")
        + nest("ApplicantDetails/ApplicantKey/Identifier", "77")
        + nest("OppositionPeriodEndDate", "2020-07-16")
    )
    name = nest("ApplicantAddressBook/FormattedNameAddress/Name/FormattedName/OrganizationName", "Süd AG")
    applicants = "".join(
        nest("Applicant", nest("ApplicantIdentifier", number) + name.replace("Süd", label))
        for number, label in (("76", "Nord"), ("77", "Süd"))
    )
    mark = mark66("018000001", feature="Figurative", status="Application opposed", more=more)
    bring(st66(mark, after=nest("ApplicantDetails", applicants)))
    assert db.get("EM/018000001").metadata == {
        "office": "EM",
        "kind": "figurative",
        "status": "pending",
        "office_status": "Application opposed",
        "opposition_ends": "2020-07-16",
        "nice": [30],
        "vienna": ["26.01.04"],
        "goods": ["Saffron [spice]"],
        "owner": "Süd AG",
        "owner_id": ["77"],
    }


def test_one_us_mark_in_both_standards_is_one_mark(db, bring):
    common = nest("RegistrationOfficeCode", "US") + nest("ApplicationDate", "2000-05-09-04:00")
    listed = "".join(
        nest(
            "GoodsServicesClassification", nest("ClassificationKindCode", kind) + nest("ClassNumber", number)
        )
        for kind, number in (("Nice", "009"), ("Domestic", "021"))
    )
    new = st96(
        "US",
        "76000001",
        common
        + nest("MarkCurrentStatusCode", "800")
        + nest("MarkRepresentation/MarkReproduction/WordMarkSpecification/MarkVerbalElementText", "ADDER")
        + nest("MarkRepresentation/MarkDescriptionBag/NationalMarkDescription/MarkFeatureCode", "1")
        + nest("GoodsServicesBag/GoodsServices/GoodsServicesClassificationBag", listed)
        + "<ApplicantBag>"
        + "".join(
            f'<Applicant sequenceNumber="{party}">{nest("Contact/Name/EntityName", name)}</Applicant>'
            for party, name in ((30, "Adder Trust"), (10, "Founder"))
        )
        + "</ApplicantBag>",
    )
    path = "ApplicantAddressBook/FormattedNameAddress/Name/FreeFormatName/FreeFormatNameLine"
    old = st66(
        mark66(
            "76000001",
            "ADDER",
            feature="TYPESET WORD(S) /LETTER(S) /NUMBER(S)",
            status="800",
            more=common
            + nest(
                "GoodsServicesDetails/GoodsServices/ClassDescriptionDetails/ClassDescription/ClassNumber",
                "009",
            ),
        ),
        after=nest("ApplicantDetails/Applicant/" + path, "Adder Trust"),
        namespace="http://www.wipo.int/standards/XMLSchema/trademarks",
    )
    results = []
    for document in (new, old):
        bring(document)
        results.append(db.get("US/76000001").metadata)
        db.remove("US/76000001")
    assert results[0] == results[1]
    assert {name: results[0][name] for name in ("kind", "nice", "owner", "filed")} == {
        "kind": "word",
        "nice": [9],
        "owner": "Adder Trust",
        "filed": "2000-05-09",
    }


def test_st96_of_another_office_keeps_joint_owners_and_vienna_codes(db, bring):
    code = nest("ViennaCategory", "3") + nest("ViennaDivision", "1") + nest("ViennaSection", "1")
    person = "<FirstName>Ann</FirstName><LastName>Lee</LastName>"
    body = nest(
        "MarkRepresentation/MarkReproduction/MarkImageBag/MarkImage/ViennaClassification", code
    ) + nest(
        "ApplicantBag",
        f'<Applicant sequenceNumber="1">{nest("Contact/Name/PersonName", person)}</Applicant>'
        f'<Applicant sequenceNumber="2">{nest("Contact/Name/EntityName", "Lee Ltd")}</Applicant>',
    )
    bring(st96("CA", "2000001", body))
    assert db.get("CA/2000001").metadata == {
        "office": "CA",
        "vienna": ["03.01.01"],
        "owner": ["Ann Lee", "Lee Ltd"],
    }


def test_only_the_number_is_required(db, bring):
    unreadable = nest("ApplicationDate", "2020-13-45") + nest(
        "GoodsServicesDetails/GoodsServices/ClassDescriptionDetails/ClassDescription/ClassNumber", "99"
    )
    report = bring(
        {
            "a.xml": daily("<case-file><serial-number>1</serial-number></case-file>"),
            "b.xml": st66(mark66("2", feature="", status="", more=unreadable)),
            "c.xml": nest("TradeMark/ApplicationNumber", "3"),
        }
    )
    assert {image.key: image.metadata for image in db.images()} == {
        "US/1": {"office": "US"},
        "EM/2": {"office": "EM"},
        "XX/3": {"office": "XX"},
    }
    assert [warning.reason[:16] for warning in report.warnings] == [
        "EM/2: filed '202",
        "EM/2: Nice class",
        "XX/3: the record",
    ]


@pytest.mark.parametrize(
    ("status", "terms"),
    [
        (
            "dead",
            "Application refused; Application withdrawn; Registration expired; Ended; Registration cancelled",
        ),
        ("dead", "Registration surrendered; Removed from register; Invalidated"),
        ("registered", "Registered; Registration cancellation pending; Expiring; Partially cancelled"),
        (
            "pending",
            "Application filed; Registration pending; Appeal pending; Opposition withdrawn; Suspended",
        ),
        ("pending", "Provisional refusal; Application partially refused; Something new"),
    ],
)
def test_an_offices_terms_for_status(status, terms):
    assert {wipo._status(term.lower(), False) for term in terms.split("; ")} == {status}


@pytest.mark.parametrize(
    ("published", "kept"),
    [
        ("hats, [ caps [ of wool ], ] socks", "hats, socks"),
        ("hats (( and caps )) * of wool *", "hats and caps of wool"),
        ("[ everything ]", ""),
    ],
)
def test_us_goods(published, kept):
    assert us_rules.goods(published) == kept
