"""Loading, the worker and reindexing with every channel, on the real models."""

import json

import pytest

from profidb import channels
from profidb.demo.marks import demo_marks
from profidb.description import CHANNELS
from profidb.errors import ExtractorError
from profidb.ingest.pool import Pool
from profidb.loading.worker import Worker
from tests.ingest.support import counts
from tests.ingest.test_worker import drain
from tests.operations.support import column

LOGOS = {mark.key: mark.png() for mark in demo_marks() if mark.key in ("nomiq", "foxmoor")}
OTHERS = sorted(set(CHANNELS) - {"drawing"})


@pytest.fixture
def jobs(monkeypatch):
    """The channels of each job that goes to a pool."""
    seen, submit = [], Pool.submit
    monkeypatch.setattr(Pool, "submit", lambda pool, job: seen.append(job.channels) or submit(pool, job))
    return seen


def enable(sql):
    sql.execute("SELECT profidb.enable_channel(name) FROM profidb.channels")


def described(db, key):
    return db.describe(key=key)["channels"]


def test_a_load_describes_every_channel_and_stated_words_are_not_read(db, sql, tmp_path):
    enable(sql)
    for key, content in LOGOS.items():
        (tmp_path / f"{key}.png").write_bytes(content)
    (manifest := tmp_path / "marks.csv").write_text("file,words\nnomiq.png,\nfoxmoor.png,FOX MOOR ALES\n")

    assert counts(db.add_many(sorted(tmp_path.glob("*.png")), manifest=manifest, workers=1)) == (
        2,
        0,
        0,
        0,
        0,
    )

    assert column(sql, "SELECT count(*) FROM profidb.pending") == [0]
    read, stated = described(db, "nomiq.png"), described(db, "foxmoor.png")
    assert sorted(read) == sorted(stated) == OTHERS
    assert read["words"]["read"].lower() == "nomiq"
    assert (stated["words"]["text"], stated["words"].get("read")) == ("FOX MOOR ALES", None)
    assert "words" not in db.get("nomiq.png").metadata


def test_reindex_describes_only_the_channels_that_an_image_lacks(db, sql, jobs):
    db.add(LOGOS["nomiq"], "old")
    enable(sql)
    db.add(LOGOS["foxmoor"], "new")
    db.add(key="word mark", words="FOXMORE")

    report = db.reindex(workers=1)

    assert (report.extracted, report.failed, sorted(report.channels)) == (1, {}, OTHERS)
    assert jobs == [tuple(OTHERS)]
    db.add(LOGOS["nomiq"], "again")
    assert described(db, "old") == described(db, "again")
    db.remove("again")
    assert db.search(words="Nomik", k=1)[0].key == "old"

    sql.execute(
        "INSERT INTO profidb.pending (image_id, channel, outdated)"
        " SELECT id, 'colour', true FROM profidb.images WHERE key = 'new'"
    )
    assert (db.reindex(workers=1).extracted, jobs[1:]) == (1, [("colour",)])


def test_a_worker_describes_enqueued_images_and_what_a_stored_drawing_lacks(database_url, db, sql):
    drawing = db.describe(LOGOS["foxmoor"])
    enable(sql)
    sql.execute("SELECT profidb.store('stored', %b, %s::json)", [LOGOS["foxmoor"], json.dumps(drawing)])
    db.enqueue(LOGOS["nomiq"], "queued")
    [query] = column(sql, "SELECT profidb.submit_query(subject => 'the head of a fox')")

    assert drain(database_url) == (0, {"added": 1, "updated": 0, "unchanged": 0, "queries": 1, "failed": 0})

    search = "SELECT key FROM profidb.search_by(profidb.query_description(%s), mode => 'subject')"
    assert column(sql, search, query) == ["stored", "queued"]
    assert sorted(described(db, "stored")) == sorted(described(db, "queued")) == OTHERS
    assert column(sql, "SELECT bool_and(counting) FROM profidb.channels") == [True]


def test_a_model_that_cannot_be_had_stops_a_load_and_costs_no_queued_image_an_attempt(
    db, sql, monkeypatch, tmp_path
):
    def offline(names, waiting=()):
        raise ExtractorError("no network")

    enable(sql)
    monkeypatch.setattr(channels, "prepare", offline)
    (tmp_path / "logo.png").write_bytes(LOGOS["nomiq"])
    with pytest.raises(ExtractorError, match="no network"):
        db.add_many(tmp_path / "logo.png")
    db.enqueue(LOGOS["nomiq"], "queued")
    with pytest.raises(ExtractorError, match="no network"):
        Worker(db.connections, workers=1, poll=1, warn=print).run(drain=True)
    assert (db.count(), column(sql, "SELECT attempts FROM profidb.jobs")) == (0, [0])


def test_a_worker_without_the_model_of_a_channel_that_does_not_count_yet_does_all_the_rest(
    db, sql, monkeypatch
):
    def offline():
        raise ExtractorError("no network")

    db.add(LOGOS["foxmoor"], "stored")
    db.watch("fox", LOGOS["foxmoor"])
    db.enable_channels("subject", "colour")
    db.enqueue(LOGOS["nomiq"], "queued")
    monkeypatch.setattr(channels.channel("subject"), "prepare", offline)
    warnings = []

    Worker(db.connections, workers=1, poll=1, warn=warnings.append).run(drain=True)

    [warning] = warnings
    assert "subject channel stays pending" in warning
    assert column(sql, "SELECT channel FROM profidb.pending WHERE channel <> 'words'") == ["subject"] * 2
    assert column(sql, "SELECT name FROM profidb.channels WHERE counting ORDER BY 1") == ["colour", "drawing"]
