"""Expected values are worked out by hand."""

from math import log2

import numpy as np
import pytest

from profidb.evaluation import measures
from profidb.evaluation.measures import Tally, ranked


def summary(*rankings, cutoffs=(1, 3)):
    tally = Tally(cutoffs)
    for gains in rankings:
        tally.add(np.array(gains, float))
    return tally.summary()


def test_every_measure_of_one_ranking():
    ideal = 1 + 1 / log2(3) + 1 / 2
    assert summary([0, 1, 1, 0, 0, 0, 0, 1, 0, 0]).measures == pytest.approx(
        {
            "nn": 0,
            "pc": 0.8,
            "pi": 0.2,
            "pc_mean": 0.8,
            "pi_mean": 0.2,
            "hit@1": 0,
            "hit@3": 1,
            "map": (1 / 2 + 2 / 3 + 3 / 8) / 3,
            "nar": (2 + 3 + 8 - 6) / (10 * 3),
            "cg@1": 0,
            "cg@3": 2,
            "ndcg@1": 0,
            "ndcg@3": (1 / log2(3) + 1 / 2) / ideal,
            "ndcg": (1 / log2(3) + 1 / 2 + 1 / log2(9)) / ideal,
            "adr": (0 + 1 / 2 + 2 / 3) / 3,
        }
    )


def test_a_perfect_ranking():
    found = summary([1, 1, 0.5, 0, 0]).measures
    assert [found[name] for name in ("nn", "map", "ndcg", "adr", "nar", "cg@3")] == [1, 1, 1, 1, 0, 2.5]


def test_pruning_is_the_worst_case_and_the_rest_are_means():
    result = summary([1, 0, 0, 0, 1], [0, 0, 1, 0, 0])
    expected = {"nn": 0.5, "pc": 0.4, "pc_mean": 0.6, "pi": 0, "pi_mean": 0.2, "map": (0.7 + 1 / 3) / 2}
    assert {name: result.measures[name] for name in expected} == pytest.approx(expected)
    assert result.first_ranks == [1, 3]
    assert result.curves["hit"][:4] == [0.5, 0.5, 1, 1]
    assert result.curves["cg"][:6] == [0.5, 0.5, 1, 1, 1.5, 1.5]


def test_related_images_count_only_in_the_graded_measures():
    found = summary([0.5, 1, 0]).measures
    assert (found["nn"], found["map"], found["cg@1"], found["ndcg@1"]) == (0, 0.5, 0.5, 0.5)
    assert found["adr"] == (0 / 1 + 2 / 2) / 2


def test_dynamic_recall_follows_the_order_of_groups():
    # Groups (a, b) then (c, d, e), returned as b, c, a, e, three others, d.
    gains = np.array([1, 0.5, 1, 0.5, 0, 0, 0, 0.5])
    assert measures.average_dynamic_recall(gains) == pytest.approx((1 + 1 / 2 + 1 + 1 + 4 / 5) / 5)


def test_interpolated_precision():
    curve = measures.interpolated_precisions(
        np.array([0, 1, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1])
    )
    assert curve == pytest.approx([2 / 3] * 5 + [0.4] * 4 + [0.25] * 2)


def test_a_cutoff_may_pass_the_end_of_the_gallery():
    found = summary([0, 1], cutoffs=[500]).measures
    assert (found["hit@500"], found["cg@500"]) == (1, 1)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([3, 2, 1, 0], [1, 0.5, 0, 0]),
        ([7, 7, 7, 7], [0, 0, 0.5, 1]),
        ([0.1 + 0.2, 0, 0.3, 0], [0, 1, 0, 0.5]),
        ([-np.inf, -5, -np.inf, 0], [0, 0.5, 0, 1]),
    ],
    ids=["no ties", "all tied", "rounding error", "not returned"],
)
def test_ties_count_against_the_method(scores, expected):
    assert ranked(np.array(scores, float), np.array([1, 0.5, 0, 0])).tolist() == expected
