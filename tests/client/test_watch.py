import pytest

from profidb.errors import InvalidArgumentError, UnknownKeyError
from tests import marks

HOUSE = [{"class": "roof", "box": [0, 0, 90, 40]}, {"class": "wall", "box": [10, 40, 80, 100]}]


def test_a_watch_from_start_to_end(either):
    watch = either.watch("ours", marks.png(1))
    assert either.watches() == [watch]
    assert 0 < watch.minimum < 1
    assert either.watched("ours").content == marks.png(1)

    either.add(marks.png(1, size=256), "copy", {"nice": [9]})
    [hit] = either.hits()
    assert (hit.watch, hit.key, hit.metadata) == ("ours", "copy", {"nice": [9]})

    either.add(marks.png(1, size=300), "copy", replace=True)
    assert not either.acknowledge(hit)
    assert either.acknowledge(*either.hits("ours"))
    assert either.hits() == []
    assert either.unwatch("ours")
    with pytest.raises(UnknownKeyError, match="no watch named"):
        either.hits("ours")


def test_every_kind_of_mark_scores_as_its_search_does(db):
    db.add(marks.png(1), "stored")
    queries = {
        "key": {"key": "stored"},
        "crop": {"key": "stored", "crop": (0, 0, 192, 130)},
        "objects": {"objects": HOUSE},
        "description": {"description": db.describe(marks.png(2))},
    }
    for name, query in queries.items():
        db.watch(name, minimum=0, **query)
    db.add(marks.png(3), "new")
    for name, query in queries.items():
        expected = [(match.key, match.score) for match in db.search(**query) if match.key == "new"]
        assert [(hit.key, hit.score) for hit in db.hits(name)] == expected
        assert db.explain(db.watched(name), other_key="new").score == expected[0][1]
    assert [item["class"] for item in db.watched("objects").description["objects"]] == ["roof", "wall"]
    with pytest.raises(InvalidArgumentError, match="exactly one"):
        db.watch("both", marks.png(1), key="stored")
