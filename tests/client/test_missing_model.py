"""A host that cannot fetch the subject model."""

import pytest

import profidb
from profidb.channels import subject
from tests import marks


@pytest.fixture(autouse=True)
def _no_model(monkeypatch, tmp_path):
    monkeypatch.setenv("PROFIDB_MODELS", str(tmp_path / "empty"))
    monkeypatch.setattr(subject.store, "cache", lambda: tmp_path / "cache")


def test_adds_and_searches_work_until_the_channel_counts_and_say_that_it_is_pending(db, tmp_path):
    db.add(marks.png(1), key="stored")
    db.enable_channels("subject")
    assert db.add(marks.png(2), key="added") == "added"
    assert db.add_many(marks.write_marks(tmp_path / "more", [3]), workers=1).added == 1
    found = db.search(marks.png(2))
    assert found[0].key == "added"
    assert "the subject channel is pending for 3 pictures" in found.notices[0]
    with pytest.raises(profidb.ExtractorError, match="PROFIDB_MODELS"):
        db.search(marks.png(2), mode="subject")


def test_a_channel_that_counts_is_never_left_out(db):
    db.enable_channels("subject")
    for operation in lambda: db.add(marks.png(1), key="a"), lambda: db.search(marks.png(1)):
        with pytest.raises(profidb.ExtractorError, match="channels disable subject"):
            operation()
