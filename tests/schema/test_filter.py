import json

import psycopg
import pytest

from tests.schema.synthetic import description, keys, search, store

LONG = "goods and services " * 400

METADATA = {
    "number": {"nice": 9, "vienna": "26.01.01", "year": 2020, "live": True},
    "text": {"nice": "9", "vienna": "26.1.1", "year": "2020", "owner": "Acme, Inc."},
    "padded": {"nice": "09", "vienna": ["A26.01.18", "27.5.1"], "year": 2020.0, "serial": "007"},
    "list": {"nice": [9, "42"], "vienna": "260401; 3.7.17", "owner": ["Acme Foods", "Borealis"]},
    "typed": {"nice": "09;42", "vienna": "26.11.3, 1.1.1", "owner": "100%_sure", "serial": 7},
    "words": {"Nice": "Classes 19 and 35-37", "goods": LONG + "a", "address": {"city": "Oslo"}},
    "blank": {"nice": " ", "vienna": [], "owner": None, "goods": LONG + "b"},
    "bare": {},
}


@pytest.fixture(scope="module")
def collection(databases):
    with psycopg.connect(databases.create(), autocommit=True) as sql:
        store(sql, {key: description(seed) for seed, key in enumerate(METADATA)}, METADATA)
        yield sql


def passing(sql, filter):
    found = sorted(keys(search(sql, description(99), k=100, filter=filter)))
    listed = sql.execute("SELECT key FROM profidb.filtered(%s) ORDER BY key", [json.dumps(filter)])
    assert found == keys(listed)
    return set(found)


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({}, " ".join(METADATA)),
        (None, " ".join(METADATA)),
        ({"nice": 9}, "number text padded list typed"),
        ({"nice": "9"}, "number text padded list typed"),
        ({"nice": "09"}, "number text padded list typed"),
        ({"nice": "9.0"}, "number text padded list typed"),
        ({"nice": [42, 36]}, "list typed words"),
        ({"nice": "19, 42"}, "list typed words"),
        ({"nice": "4*"}, "list typed"),
        ({"nice": 1}, ""),
        ({"nice": [42, None]}, "list typed blank bare"),
        ({"nice": None}, "blank bare"),
        ({"vienna": "26.1.1"}, "number text"),
        ({"vienna": "26.01.01"}, "number text"),
        ({"vienna": "26.1.*"}, "number text padded"),
        ({"vienna": "26.01.*"}, "number text padded"),
        ({"vienna": "26.01*"}, "number text padded"),
        ({"vienna": "26.1*"}, "number text padded typed"),
        ({"vienna": "26.*"}, "number text padded list typed"),
        ({"vienna": "2.*"}, ""),
        ({"vienna": "26.01"}, "number text padded"),
        ({"vienna": 26}, "number text padded list typed"),
        ({"vienna": "2"}, ""),
        ({"vienna": "26/01/01"}, "number text"),
        ({"vienna": "26.1.1, 3.*"}, "number text list"),
        ({"nice": "９"}, "number text padded list typed"),
        ({"Nice Classes": "第42類"}, "list typed"),
        ({"nice": "34-36"}, "words"),
        ({"vienna": "26.4.1;01.01.01"}, "list typed"),
        ({"vienna": ["3.*", "27.05.01"]}, "list padded"),
        ({"vienna": "*"}, "number text padded list typed"),
        ({"nice": 42, "vienna": "26.04.*"}, "list"),
        ({"nice": [19, None], "owner": None}, "words blank bare"),
        ({"year": 2020}, "number text padded"),
        ({"year": "2020"}, "number text padded"),
        ({"live": True}, "number"),
        ({"serial": "007"}, "padded"),
        ({"owner": "Acme, Inc."}, "text"),
        ({"owner": "Acme"}, ""),
        ({"owner": "Acme*"}, "text list"),
        ({"owner": "Borealis"}, "list"),
        ({"owner": "100%_*"}, "typed"),
        ({"owner": "%*"}, ""),
        ({"goods": LONG + "a"}, "words"),
        ({"goods": "goods and*"}, "words blank"),
        ({"goods": LONG + "*"}, "words blank"),
        ({"goods": LONG + "b*"}, "blank"),
        ({"address": {"city": "Oslo"}}, "words"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_filter_admits(collection, filter, expected):
    assert passing(collection, filter) == set(expected.split())


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ({"nise": 9}, 'no image has the field "nise".*nice'),
        ({"nise": [9, None]}, "no image has the field"),
        ({"nice": []}, "no value"),
        *[({"nice": typed}, "from 1 to 45") for typed in (99, 46, 0, "nine", "9, ten", [9, 420], "class")],
        *[({"nice": typed}, "a range") for typed in ("37-35", "35-", -9)],
        *[({"vienna": typed}, "from 1 to 29") for typed in ("circle", "30.1", "2601", "26.1.1-3")],
        ({"vienna": "26.1.1,4"}, "in full"),
        ({"nice": ""}, "no value"),
        ([9], "must be a JSON object"),
        ("nice", "must be a JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_filter_never_reads_as_no_conflicts(collection, filter, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        search(collection, "bare", filter=filter)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        collection.execute("SELECT * FROM profidb.filtered(%s)", [json.dumps(filter)])


def test_filters_follow_changes_of_metadata(sql):
    store(sql, {"a": description(1), "b": description(2)}, {"a": {"nice": 9, "old": 1}, "b": {"nice": 3}})
    sql.execute("""UPDATE profidb.images SET metadata = '{"nice": "3, 5"}' WHERE key = 'a'""")
    assert passing(sql, {"nice": 9}) == set()
    assert passing(sql, {"nice": 3}) == {"a", "b"}
    assert sql.execute("SELECT profidb.fields()").fetchall() == [("nice",)]


def test_threshold_is_asymmetric(sql):
    few, many = {"circle": 1}, {"circle": 4, 'a "roof"': 2}
    store(sql, {"few": description(1, signature=few), "many": description(2, signature=many)})
    assert keys(search(sql, "few", threshold=0)) == ["many"]
    assert keys(search(sql, "many", threshold=2)) == []
    assert keys(search(sql, "many", threshold=3)) == ["few"]
    assert keys(search(sql, "many")) == ["few"]


def test_objects_mode_has_a_threshold_of_one_unless_given(sql):
    store(sql, {f"lacks {n}": description(n, signature={"door": 1, "window": 3 - n}) for n in range(3)})
    house = description(9, signature={"door": 1, "window": 3})
    found = [sorted(keys(search(sql, house, mode="objects", threshold=t))) for t in (0, None, 2)]
    assert found == [["lacks 0"], ["lacks 0", "lacks 1"], ["lacks 0", "lacks 1", "lacks 2"]]


def test_stored_metadata_is_found_under_every_reading(sql):
    metadata = {
        "short": {"vienna": "26.1.1, 4, 27.5.1", "Nizza-Klassen": "９、４２", "owner": "Nestle\u0301"},
        "range": {"Vienna codes": "26.1.3-5", "class": "9, 42", "owner": "Nestl\xe9"},
        "commas": {"vienna": "26,1,4", "class": "star"},
        "other": {"vienna": "26.1.1, 4.5.1"},
    }
    store(sql, {key: description(seed) for seed, key in enumerate(metadata)}, metadata)
    assert passing(sql, {"vienna": "26.01.04"}) == {"short", "range", "commas"}
    assert passing(sql, {"nice": 42}) == {"short"}
    assert passing(sql, {"class": 9}) == {"range"}
    for owner in ("Nestle\u0301", "Nestl\xe9", "Nestle\u0301*"):
        assert passing(sql, {"owner": owner}) == {"short", "range"}
