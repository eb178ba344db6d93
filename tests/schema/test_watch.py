"""Watches in SQL. Copies of the watched mark are the hits, so nothing here depends on tuned scores."""

import json
import re
from pathlib import Path

import psycopg
import pytest

from tests.operations.conftest import login, new_role  # noqa: F401
from tests.operations.support import column, connect, image, restrict, run, store, value
from tests.schema import synthetic
from tests.servers import is_external, url_with

OURS, OTHER = 1, 2  # seeds


def watch(sql, name="ours", seed=OURS, filter=None, replace=False):
    """A watch that only copies reach."""
    content, description = image(seed)
    minimum = value(sql, "SELECT score - 1e-6 FROM profidb.compare(%s, %s)", description, description)
    sql.execute(
        "SELECT profidb.watch_by(%s, %s, %s, %s, %s, %s)",
        [name, description, minimum, filter and json.dumps(filter), replace, content],
    )


def hits(sql, name=None):
    return column(sql, "SELECT key FROM profidb.watch_hits(%s)", name)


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


def test_watches_survive_a_reindex_and_never_mix_versions(sql, db):
    store(sql, "original", OURS)
    sql.execute("SELECT profidb.watch('by key', 'original', minimum => 0)")
    sql.execute("SELECT profidb.watch_by('no pixels', %s, minimum => 0)", [image(OURS)[1]])
    sql.execute("SELECT profidb.remove('original')")
    store(sql, "seen", OURS)
    store(sql, "unseen", OURS)
    sql.execute("SELECT profidb.acknowledge('by key', 'seen')")
    before = sql.execute("SELECT * FROM profidb.watch_hits('by key')").fetchall()

    sql.execute("UPDATE profidb.watch_descriptions SET version = version - 1")
    with pytest.raises(psycopg.Error, match="profidb reindex"):
        hits(sql)
    sql.execute(
        """WITH both_at_once AS (UPDATE profidb.settings SET extractor_version = extractor_version - 1)
           UPDATE profidb.descriptions SET version = version - 1"""
    )
    assert db.reindex(workers=1).switched

    assert sql.execute("SELECT * FROM profidb.watch_hits('by key')").fetchall() == before
    assert (hits(sql, "by key"), hits(sql, "no pixels")) == (["unseen"], ["seen", "unseen"])


def test_a_filter_sees_metadata_that_comes_later(sql):
    watch(sql, filter={"nice": 9})
    store(sql, "software", OURS, {"nice": ["09"]})
    store(sql, "shoes", OURS, {"nice": [25]})
    assert hits(sql) == ["software"]
    sql.execute("""SELECT profidb.update('shoes', '{"nice": [9, 25]}')""")
    assert hits(sql) == ["shoes", "software"]


def test_a_misspelt_filter_never_reads_as_no_hits(sql):
    watch(sql, filter={"nise": 9})
    store(sql, "copy", OURS, {"nice": [9]})
    with pytest.raises(psycopg.DataError, match=r"watch 'ours'.*no image has the field"):
        hits(sql)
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


def test_readers_list_and_only_writers_change(sql, login):  # noqa: F811
    reader, writer = login("reader"), login("writer")
    store(writer, "ours", OURS)
    writer.execute("SELECT profidb.watch('ours', 'ours')")
    store(writer, "copy", OURS)
    reader.execute("SET default_transaction_read_only = on")
    assert hits(reader) == ["copy"]
    reader.execute("RESET default_transaction_read_only")
    for call in ("watch('new', 'ours')", "acknowledge('ours', 'copy')", "unwatch('ours')"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute(f"SELECT profidb.{call}")
    assert value(writer, "SELECT profidb.acknowledge('ours', 'copy')")
    assert value(writer, "SELECT profidb.unwatch('ours')")
    assert not value(writer, "SELECT profidb.unwatch('ours')")


def test_row_level_security_hides_other_tenants_watches_and_images(sql, login):  # noqa: F811
    a, b = login("writer"), login("writer")
    restrict(sql, a.info.user, "a")
    restrict(sql, b.info.user, "b")
    store(b, "b earlier", OURS, {"tenant": "b"})
    watch(a)
    store(a, "a new", OURS, {"tenant": "a"})
    store(b, "b new", OURS, {"tenant": "b"})
    assert (hits(a), hits(b), hits(sql)) == (["a new"], [], ["a new", "b new"])

    sql.execute("SELECT profidb.acknowledge('ours', 'b new')")
    assert value(a, "SELECT count(*) FROM profidb.acknowledgements") == 0
    for table in ("watches", "watch_descriptions", "acknowledgements"):
        assert value(b, f"SELECT count(*) FROM profidb.{table}") == 0
    assert not value(b, "SELECT profidb.unwatch('ours')")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        watch(b, replace=True)
    with pytest.raises(psycopg.Error, match="b new"):
        a.execute("SELECT profidb.watch('theft', 'b new')")


def test_tenants_that_share_a_role_are_kept_apart_as_the_manual_says(sql, login):  # noqa: F811
    manual = (Path(__file__).parents[2] / "docs" / "watch.md").read_text(encoding="utf-8")
    sql.execute(re.search(r"ALTER TABLE profidb.watches[^`]*", manual)[0])
    application = login("writer")
    application.execute("SET app.tenant = 'a'")
    watch(application)
    store(sql, "copy", OURS)
    assert hits(application) == ["copy"]
    application.execute("SET app.tenant = 'b'")
    assert hits(application) == []
    assert value(application, "SELECT count(*) FROM profidb.watch_descriptions") == 0
