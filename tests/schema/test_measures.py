import json

import numpy as np
import psycopg
import pytest

HOUSE = {"roof": 1, "window": 4, "door": 1}
SHED = {"roof": 1, "window": 1, "ramp": 2}


@pytest.fixture(scope="module")
def measure(databases):
    with psycopg.connect(databases.create(), autocommit=True) as sql:

        def call(name, *arguments):
            query = f"SELECT profidb.{name}({', '.join(['%s'] * len(arguments))})"
            return sql.execute(query, [json.dumps(argument) for argument in arguments]).fetchone()[0]

        yield call


@pytest.mark.parametrize(
    ("name", "forwards", "backwards", "same"),
    [
        ("asymmetric", 2, -2, 0),
        ("shortfall", 3, 2, 0),
        ("hamming", 3, 3, 0),
        ("city_block", 6, 6, 0),
        ("euclidean", 14**0.5, 14**0.5, 0),
        ("similarity", 0.4, 0.4, 1),
    ],
)
def test_signature_measures(measure, name, forwards, backwards, same):
    found = [measure(f"signature_{name}", *pair) for pair in [(HOUSE, SHED), (SHED, HOUSE), (HOUSE, HOUSE)]]
    assert found == pytest.approx([forwards, backwards, same])


def test_pcv_similarity_is_one_minus_the_city_block_distance(measure):
    assert measure("pcv_similarity", [0.5, 0, 0.25], [0.25, 0.125, 0.25]) == 0.625


def drawing(scale, shift):
    places = [("roof", 50, 10), ("window", 20, 40), ("window", 40, 40), ("door", 80, 50)]
    return {
        "objects": [{"class": name, "centroid": [x * scale + shift, y * scale]} for name, x, y in places],
        "parts": [{"box": [shift, 0, 100 * scale + shift, 60 * scale]}],
    }


def test_a_feature_signature_ignores_position_and_size(measure):
    expected = {
        "roof": {"weight": 0.25, "x": 0, "y": -0.2},
        "window": {"weight": 0.5, "x": -0.2, "y": 0.1},
        "door": {"weight": 0.25, "x": 0.3, "y": 0.2},
    }
    for found in measure("feature_signature", drawing(1, 0)), measure("feature_signature", drawing(8, 300)):
        assert found == {name: pytest.approx(entry) for name, entry in expected.items()}


def test_quadratic_forms_equal_the_papers_matrix_products(measure):
    rows = np.random.default_rng(0).random((5, 3))
    a, b = (
        {f"class {n}": dict(zip(("weight", "x", "y"), row, strict=True)) for n, row in enumerate(half)}
        for half in (rows[:2], rows[2:])
    )
    weights, places = rows[:, 0], rows[:, 1:]
    matrix = 1 / (1 + ((places[:, None] - places) ** 2).sum(axis=2))
    signed = weights * [1, 1, -1, -1, -1]
    assert measure("sqfd", a, b) == pytest.approx(np.sqrt(signed @ matrix @ signed))
    assert measure("sqfd", a, a) == 0
    assert measure("sqfd_simplified", a, b) == pytest.approx(
        np.sqrt(weights[:2] @ matrix[:2, 2:] @ weights[2:])
    )
