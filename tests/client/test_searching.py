import asyncio
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from click.testing import CliRunner
from PIL import Image

import profidb
from profidb.cli import cli
from profidb.client import describing
from tests import marks


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "layout", "k": 4},
        {"mode": "shape", "filter": {"nice": 2}},
        {"mode": "objects", "threshold": 2},
    ],
    ids=str,
)
def test_sql_python_and_the_command_line_agree(collection, collection_url, tmp_path, options):
    [path] = marks.write_marks(tmp_path, [4], size=150)
    arguments = {name: json.dumps(value) if name == "filter" else value for name, value in options.items()}
    named = "".join(f", {name} => %({name})s" for name in options)
    flags = [f"-k{value}" if name == "k" else f"--{name}={value}" for name, value in arguments.items()]

    def run(*words):
        return CliRunner().invoke(cli, words, catch_exceptions=False).stdout

    async def search_async(**query):
        async with profidb.connect_async(collection_url) as db:
            return await db.search(**query, **options)

    for query, words, function, first in (
        ({"source": path}, [str(path)], "search_by", run("describe", str(path))),
        ({"key": "m04"}, ["--key", "m04"], "search", "m04"),
    ):
        with psycopg.connect(collection_url) as connection:
            statement = f"SELECT key, score FROM profidb.{function}(%(first)s{named})"
            expected = connection.execute(statement, arguments | {"first": first}).fetchall()
        printed = json.loads(run("search", *words, *flags, "--json", "--db", collection_url))
        assert len(expected) > 1
        assert [(match["key"], match["score"]) for match in printed["matches"]] == expected
        assert [(match.key, match.score) for match in collection.search(**query, **options)] == expected
        assert [(match.key, match.score) for match in asyncio.run(search_async(**query))] == expected


def test_a_crop_searches_one_region(db):
    pair = Image.new("RGB", (384, 192))
    for seed in (0, 1):
        pair.paste(marks.mark(seed), (192 * seed, 0))
        db.add(marks.png(seed), f"m{seed}")
    db.add(pair, "pair")
    for seed in (0, 1):
        crop = (192 * seed, 0, 192 * seed + 192, 192)
        assert db.search(pair, crop=crop)[0].key == f"m{seed}"
        assert [match.key for match in db.search(key="pair", crop=crop, k=2)] == [f"m{seed}", f"m{1 - seed}"]


def test_selecting_objects_of_a_stored_image_leaves_it_out(collection):
    assert len(collection.describe(key="m00", select=[0, 1])["objects"]) == 2
    keys = [match.key for match in collection.search(key="m00", select=[0, 1], k=11)]
    assert sorted(keys) == [f"m{seed:02}" for seed in range(1, 12)]


def test_an_empty_collection_gives_an_empty_list(either):
    assert either.search(marks.png(0)) == []


@pytest.mark.parametrize("autocommit", [True, False])
def test_a_search_by_file_is_one_round_trip(database_url, tmp_path, autocommit):
    with (
        psycopg.connect(database_url, autocommit=autocommit) as connection,
        open(tmp_path / "trace", "w") as log,
    ):
        db = profidb.connect(connection)
        db.add(marks.png(0), "a")
        db.teach("heart", [marks.draw([("heart", 0.5, 0.5, 0.4)])])
        db.search(marks.png(0))
        connection.pgconn.trace(log.fileno())
        assert db.search(marks.png(0))[0].key == "a"
        connection.pgconn.untrace()
    assert (tmp_path / "trace").read_text().count("ReadyForQuery") == 1


def test_threads_and_tasks_share_a_client(collection, collection_url):
    queries = [marks.png(seed) for seed in range(12)]
    expected = [collection.search(query) for query in queries]
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(collection.search, queries)) == expected
        with psycopg.connect(collection_url) as connection:
            assert list(threads.map(profidb.connect(connection).search, queries)) == expected

    async def together():
        async with profidb.connect_async(collection_url) as db:
            return await asyncio.gather(*map(db.search, queries))

    assert asyncio.run(together()) == expected


def test_extraction_stays_off_the_event_loop(collection_url, monkeypatch):
    threads, extract = [], describing.extract
    monkeypatch.setattr(
        describing, "extract", lambda job: threads.append(threading.get_ident()) or extract(job)
    )

    async def search():
        async with profidb.connect_async(collection_url) as db:
            await db.search(marks.png(0))

    asyncio.run(search())
    assert len(threads) == 1
    assert threads[0] != threading.get_ident()


def test_extraction_can_be_handed_elsewhere(collection):
    handed = []
    collection.compute_with(lambda work: handed.append(work) or pickle.loads(pickle.dumps(work))())
    assert collection.search(marks.png(2))[0].key == "m02"
    assert len(handed) == 1


def test_matches_are_a_list_that_a_notebook_shows_as_pictures(either):
    for seed in range(3):
        either.add(marks.png(seed), f"<blink>{seed}")
    matches = either.search(marks.png(0))
    assert pickle.loads(pickle.dumps(matches)) == matches
    either.close()
    html = matches._repr_html_()
    assert html.count("data:image/") == 3
    assert "&lt;blink&gt;0" in html
    assert "<blink>" not in html
