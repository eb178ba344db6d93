import random
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.operations.support import (
    column,
    connect,
    half_stored,
    image,
    is_blocked,
    keys,
    load,
    search,
    store,
    store_batch,
    value,
    wait_until,
)

STEADY = 12
CONTESTED = [f"contested {n}" for n in range(8)]


def test_four_writers_with_readers(sql, database_url):
    load(sql, STEADY)
    images = [
        image(seed) for seed in range(4)
    ]  # few, and shared with steady images, so that vectors collide too
    descriptions = dict(images)
    done = threading.Event()

    def write(seed):
        chance = random.Random(seed)
        with connect(database_url) as writer:
            for _ in range(25):
                some = chance.sample(CONTESTED, 5)
                action = chance.choice(["store", "store", "remove", "queue"])
                if action == "store":
                    rows = [(key, {"writer": seed}, *chance.choice(images)) for key in some]
                    assert "conflict" not in store_batch(writer, rows, replace=True)
                elif action == "remove":
                    writer.execute("SELECT profidb.remove(%s::text[])", [some])
                else:
                    enqueue = "SELECT profidb.enqueue(key, %s, replace => true) FROM unnest(%s::text[]) key"
                    writer.execute(enqueue, [chance.choice(images)[0], some])
                    jobs = writer.execute("SELECT id, content FROM profidb._claim(8)").fetchall()
                    arguments = [[id for id, _ in jobs], [descriptions[content] for _, content in jobs]]
                    writer.execute("SELECT profidb._complete(%s::bigint[], %s::json[])", arguments)

    def read():
        # One statement has one snapshot, so the result must be just the images that exist in it.
        both = """SELECT ARRAY(SELECT key COLLATE "C" FROM profidb.search('m0', 100) ORDER BY 1),
                         ARRAY(SELECT key FROM profidb.images WHERE key <> 'm0' ORDER BY 1)"""
        searches = 0
        with connect(database_url) as reader:
            while not done.is_set():
                [(found, stored)] = reader.execute(both)
                assert found == stored
                assert len(search(reader, k=STEADY - 1)) == STEADY - 1
                searches += 1
        return searches

    with ThreadPoolExecutor(6) as threads:
        readers = [threads.submit(read) for _ in range(2)]
        try:
            list(threads.map(write, range(4)))
        finally:
            done.set()
    assert all(reader.result() for reader in readers)
    assert half_stored(sql) == []
    unindexed = """SELECT key FROM profidb.parts p
                   WHERE p.shape_fingerprint NOT IN (SELECT fingerprint FROM profidb.vectors)"""
    assert column(sql, unindexed) == []


def test_remove_that_waits_for_a_replacement_removes_the_new_image(sql, login):
    store(sql, "a", 0)
    replacer, remover = login("writer"), login("writer")
    with ThreadPoolExecutor() as threads:
        with replacer.transaction():
            store(replacer, "a", 1, replace=True)
            removal = threads.submit(value, remover, "SELECT profidb.remove('a')")
            wait_until(lambda: is_blocked(sql, remover))
        assert removal.result()
    assert keys(sql) == []


def test_an_open_transaction_holds_up_only_its_own_keys(sql, login):
    slow = login("writer")
    sql.execute("SET lock_timeout = '5s'")
    with slow.transaction():
        store(slow, "a", 0, {"nice": 9})
        assert store(sql, "b", 0, {"nice": 9}) == "added"
