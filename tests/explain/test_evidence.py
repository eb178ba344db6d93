import pytest

from profidb.explain.evidence import gave, grounds


def evidence(query="whole", by="upright", shape=0.99):
    values = {"shape": shape, "layout": None, "pcv": 0.71, "signature": 0.78}
    return {"query": {"kind": query}, "match": {"kind": "whole"}, "by": by, **values}


@pytest.mark.parametrize(
    ("given", "score", "opening"),
    [
        (evidence("device"), 0.045, "Little likeness; the closest parts are the device in the query and"),
        (evidence(), 0.19, "Little likeness; the marks come closest as wholes"),
        (evidence(), 0.3, "Some likeness between the whole marks"),
        (evidence(), 0.8, "The whole marks match"),
        (evidence(), 0.99, "A near copy"),
        (evidence(by="layout", shape=0.3), 0.99, "The whole marks match by layout"),
        (evidence("subgraph"), 0.99, "An arrangement less one object in the query matches"),
    ],
)
def test_the_words_claim_no_more_than_the_score(given, score, opening):
    assert grounds(given, score).startswith(opening)


@pytest.mark.parametrize(("by", "kinds"), [("turned", ["shape"]), ("objects", ["pcv", "signature"])])
def test_the_evidence_that_carried_the_score_is_marked(by, kinds):
    assert [item["kind"] for item in gave(evidence(by=by)) if item["carried"]] == kinds
