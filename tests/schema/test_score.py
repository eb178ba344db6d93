import json

import psycopg
import pytest

from tests.schema.synthetic import LAYOUT, description, keys, part, search, store, subgraph

MODES = ("overall", "layout", "shape", "objects")


def compare(sql, a, b, mode="overall"):
    query = "SELECT score, evidence FROM profidb.compare(%s, %s, %s)"
    return sql.execute(query, [json.dumps(a), json.dumps(b), mode]).fetchone()


def with_layout_of(shape_seed, layout_seed):
    return description(part(shape_seed) | {name: part(layout_seed)[name] for name in LAYOUT})


@pytest.mark.parametrize("mode", MODES)
def test_a_score_depends_only_on_the_two_descriptions(sql, mode):
    query, match = description(1, 2), description(3, part(2, noise=0.1), signature={"circle": 2, "bar": 1})
    expected = compare(sql, query, match, mode)
    store(sql, {"match": match})
    [(_, score, _, evidence)] = search(sql, query, mode=mode)
    assert (score, evidence) == expected

    store(sql, {"query": query} | {f"other {n}": description(n, 2) for n in range(10, 30)})
    for asked in query, "query":
        found = {row[0]: (row[1], row[3]) for row in search(sql, asked, k=100, mode=mode)}
        assert found["match"] == expected
    given = "SELECT score, evidence FROM profidb._score_images(%s, ARRAY[1], %s)"
    assert sql.execute(given, [json.dumps(query), mode]).fetchall() == [expected]


def test_a_copy_beats_a_shared_part_and_that_an_unrelated_mark(sql):
    store(
        sql, {"unrelated": description(3, 4), "shares": description(5, 6, 2), "the copy": description(1, 2)}
    )
    copy, shares, unrelated = search(sql, description(1, 2))
    assert keys([copy, shares, unrelated]) == ["the copy", "shares", "unrelated"]
    assert 1 >= copy[1] > shares[1] > unrelated[1] >= 0
    assert copy[1] > 0.9
    size = [description(1)["width"], description(1)["height"]]
    assert shares[3]["query"] == {"part": 1, "kind": "cluster", "box": [1, 0, 51, 50], "size": size}
    assert shares[3]["match"] == {"part": 2, "kind": "cluster", "box": [2, 0, 52, 50], "size": size}


def test_shape_and_layout_modes_use_only_their_own_evidence(sql):
    query, same_shape, same_layout = description(1), with_layout_of(1, 2), with_layout_of(2, 1)
    store(sql, {"same shape": same_shape, "same layout": same_layout})
    for mode in "shape", "layout":
        (key, score, *_), _ = search(sql, query, mode=mode)
        assert key == f"same {mode}"
        assert score == compare(sql, query, query, mode)[0]


def test_a_subgraph_meets_whole_layouts_but_no_other_subgraph_and_has_no_shape(sql):
    cluttered, clean = description(1, subgraph(1, 3)), with_layout_of(2, 3)
    for pair in (cluttered, clean), (clean, cluttered):
        score, evidence = compare(sql, *pair, "layout")
        assert score > compare(sql, description(1), clean, "layout")[0]
        assert {evidence[side]["kind"] for side in ("query", "match")} == {"whole", "subgraph"}
    for mode, other in ("layout", description(4, subgraph(4, 3))), ("shape", description(4, subgraph(1, 5))):
        _, evidence = compare(sql, cluttered, other, mode)
        assert [evidence[side]["kind"] for side in ("query", "match")].count("subgraph") < 1 + (
            mode == "layout"
        )


def test_marks_without_a_layout_are_still_ranked(sql):
    flat = {f"flat {seed}": description(part(seed, layout=False)) for seed in (1, 2)}
    store(sql, flat | {"laid out": description(3)})
    for mode in MODES:
        assert len(search(sql, "laid out", mode=mode)) == len(search(sql, "flat 1", mode=mode)) == 2
    first, *_ = search(sql, flat["flat 2"], mode="layout")
    assert (first[0], first[3]["layout"], first[3]["pcv"]) == ("flat 2", None, None)
    assert keys(search(sql, description(4), mode="layout"))[0] == "laid out"


@pytest.mark.parametrize("layout", [True, False])
def test_objects_mode_tells_equal_layouts_apart_by_their_classes(sql, layout):
    house = description(part(1, layout=layout))
    other_relations = house | {"pcv": [number + 0.1 for number in house["pcv"]]}
    other_classes = house | {"signature": {"circle": 2, "bar": 1}}
    store(sql, {"a": other_relations, "b": other_classes, "same": house})
    same, *others = search(sql, house, mode="objects")
    assert same[0] == "same"
    assert [other[1] < same[1] for other in others] == [True, True]


@pytest.fixture(scope="module")
def two_images(databases):
    with psycopg.connect(databases.create(), autocommit=True) as sql:
        store(sql, {"a": description(1), "b": description(2)})
        yield sql


def test_a_search_by_key_leaves_that_image_out(two_images):
    assert keys(search(two_images, "a")) == ["b"]
    with pytest.raises(psycopg.Error, match="no image has the key 'c'") as raised:
        search(two_images, "c")
    assert raised.value.sqlstate == "PD001"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("k", 0),
        ("k", 10001),
        ("k", None),
        ("mode", "shapes"),
        ("mode", None),
        ("threshold", -1),
        ("exact", None),
    ],
)
def test_a_bad_option_is_named(two_images, option, value):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=f"^{option} must be"):
        search(two_images, "a", **{option: value})


@pytest.mark.parametrize(
    "change",
    [
        {"version": "one"},
        {"parts": []},
        {"parts": None},
        {"parts": {}},
        {"parts": [1]},
        {"parts": [{}]},
        {"signature": [1]},
        {"signature": {"circle": "many"}},
        {"signature": {"circle": -1}},
        {"pcv": [1, 2]},
        {"width": None},
    ],
    ids=str,
)
def test_a_malformed_description_is_refused(two_images, change):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="description"):
        search(two_images, description(1) | change)


@pytest.mark.parametrize(
    "change",
    [{"upright": [1, 2]}, {"turned": None}, {"pcv": None}, {"share": "NaN"}, {"box": "here"}],
    ids=str,
)
def test_a_malformed_part_is_refused(two_images, change):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="malformed description"):
        search(two_images, description(part(1) | change))


@pytest.mark.parametrize("argument", ["NULL", "'null'", "'[]'", "'{}'", """'"logo.png"'"""])
def test_what_is_no_description_is_refused(two_images, argument):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="not a description"):
        two_images.execute(f"SELECT * FROM profidb.search_by({argument})")


def test_another_extractors_description_is_refused_as_such(two_images):
    with pytest.raises(psycopg.Error, match="extractor version 999") as raised:
        search(two_images, description(part(1) | {"upright": [1, 2]}) | {"version": 999})
    assert raised.value.sqlstate == "PD002"
