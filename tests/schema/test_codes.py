"""Classes, codes and dates that are typed to be stored, and the headings of codes."""

import pytest

import profidb
from profidb.errors import InvalidArgumentError


@pytest.fixture(scope="module")
def empty(databases):
    with profidb.connect(databases.create()) as db:
        yield db


NINE_AND_42 = (
    *("9, 42", "09;42", "9 42", "9,42", "[9, 42]", "Classes 9 and 42", "009/042", "9.0|42", "9、42"),
    *("９，４２", "第9類 第42類", "٩، ٤٢", "NCL(11) 09, 42", "IC 009. US 021 023. IC 042. US 100", "9\n42"),
)


@pytest.mark.parametrize(
    ("field", "typed", "stored"),
    [
        *[("nice", typed, [9, 42]) for typed in NINE_AND_42],
        ("nice", "35-37", [35, 36, 37]),
        ("nice", "09.35.42", [9, 35, 42]),
        ("nice", "A, B, 200", ["A", "B", 200]),
        ("nice", "n/a", None),
        *[
            ("vienna", typed, ["26.01.01", "05.07"])
            for typed in ("26.1.1, 5.7", "26.01.01;05.07", "A 26.1.1 A5.7", "260101\n5.07")
        ],
        ("us_design", "260101 030102", ["26.01.01", "03.01.02"]),
        *[
            ("filed", typed, "2024-06-30")
            for typed in ("30 June 2024", "June 30th, 2024", "30.06.2024", "6/30/2024", "2024年6月30日")
        ],
    ],
)
def test_typed_values_get_their_usual_form(empty, field, typed, stored):
    assert empty.read_fields({field: typed}).get(field) == stored


@pytest.mark.parametrize(
    ("field", "typed", "reason"),
    [
        ("nice", "9.42", "one decimal number"),
        ("nice", "Sep-42", "made a date"),
        ("nice", "9-12-25", "may be a date"),
        ("nice", "46", "from 1 to 45"),
        ("nice", "9*", "is for filters"),
        ("vienna", "26.01.2001", "made a date"),
        ("vienna", "26.1.1, 4", "in full"),
        ("vienna", "26,1,1", "one code or several"),
        ("filed", "03/04/2020", "either way round"),
    ],
)
def test_doubtful_values_are_refused(empty, field, typed, reason):
    with pytest.raises(InvalidArgumentError, match=reason):
        empty.read_fields({field: typed})


def test_codes_are_found_by_a_word(empty):
    lions = {(code.field, code.code) for code in empty.find_codes("Lion")}
    assert {("vienna", "03.01.01"), ("us_design", "03.01.01")} <= lions
    assert empty.find_codes("wolf") == empty.find_codes("wolves") != []
    assert not any("medallion" in code.heading.lower() for code in empty.find_codes("lions"))
    assert empty.find_codes("") == []
