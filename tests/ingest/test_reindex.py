import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import profidb
from profidb.cli import cli
from profidb.description import EXTRACTOR_VERSION
from profidb.errors import VersionMismatchError
from profidb.loading import reindex
from tests import marks
from tests.ingest.support import until, whole_keys
from tests.operations.support import column

HOUSE = [
    {"class": "roof", "box": [20, 20, 170, 70], "colour": "#aa0000"},
    {"class": "door", "box": [80, 110, 110, 170]},
]
VERSIONS = "SELECT version FROM profidb.descriptions UNION SELECT profidb.extractor_version()"


def make_old(sql):
    """As if an earlier extractor, with other measurements, had described everything."""
    sql.execute(
        """
        WITH both_at_once AS (UPDATE profidb.settings SET extractor_version = extractor_version - 1)
        UPDATE profidb.descriptions SET version = version - 1;
        UPDATE profidb.watch_descriptions SET version = version - 1;
        UPDATE profidb.objects SET area = 1
        """
    )


def test_descriptions_are_rebuilt_and_supplied_objects_and_watches_survive(database_url, db, sql):
    db.add(marks.png(1), key="plain", metadata={"nice": [9]})
    db.add(marks.png(2), key="labelled", objects=HOUSE)
    db.add(key="no pixels", objects=HOUSE)
    db.watch("ours", marks.png(3), crop=(0, 0, 190, 130))
    everything = (
        "SELECT id, key, metadata, profidb.description(key) - 'parts' FROM profidb.images ORDER BY id"
    )
    watched = "SELECT description FROM profidb._watch_descriptions()"
    before = sql.execute(everything).fetchall(), column(sql, watched)
    make_old(sql)
    assert sql.execute(everything).fetchall() != before[0]

    result = CliRunner().invoke(cli, ["reindex", "--json", "--workers", "1", "--db", database_url])

    assert json.loads(result.stdout) == {
        "version": EXTRACTOR_VERSION,
        "extracted": 3,
        "switched": True,
        "failed": {},
    }
    assert (sql.execute(everything).fetchall(), column(sql, watched)) == before
    assert db.search(marks.png(1), k=1)[0].key == "plain"
    assert CliRunner().invoke(cli, ["reindex", "--db", database_url]).stdout.startswith("Nothing to do")


def test_an_original_that_no_longer_decodes_holds_the_switch_and_a_rerun_resumes(
    database_url, db, sql, traps
):
    for seed in range(3):
        db.add(marks.png(seed), key=f"mark-{seed}")
    db.add(b"read by an earlier release", key="odd", description=db.describe(marks.png(9)))
    make_old(sql)

    result = CliRunner().invoke(cli, ["reindex", "--workers", "1", "--db", database_url])

    assert result.exit_code == 1
    assert "Failed odd: " in result.stderr
    assert column(sql, VERSIONS) == [EXTRACTOR_VERSION - 1]
    assert len(column(sql, "SELECT key FROM profidb.search('odd')")) == 3

    with profidb.connect(database_url) as upgraded:
        assert upgraded.original("odd") == b"read by an earlier release"
        upgraded.remove("odd")
        assert upgraded.reindex().switched
    assert traps.decoded() == 4
    assert column(sql, VERSIONS) == [EXTRACTOR_VERSION]
    assert len(whole_keys(sql)) == 3


@pytest.mark.parametrize("batch", [256, 1], ids=["caught up under the lock", "in another pass"])
def test_changes_during_a_reindex_are_kept(db, sql, traps, monkeypatch, batch):
    monkeypatch.setattr(reindex, "BATCH_IMAGES", batch)
    db.add(marks.png(1), key="replaced")
    db.add(marks.png(2), key="removed")
    db.add(marks.png(3) + b" gate", key="slow")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(db.reindex, force=True, workers=1)
        until(traps.stuck)
        db.add(marks.png(4), key="replaced", replace=True)
        db.add(marks.png(5), key="added")
        db.remove("removed")
        traps.open_gate()
        assert running.result().switched
    assert whole_keys(sql) == ["added", "replaced", "slow"]
    assert [db.search(marks.png(seed), k=1)[0].key for seed in (4, 5)] == ["replaced", "added"]


def test_an_older_client_does_not_go_back_by_accident(db, sql):
    sql.execute("UPDATE profidb.settings SET extractor_version = extractor_version + 1")
    with pytest.raises(VersionMismatchError, match="upgrade profidb"):
        db.reindex()
    assert db.reindex(force=True).version == EXTRACTOR_VERSION


def test_a_class_taught_between_two_runs_is_not_lost(db, sql):
    heart = marks.draw([("heart", 0.5, 0.5, 0.4)])
    db.add(heart, key="heart")
    db.add(b"read by an earlier release", key="odd", description=db.describe(marks.png(9)))
    assert list(db.reindex(force=True, workers=1).failed) == ["odd"]
    db.remove("odd")
    db.teach("heart", [heart])
    assert db.reindex(force=True, workers=1).switched
    assert column(sql, "SELECT class FROM profidb.objects") == ["heart"]
