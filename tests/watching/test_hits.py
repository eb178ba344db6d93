"""Watches in SQL. Copies of the watched mark are the hits, so nothing here depends on tuned scores."""

import json
import re

import psycopg
import pytest

from tests.operations.support import column, connect, image, run, store, value
from tests.schema import synthetic
from tests.servers import is_external, url_with
from tests.watching.support import OTHER, OURS, hits, watch


def test_only_look_alikes_that_arrive_later_are_listed_until_acknowledged(sql):
    store(sql, "earlier", OURS)
    watch(sql)
    assert hits(sql) == []
    for key, seed in [("b", OURS), ("unlike", OTHER), ("a", OURS)]:
        store(sql, key, seed)
    assert hits(sql) == hits(sql, "ours") == ["a", "b"]

    assert value(sql, "SELECT profidb.acknowledge('ours', 'a')")
    assert value(sql, "SELECT profidb.acknowledge('ours', 'a')")
    assert hits(sql) == ["b"]
    sql.execute("SELECT profidb.remove('b')")
    assert hits(sql) == []


def test_what_is_no_hit_cannot_be_acknowledged(sql):
    store(sql, "earlier", OURS, {"nice": [9]})
    sql.execute("""SELECT profidb.watch('ours', 'earlier', filter => '{"nice": 9}')""")
    store(sql, "unlike", OTHER, {"nice": [9]})
    store(sql, "filtered", OURS, {"nice": [25]})
    store(sql, "hit", OURS, {"nice": [9]})
    for key in ("earlier", "unlike", "filtered"):
        with pytest.raises(psycopg.Error, match=f"'{key}' is not a hit"):
            sql.execute("SELECT profidb.acknowledge('ours', %s)", [key])
    assert value(sql, "SELECT count(*) FROM profidb.acknowledgements") == 0


def test_hits_carry_the_scores_and_evidence_of_an_exact_search(sql):
    store(sql, "ours", OURS)
    sql.execute("SELECT profidb.watch('all', 'ours', minimum => 0)")
    for seed in range(2, 8):
        store(sql, f"m{seed}", seed, {"n": seed})
    columns = "SELECT key, score, metadata, evidence FROM profidb."
    listed = sql.execute(columns + "watch_hits()").fetchall()
    assert listed == sql.execute(columns + "search('ours', exact => true)").fetchall()
    assert len(listed) == 6


def test_a_replaced_image_is_a_new_hit_and_new_metadata_is_not(sql):
    store(sql, "old", OTHER)
    store(sql, "copy", OURS)
    watch(sql)
    store(sql, "copy", OURS, {"nice": [9]}, replace=True)
    store(sql, "old", OURS, replace=True)
    assert hits(sql) == ["old"]

    seen = value(sql, "SELECT image_id FROM profidb.watch_hits()")
    assert value(sql, "SELECT profidb.acknowledge('ours', 'old', %s)", seen)
    store(sql, "old", OTHER, replace=True)
    store(sql, "old", OURS, replace=True)
    assert not value(sql, "SELECT profidb.acknowledge('ours', 'old', %s)", seen)
    assert hits(sql) == ["old"]


def test_acknowledgements_belong_to_one_watch_and_its_mark(sql):
    watch(sql, "first")
    watch(sql, "second")
    store(sql, "copy", OURS)
    sql.execute("SELECT profidb.acknowledge('first', 'copy')")
    assert (hits(sql, "first"), hits(sql, "second")) == ([], ["copy"])

    watch(sql, "first", replace=True)
    assert hits(sql, "first") == []
    watch(sql, "first", OTHER, replace=True)
    watch(sql, "first", replace=True)
    assert hits(sql, "first") == ["copy"]


@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
@pytest.mark.parametrize("ids_between", [0, 10_000])
def test_an_image_that_commits_after_the_watch_began_counts(sql, database_url, isolation, ids_between):
    with connect(database_url) as slow:
        slow.execute(f"BEGIN ISOLATION LEVEL {isolation}")
        store(slow, "slow", OURS)
        sql.execute("SELECT nextval('profidb.images_id_seq') FROM generate_series(1, %s)", [ids_between])
        store(sql, "overtook", OTHER)
        sql.execute("SELECT profidb.watch('all', 'overtook', minimum => 0)")
        store(sql, "later", 3)
        sql.execute("SELECT profidb.acknowledge('all', 'later')")
        assert hits(sql) == []
        store(slow, "slower", 4)
        slow.execute("COMMIT")
    assert sorted(hits(sql)) == ["slow", "slower"]


def test_an_image_that_commits_before_the_watch_does_counts(sql, database_url):
    with connect(database_url) as watcher, watcher.transaction():
        watch(watcher)
        store(sql, "meanwhile", OURS)
    assert hits(sql) == ["meanwhile"]


def test_the_work_follows_the_new_images_not_the_collection(sql):
    synthetic.store(sql, {f"s{n}": synthetic.description(synthetic.part(n)) for n in range(300)})
    sql.execute("DELETE FROM profidb.images WHERE id % 2 = 0")
    watch(sql)
    store(sql, "copy", OURS, {"nice": 9})
    watch(sql, filter={"nice": 9}, replace=True)
    sql.execute("ANALYZE; SELECT pg_stat_force_next_flush()")
    work = """SELECT sum(seq_tup_read + idx_scan + idx_tup_fetch) FROM pg_stat_xact_user_tables
              WHERE schemaname = 'profidb'"""
    with sql.transaction():
        before = value(sql, work)
        assert hits(sql) == ["copy"]
        assert value(sql, work) - before < 100


@pytest.mark.skipif(is_external(), reason="needs the embedded server's pg_dump")
def test_watches_survive_a_restore_into_another_cluster(sql, database_url, private_server, tmp_path):
    store(sql, "earlier", OURS)
    with connect(database_url) as slow, slow.transaction():
        store(slow, "slow", 3)
        store(sql, "overtook", 4)
        sql.execute("SELECT profidb.watch('all', 'earlier', minimum => 0)")
    store(sql, "seen", OURS)
    sql.execute("SELECT profidb.acknowledge('all', 'seen')")

    run("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}", database_url)
    with connect(private_server.url()) as admin:
        admin.execute("CREATE DATABASE restored")
    url = url_with(private_server.url(), dbname="restored")
    run("pg_restore", "--no-owner", f"--dbname={url}", tmp_path / "dump")
    with connect(url) as restored:
        store(restored, "afterwards", OURS)
        assert hits(restored) == ["afterwards", "slow"]


def test_watches_survive_a_new_extractor(sql, db):
    store(sql, "original", OURS)
    sql.execute("SELECT profidb.watch('by key', 'original', minimum => 0)")
    sql.execute("SELECT profidb.remove('original')")
    for seed in range(1, 7):
        itself = value(sql, "SELECT score FROM profidb.compare(%s, %s)", *[image(seed)[1]] * 2)
        db.watch(f"no pixels {seed}", description=json.loads(image(seed)[1]), minimum=itself - 1e-6)
        store(sql, f"copy {seed}", seed)
    sql.execute("SELECT profidb.acknowledge('by key', 'copy 1')")
    before = db.hits()
    assert {(f"no pixels {seed}", f"copy {seed}") for seed in range(1, 7)} <= {
        (h.watch, h.key) for h in before
    }

    sql.execute("""UPDATE profidb.watch_descriptions SET versions = '{"drawing": 0}'""")
    assert "profidb reindex" in db.hits().notices[0]
    assert db.reindex(workers=1, force=True).extracted == 6
    assert (db.hits(), db.hits().notices) == (before, [])


def test_a_filing_between_a_snapshot_and_the_watch_counts(sql, database_url):
    store(sql, "ours", OURS)
    with connect(database_url) as searcher:
        searcher.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert column(searcher, "SELECT key FROM profidb.search('ours')") == []
        store(sql, "meanwhile", OURS)
        watch(sql, "checked since")
        store(sql, "later", OURS)
        sql.execute("SELECT profidb.check_watches()")
        watch(searcher)
        searcher.execute("COMMIT")
    assert hits(sql, "ours") == ["later", "meanwhile"]


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize(
    "rewind",
    [
        "TRUNCATE profidb.images RESTART IDENTITY CASCADE",
        """SELECT setval(oid, 1, false) FROM pg_class
           WHERE relkind = 'S' AND relnamespace = 'profidb'::regnamespace""",
    ],
)
def test_sequences_that_go_back_hide_nothing(sql, rewind, checked):
    for key in "abc":
        store(sql, key, OTHER)
    watch(sql)
    store(sql, "d", OTHER)
    if checked:
        sql.execute("SELECT profidb.check_watches()")
    sql.execute("SELECT profidb.remove('a'), profidb.remove('d')")
    sql.execute(rewind)
    store(sql, "copy", OURS)
    watch(sql, "second")
    store(sql, "copy again", OURS)
    assert (hits(sql, "ours"), hits(sql, "second")) == (["copy", "copy again"], ["copy again"])


def test_a_filter_on_status_ignores_case(sql):
    store(sql, "earlier", OTHER, {"status": "Pending"})
    watch(sql, filter=["status=pending"])
    store(sql, "copy", OURS, {"status": "Pending"})
    store(sql, "dead", OURS, {"status": "Dead"})
    assert hits(sql) == ["copy"]


def test_a_filing_without_classes_is_listed_even_if_no_mark_has_any(sql, db):
    store(sql, "earlier", OTHER)
    watch(sql, filter={"nice": 9})
    watch(sql, "with null", filter={"nice": [9, None]})
    store(sql, "unclassified", OURS)
    assert hits(sql) == ["unclassified"] * 2
    store(sql, "shoes", OURS, {"nice": [25]})
    db.watch("strict", key="shoes", filter={"nice": 9}, unclassified=False)
    store(sql, "another", OURS, {"nice": []})
    assert (hits(sql, "ours"), hits(sql, "strict")) == (["another", "unclassified"], [])


def test_a_filter_sees_metadata_that_comes_later(sql):
    watch(sql, filter={"nice": 9})
    store(sql, "software", OURS, {"nice": ["09"]})
    store(sql, "shoes", OURS, {"nice": [25]})
    assert hits(sql) == ["software"]
    sql.execute("""SELECT profidb.update('shoes', '{"nice": [9, 25]}')""")
    assert hits(sql) == ["shoes", "software"]


def test_a_misspelt_filter_never_reads_as_no_hits(sql, db):
    watch(sql, filter={"nise": 9})
    store(sql, "copy", OURS, {"nice": [9]})
    for _ in range(2):
        found = db.hits()
        assert [hit.key for hit in found] == ["copy"]
        assert re.search(r"watch 'ours' are not filtered.*no image has the field", found.notices[0])
    with pytest.raises(psycopg.DataError, match="no image has the field"):
        watch(sql, "second", filter={"nise": 9})


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("watch('ours', 'stored')", "already a watch"),
        ("watch(' ', 'stored')", "needs a name"),
        ("watch('new', 'stored', 80)", "from 0 to 1"),
        ("watch('new', 'stored', 'NaN')", "from 0 to 1"),
        ("watch('new', 'stored', filter => '[9]')", "JSON object"),
        ("watch('new', 'missing')", "missing"),
        ("watch_by('new', '{}')", "description|version"),
        ("watch_by('new', NULL)", "description|version"),
        ("watch_hits('missing')", "no watch named"),
        ("acknowledge('missing', 'stored')", "no watch named"),
        ("acknowledge('ours', 'missing')", "no image has the key"),
    ],
)
def test_mistakes_are_refused(watching, call, reason):
    with pytest.raises(psycopg.Error, match=reason):
        watching.execute(f"SELECT profidb.{call}")


@pytest.fixture(scope="module")
def watching(databases):
    with connect(databases.create()) as sql:
        store(sql, "stored", OURS)
        watch(sql)
        yield sql
