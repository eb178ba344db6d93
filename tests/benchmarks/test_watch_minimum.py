import pytest

from benchmarks.watch_minimum import Outcome, rates


def test_rates_count_misses_only_where_there_is_a_match_and_alarms_everywhere():
    outcomes = [
        Outcome("task", 0.9, [], 500),
        Outcome("task", 0.8, [0.79], 500),
        Outcome("task", 0.0, [0.8], 500),
        Outcome("task", None, [0.95, 0.85, 0.81], 500),
    ]
    expected = {
        "missed": 1 / 3,
        "false_alarms_mean": 2,
        "false_alarms_median": 1,
        "alarmed_without_match": 0.5,
    }
    assert rates(outcomes, 0.8) == pytest.approx(expected)
