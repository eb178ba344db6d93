"""Checks record hits to save time. They never change what is listed."""

import asyncio
import json
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

import profidb
from profidb.database.steps import Bulk
from profidb.watching import checking
from profidb.watching.screening import ROUNDING, Ceilings
from tests import marks
from tests.operations.support import column, connect, image, keys, store, value, wait_until
from tests.operations.test_topologies import primary, replica  # noqa: F401
from tests.schema import synthetic
from tests.watching.support import OTHER, OURS, hits, store_words, unchecked, watch

LISTED = "SELECT watch, key, score, evidence FROM profidb.watch_hits() ORDER BY 1, 2"
SEARCHED = """
    SELECT w.name, s.key, s.score, s.evidence
    FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id,
        profidb.search_by(d.description, 1000, exact => true) s
    WHERE s.score >= w.minimum ORDER BY 1, s.key COLLATE "default"
"""


def test_a_check_costs_only_what_is_new(sql, db):
    watch(sql, filter={"nice": 9})
    synthetic.store(sql, {f"s{n}": synthetic.description(n) for n in range(60)})
    store(sql, "copy", OURS, {"nice": [9]})
    assert (unchecked(sql), db.check_watches(), unchecked(sql), db.check_watches()) == (61, 1, 0, 0)
    db.update("s1", {"status": "dead"})
    assert unchecked(sql) == 0
    db.update("s1", {"nice": [9]})
    store(sql, "another", OURS, {"nice": [9]})
    assert unchecked(sql) == 2
    db.check_watches()

    sql.execute("SELECT pg_stat_force_next_flush()")
    scored = "SELECT sum(seq_scan + idx_scan) FROM pg_stat_xact_user_tables WHERE relname = 'parts'"
    with sql.transaction():
        assert (hits(sql), value(sql, scored)) == (["another", "copy"], 0)


def test_a_check_that_overtakes_a_writer_leaves_its_mark_to_the_next(sql, db, database_url):
    watch(sql)
    with connect(database_url) as slow, slow.transaction():
        store(slow, "slow", OURS)
        store(sql, "quick", OURS)
        assert [hit.key for hit in db.hits()] == ["quick"]
    assert hits(sql) == [hit.key for hit in db.hits()] == ["quick", "slow"]


def test_a_check_can_be_cancelled(sql, database_url, monkeypatch):
    watch(sql)
    store(sql, "copy", OURS)

    async def cancel_midway():
        def candidates(run, watches, marks):
            loop.call_soon_threadsafe(task.cancel)
            wait_until(lambda: run._cancelled)
            return [marks]

        monkeypatch.setattr(checking, "_candidates", candidates)
        async with await profidb.connect_async(database_url) as db:
            loop, task = asyncio.get_running_loop(), asyncio.create_task(db.check_watches())
            await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_midway())
    assert (unchecked(sql), hits(sql)) == (1, ["copy"])


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_changes_and_checks_lists_what_a_model_does(sql, db, monkeypatch, seed):
    monkeypatch.setattr(checking, "CHANGES_PER_STEP", 3)
    monkeypatch.setattr(checking, "FEW_PAIRS", 2)
    chance = random.Random(seed)
    store(sql, "anchor", 3, {"nice": [1]})
    stored, watched = {}, {}  # key: (picture, class); name: (picture, class, new keys, closed keys)
    for _ in range(70):
        key, name = chance.choice("abcd"), chance.choice("xy")
        picture, nice = chance.choice([OURS, OURS, OTHER]), chance.choice([9, 9, 25])
        match chance.choice(
            ["store", "store", "store", "remove", "watch", "ack", "reopen", "check", "check"]
        ):
            case "store":
                store(sql, key, picture, {"nice": [nice]}, replace=True)
                if stored.get(key, [None])[0] != picture:
                    for *_, new, closed in watched.values():
                        new.add(key)
                        closed.discard(key)
                stored[key] = picture, nice
            case "remove":
                db.remove(key)
                stored.pop(key, None)
            case "watch":
                watch(sql, name, picture, {"nice": nice}, replace=True)
                before, _, new, closed = watched.get(name, (picture, nice, set(), set()))
                watched[name] = picture, nice, new, closed if before == picture else set()
            case "ack" if name in watched and (listed := hits(sql, name)):
                db.acknowledge(name, listed[0])
                watched[name][3].add(listed[0])
            case "reopen" if name in watched and watched[name][3]:
                db.reopen(name, key := min(watched[name][3]))
                watched[name][3].remove(key)
            case "check":
                db.check_watches()
        assert [row[:2] for row in sql.execute(LISTED)] == [
            (name, key)
            for name, (picture, nice, new, closed) in sorted(watched.items())
            for key in sorted(new - closed)
            if stored.get(key) == (picture, nice)
        ]


def test_a_channel_that_comes_later_checks_again(sql, db):
    store(sql, "ours", OURS, {"words": "ZENTRIK"})
    description = json.loads(image(OURS)[1]) | {"channels": {"words": {"version": 1, "text": "ZENTRIK"}}}
    db.watch("ours", description=description, minimum=0.6)
    store(sql, "stated", OTHER, {"words": "ZENTRIC"})
    assert db.hits() == []
    sql.execute("SELECT profidb.enable_channel('words')")
    db.reindex(workers=1)
    assert hits(sql) == [hit.key for hit in db.hits()] == ["stated"]

    db.add(lettered(4, "ZENTRIK"), "unread", description=db.describe(marks.png(4)) | {"channels": {}})
    assert [hit.key for hit in db.hits()] == ["stated"]
    db.reindex(workers=1)
    assert sorted(hits(sql)) == sorted(hit.key for hit in db.hits()) == ["stated", "unread"]


def lettered(seed, words):
    picture = Image.new("RGB", (192, 250), "white")
    picture.paste(marks.mark(seed))
    ImageDraw.Draw(picture).text((96, 220), words, "black", anchor="mm", font_size=36)
    return marks.encode(picture)


def test_with_every_channel_on_hits_equal_an_exact_search(sql, db, monkeypatch):
    monkeypatch.setattr(checking, "FEW_PAIRS", 0)
    monkeypatch.setattr(checking, "WATCHES_PER_STATEMENT", 5)
    sql.execute("SELECT profidb.enable_channel(name) FROM profidb.channels")
    pictures = [lettered(1, "ZENTRIK"), lettered(2, "ZENTRIC"), marks.png(1), marks.png(3)]
    pictures += [marks.encode(Image.new("RGB", (64, 64), red)) for red in ("#d02020", "#c83028")]
    described = [db.describe(picture) for picture in pictures]
    for minimum in (0.02, 0.1, None, 0.7):
        db.watch(f"words at {minimum}", words="Centric", minimum=minimum)
        for n, description in enumerate(described):
            db.watch(f"{n} at {minimum}", description=description, minimum=minimum)
    for n, picture in enumerate(pictures):
        db.add(picture, f"picture {n}", description=described[n])
    for words in ("Sentrik", "Zen Trick Group", "Harbour"):
        store_words(sql, words, words)

    expected = sql.execute(SEARCHED).fetchall()
    assert {"drawing", "words", "colour"} <= {evidence["channel"] for *_, evidence in expected}
    assert sql.execute(LISTED).fetchall() == expected
    assert (db.check_watches(), unchecked(sql)) == (28, 0)
    assert sql.execute(LISTED).fetchall() == expected
    sql.execute("UPDATE profidb.watch_checks SET basis = NULL")
    with sql.transaction():  # on the caller's one connection
        assert (profidb.connect(sql).check_watches(), unchecked(sql)) == (28, 0)
    assert sql.execute(LISTED).fetchall() == expected

    # That holds for any minimum only if no channel's ceiling is below its weight.
    queries = column(sql, "SELECT DISTINCT profidb._watch_query(description) FROM profidb.watch_descriptions")
    ids = column(sql, "SELECT id FROM profidb.images")

    def ceilings():
        return (yield Bulk(lambda run: Ceilings(run, ids)))

    screen = db.run(ceilings())
    weights = "SELECT image_id, weight FROM profidb._channel_weights(%s, %s)"
    for name in value(sql, "SELECT profidb._wanted_channels()"):
        for query, row in zip(queries, screen.of(name, queries), strict=True):
            part = json.dumps({name: query[name]} if name in query else {})
            for mark, weight in sql.execute(weights, [part, ids]):
                assert weight <= row[np.searchsorted(screen.marks, mark)] + ROUNDING / 4, name


def test_a_replica_lists_checked_and_unchecked_hits(primary, replica):  # noqa: F811
    with connect(primary) as writer, connect(replica) as reader, profidb.connect(replica) as db:
        watch(writer)
        store(writer, "checked", OURS)
        store(writer, "judged", OURS)
        writer.execute("SELECT profidb.check_watches(), profidb.acknowledge('ours', 'judged')")
        store(writer, "unchecked", OURS)
        wait_until(lambda: "unchecked" in keys(reader))
        assert hits(reader) == [hit.key for hit in db.hits()] == ["checked", "unchecked"]
        assert db.check_watches() == 0
