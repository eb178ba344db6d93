import pytest
from PIL import ImageOps

from profidb.errors import InvalidArgumentError, UnknownKeyError
from tests import marks


def test_an_explanation_has_the_score_and_evidence_of_the_search(collection):
    for options in ({}, {"mode": "layout"}, {"mode": "objects"}, {"crop": (0, 0, 192, 130)}):
        match = collection.search(marks.png(3, size=240), k=2, **options)[-1]
        explanation = collection.explain(marks.png(3, size=240), match, **options)
        assert (explanation.score, explanation.evidence) == (match.score, match.evidence)


def test_neither_mark_need_be_stored(either):
    altered = ImageOps.mirror(marks.mark(4, 300)).rotate(-35, expand=True, fillcolor="white")
    explanation = either.explain(marks.mark(4, 300), either.describe(altered))
    assert explanation.transform.mirrored
    assert explanation.transform.angle == pytest.approx(35, abs=2)
    assert len(explanation.pairs) == len(explanation.query.description["objects"])


def test_a_name_is_a_file_or_a_key(collection, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m01").write_bytes(marks.png(20))

    def contents(*sides, **keys):
        explanation = collection.explain(*sides, **keys)
        return explanation.query.content, explanation.match.content

    assert contents("m01", "m01") == (marks.png(20), marks.png(1))
    assert contents("m02", "./m01") == (marks.png(2), marks.png(20))
    assert contents(key="m01", other_key="m02") == (marks.png(1), marks.png(2))
    with pytest.raises(UnknownKeyError, match="neither a file nor"):
        collection.explain("m01", "missing")
    with pytest.raises(UnknownKeyError):
        collection.explain("m01", other_key="./m01")
    with pytest.raises(InvalidArgumentError, match="two marks"):
        collection.explain("m01")
