import pytest

from profidb.explain.evidence import channels, gave, grounds

WORDS = {
    "channel": "words",
    "reason": "they sound alike",
    "channels": {"words": {"score": 0.8, "weight": 0.6}},
}


@pytest.mark.parametrize(
    ("score", "opening"),
    [(0.19, "Little likeness"), (0.3, "Some likeness"), (0.8, "Alike"), (0.99, "Very alike")],
)
def test_the_words_claim_no_more_than_the_score(score, opening):
    assert grounds(WORDS, score) == f"{opening}: they sound alike."


@pytest.mark.parametrize(("by", "kinds"), [("turned", ["shape"]), ("objects", ["pcv", "signature"])])
def test_the_measures_that_carried_the_drawings_score_are_marked(by, kinds):
    evidence = {"by": by, "shape": 0.99, "layout": None, "pcv": 0.71, "signature": 0.78}
    assert [item["kind"] for item in gave(evidence) if item["carried"]] == kinds


def test_channels_are_listed_strongest_first():
    others = {"colour": {"score": 0.9, "weight": 0.1}, "subject": {"score": 0.4, "weight": 0.3}}
    found = channels(WORDS | {"channels": others | WORDS["channels"]})
    assert [(item["label"], item["carried"]) for item in found] == [
        ("Words", True),
        ("Subject", False),
        ("Colour", False),
    ]
    assert gave(WORDS) == []
