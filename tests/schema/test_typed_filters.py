"""Operators, dates and typed entries, and what a search says about its filter."""

import datetime

import psycopg
import pytest

import profidb
from profidb.errors import InvalidArgumentError
from tests.schema.synthetic import description, store

GOODS = "Computer software for managing fleets of lorries; " * 5 + "Crème brûlée"
METADATA = {
    "acme": {
        "owner": "Acme, Inc.",
        "status": "registered",
        "filed": "2019-12-31",
        "nice": [9],
        "tenant": "a",
    },
    "bolt": {"Owner": "Bolt AG", "status": "Pending", "filed": "2020-01-01", "nice": [9, 42], "tenant": "A"},
    "nestle": {
        "owner": ["Nestlé S.A.", "Straße GmbH"],
        "status": "dead",
        "filed": "4 March 2020",
        "fee": 9.5,
    },
    "lion": {
        "status": "pending",
        "filed": "2021-06-30",
        "words": "King´s Wheel",
        "vienna": ["03.01.01"],
        "goods": [GOODS],
        "fee": 100,
    },
    "us": {"design_search_code": "260101", "nice": "IC 009. US 021 023", "owner": "ΑΘΉΝΑ", "fee": "20"},
    "bare": {},
}
EVERY = set(METADATA)


@pytest.fixture(scope="module")
def register(databases):
    url = databases.create()
    with psycopg.connect(url, autocommit=True) as sql:
        store(sql, {key: description(seed) for seed, key in enumerate(METADATA)}, METADATA)
    with profidb.connect(url) as db:
        yield db


def search(db, filter):
    return db.search(description=description(99), k=100, filter=filter)


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ("filed>=2020", "bolt nestle lion"),
        ("filed>2020", "lion"),
        ("filed=2019-2020", "acme bolt nestle"),
        ("filed=2020-02 .. 30.6.2021", "nestle lion"),
        ("filed!=2020..2021", "acme us bare"),
        ("owner=“Acme, Inc.”", "acme"),
        ("words=king's wheel", "lion"),
        ("words~King’s", "lion"),
        ("filed<=2020", "acme bolt nestle"),
        ("filed<2020-03", "acme bolt"),
        ("filed=2020", "bolt nestle"),
        ("filed=March 4, 2020", "nestle"),
        ("filed≥4.3.2020", "nestle lion"),
        ("filed>=31/12/2019", "acme bolt nestle lion"),
        ("filed>12/31/2019", "bolt nestle lion"),
        ("filed>=20210630", "lion"),
        ("filed>=2021,null", "lion us bare"),
        (["filed>=2020", "filed<2021", "status!=dead"], "bolt"),
        ({"filed": {">=": "2020-01-01"}, "status": {"not": "dead"}}, "bolt lion"),
        ({"filed": {">": datetime.date(2020, 1, 1), "<": 2021}}, "nestle"),
        ("status!=dead", "acme bolt lion us bare"),
        ("status!=dead,registered", "bolt lion us bare"),
        ("status=PENDING", "bolt lion"),
        ({"status": {"not": None}}, "acme bolt nestle lion"),
        ("owner=bolt ag", "bolt"),
        ("Owner=acme, inc.", "acme"),
        ("owner=αθηνα", "us"),
        ("owner~NESTLE", "nestle"),
        ("owner~strasse", "nestle"),
        ("owner~acme,bolt", "acme bolt"),
        ("owner~%", ""),
        ("owner!~acme", "bolt nestle lion us bare"),
        (["owner~a", "owner~olt"], "bolt"),
        ("goods~creme brulee", "lion"),
        ("tenant=a", "acme"),
        ("tenant~a", "acme bolt"),
        ("fee>9.5", "lion us"),
        ({"fee": {">=": 9.5, "<": 100}}, "nestle us"),
        ("nice>=10", "bolt"),
        ("nice=21", ""),
        ("nice=Classes 9 and 42", "acme bolt us"),
        ("nice=42,null", "bolt nestle lion bare"),
        ({"nice": {"not": 42}}, "acme nestle lion us bare"),
        ("us_design=26.1", "us"),
        ("vienna=26.1", ""),
        (['{"nice": 9}', {"status": "pending"}], "bolt"),
    ],
    ids=str,
)
def test_a_filter_admits(register, filter, expected):
    assert {match.key for match in search(register, filter)} == set(expected.split())
    assert {image.key for image in register.images(filter=filter)} == set(expected.split())


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ("filed>=03/04/2020", "2020-04-03 or 2020-03-04"),
        ("filed=03/04/2020", "either way round"),
        ("filed>=1.2.20", "four digits"),
        ("filed>=2020-02-30", "no such date"),
        ("filed>=soon", "a range takes"),
        ("vienna=lion", "headings with these words are 03.01"),
        ("vienna>26", "no ranges"),
        ("vienna=26.1.1, 3", "in full"),
        ("vienna=26 01 03", "one code or several"),
        ("nice", "an entry such as"),
        ("nice=", "no value"),
        ("nice=,", "from 1 to 45"),
        ("owner~", "no value"),
        ("{nice: 9}", "not valid JSON"),
        (["nice=9", "nice=42"], "given twice"),
        ({"filed": {"since": 2020}}, "the operators are"),
        ({"filed": {">=": 2020, "=<": 2021}}, "the operators are"),
        ({"filed": {">=": None}}, "a range takes"),
        ("statsu!=dead", 'no image has the field "statsu" .there are: status'),
    ],
    ids=str,
)
def test_a_mistake_is_an_error(register, filter, message):
    with pytest.raises(InvalidArgumentError, match=message):
        search(register, filter)


@pytest.mark.parametrize(
    ("filter", "pieces"),
    [
        ("owner=Acme", ['owner is "Acme"', 'values are "Acme, Inc."']),
        (["nice=9", "status=registred"], ['status is "registred"', 'values are "registered"']),
        ("vienna=3.1.2", ["03.01.01 (Lions"]),
        ("filed>=2030", ["on or after 2030-01-01", "values are 2021-06-30"]),
        (["nice=42", "status=dead"], ["its other entries leave no mark"]),
    ],
    ids=str,
)
def test_a_filter_that_admits_nothing_says_why(register, filter, pieces):
    found = search(register, filter)
    assert found == []
    assert all(piece in found.notices[0] for piece in pieces), found.notices


def test_suggestions_stay_within_the_other_entries(register):
    [notice] = search(register, ["tenant=a", "owner=Bolt"]).notices
    assert "Acme" in notice
    assert "Bolt AG" not in notice


def test_a_range_counts_the_marks_that_lack_its_field(register):
    assert search(register, "filed>=2020").notices == [
        '2 marks have no date in "filed", and the range leaves them out'
    ]
    assert search(register, "filed>=2020,null").notices == []
    assert search(register, "status!=dead").notices == []


def test_typed_entries_have_a_json_form(register):
    typed = ["nice = 09, 42", "filed>=2020", "filed<2022", "owner~acme"]
    assert register.parse_filter(typed) == {
        "nice": [9, 42],
        "filed": {">=": "2020", "<": "2022"},
        "owner": {"contains": ["acme"]},
    }
    assert sorted(register.filter_in_words(typed)) == [
        "filed is on or after 2020-01-01 and on or before 2021-12-31",
        "nice is 9 or 42",
        'owner contains "acme"',
    ]


@pytest.mark.parametrize(
    "filter",
    [
        ["filed>=2020", "filed<2021", "nice=9", "status!=dead"],
        {"filed": {">=": 2020, "<": 2021, "not": "2020-03-04"}, "nice": 9},
    ],
    ids=["typed", "json"],
)
def test_keeping_marks_that_lack_a_field(register, filter):
    kept = register.parse_filter(filter, keep_missing=True)
    assert {match.key for match in search(register, kept)} == {"bolt", "us", "bare"}


def test_values_are_offered_as_they_are_spelled(register):
    assert register.field_values("Owner", "NESTLE") == [("Nestlé S.A.", None)]
    assert register.field_values("nice") == [("9", None), ("42", None)]
    assert ("03.01.01", "Lions") in register.field_values("vienna", "lion")
    assert register.field_values("vienna", "3.1")[0][0] == "03.01"


def test_a_code_is_named_once(register):
    assert register.filter_in_words("vienna=26.1.*") == ["vienna is 26.01* (Circles)"]
