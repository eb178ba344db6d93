import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.description import EXTRACTOR_VERSION
from profidb.errors import VersionMismatchError
from tests import marks
from tests.ingest.support import blocked, until, whole_keys
from tests.ingest.test_worker import working
from tests.operations.support import column

HOUSE = [
    {"class": "roof", "box": [20, 20, 170, 70], "colour": "#aa0000"},
    {"class": "door", "box": [80, 110, 110, 170]},
]
PENDING = "SELECT count(*) FROM profidb.pending WHERE channel = 'drawing' AND error IS NULL"


def make_old(sql, *keys):
    """As if an earlier extractor, with other measurements, had described these images."""
    sql.execute(
        """
        WITH old AS (
            INSERT INTO profidb.pending (image_id, channel, outdated)
            SELECT id, 'drawing', true FROM profidb.images WHERE key = ANY (%s) RETURNING image_id
        )
        UPDATE profidb.objects SET area = 1 WHERE image_id IN (SELECT image_id FROM old)
        """,
        [list(keys)],
    )


def test_only_outdated_images_are_described_and_supplied_objects_survive(database_url, db, sql, traps):
    db.add(marks.png(1), key="plain", metadata={"nice": [9]})
    db.add(marks.png(2), key="labelled", objects=HOUSE)
    db.add(marks.png(3), key="current")
    db.add(key="no pixels", objects=HOUSE)
    everything = (
        "SELECT id, key, metadata, profidb.description(key) - 'parts' FROM profidb.images ORDER BY id"
    )
    before = sql.execute(everything).fetchall()
    make_old(sql, "plain", "labelled", "no pixels")
    assert sql.execute(everything).fetchall() != before

    result = CliRunner().invoke(cli, ["reindex", "--json", "--workers", "1", "--db", database_url])

    assert json.loads(result.stdout) == {
        "version": EXTRACTOR_VERSION,
        "extracted": 3,
        "switched": True,
        "failed": {},
        "channels": [],
    }
    assert traps.decoded() == 2
    assert sql.execute(everything).fetchall() == before
    assert db.search(marks.png(1), k=1)[0].key == "plain"
    assert CliRunner().invoke(cli, ["reindex", "--db", database_url]).stdout.startswith("Nothing to do")


def test_an_original_that_no_longer_decodes_is_reported_and_stays_searchable(database_url, db, sql):
    db.add(marks.png(1), key="fine")
    db.add(b"read by an earlier release", key="odd", description=db.describe(marks.png(9)))
    make_old(sql, "fine", "odd")

    result = CliRunner().invoke(cli, ["reindex", "--workers", "1", "--db", database_url])

    assert result.exit_code == 1
    assert "Failed odd: " in result.stderr
    assert column(sql, PENDING) == [0]
    assert db.search(marks.png(9), k=1)[0].key == "odd"
    assert db.original("odd") == b"read by an earlier release"


def test_changes_during_a_reindex_are_kept(db, sql, traps):
    db.add(marks.png(1), key="replaced")
    db.add(marks.png(2), key="removed")
    db.add(marks.png(3) + b" gate", key="slow")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(db.reindex, force=True, workers=1)
        until(traps.stuck)
        db.add(marks.png(4), key="replaced", replace=True)
        db.add(marks.png(5), key="added")
        db.remove("removed")
        db.teach("heart", [marks.draw([("heart", 0.5, 0.5, 0.4)])])
        traps.open_gate()
        assert running.result().failed == {}
    assert whole_keys(sql) == ["added", "replaced", "slow"]
    assert [db.search(marks.png(seed), k=1)[0].key for seed in (4, 5)] == ["replaced", "added"]


def test_an_image_that_a_writer_holds_is_waited_for(database_url, db, sql):
    for seed, key in enumerate(("held", "free")):
        db.add(marks.png(seed), key=key)
    make_old(sql, "held", "free")
    with ThreadPoolExecutor() as threads, psycopg.connect(database_url) as writer:
        writer.execute("SELECT profidb.update('held', '{\"nice\": [9]}')")
        running = threads.submit(db.reindex, workers=1)
        until(lambda: blocked(sql))
        assert column(sql, PENDING) == [1]
        writer.commit()
        assert running.result().extracted == 2
    assert column(sql, PENDING) == [0]


def test_an_idle_worker_describes_what_is_pending(db, sql):
    db.add(marks.png(1), key="old")
    make_old(sql, "old")
    with working(db):
        until(lambda: column(sql, PENDING) == [0])
    assert 1 not in column(sql, "SELECT area FROM profidb.objects")


def test_an_older_client_does_not_go_back(db, sql):
    sql.execute("UPDATE profidb.channels SET version = 99, oldest = 99 WHERE name = 'drawing'")
    with pytest.raises(VersionMismatchError, match="upgrade profidb"):
        db.reindex(force=True)
