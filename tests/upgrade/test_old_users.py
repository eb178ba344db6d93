"""What a user of 0.1.0 had, and did, goes on working."""

import os
import subprocess
import sys

import psycopg
import pytest
from click.testing import CliRunner

import profidb
from profidb.cli import cli
from profidb.database.migrate import migrate
from profidb.database.script import read
from tests import marks
from tests.operations.support import column, connect, run, value
from tests.servers import scratch_server
from tests.upgrade.old import mark, store

# The examples of 0.1.0's README and docs/, with only the names of files and keys changed.
SQL = r"""
SELECT key, score FROM profidb.search('m0', k => 20, filter => '{"nice": 9}');
SELECT key, score FROM profidb.search_by(:'description', mode => 'layout');
SELECT f.applicant, m.score
FROM profidb.search('m0', k => 50) m JOIN filings f ON f.serial = m.key
ORDER BY m.score DESC, m.key;
SELECT profidb.sqfd(profidb.feature_signature(profidb.description('house')),
                    profidb.feature_signature(profidb.description('m1')));
SELECT score, evidence -> 'match' -> 'box'
FROM profidb.compare(:'description', profidb.description('m1'), 'shape');
SELECT * FROM profidb.fields();
SELECT key FROM profidb.filtered('{"nice": [9, null]}');

SELECT profidb.enqueue('018001', :'bytes', '{"nice": [9]}');
SELECT profidb.submit_query(:'bytes') AS id \gset
SELECT state FROM profidb.queries WHERE id = :id;
SELECT * FROM profidb.queue;
SELECT key, error FROM profidb.failures;
SELECT profidb.retry(), profidb.retry('broken'), profidb.status();

SELECT profidb.watch('acme', key => 'm2', filter => '{"nice": [9, 42]}');
SELECT profidb.watch_by('sketch', :'description', minimum => 0.9, content => :'bytes');
SELECT profidb.store('filed', :'bytes', :'description', '{"nice": 42}', false);
SELECT watch, key, score, metadata, evidence, added_at, image_id FROM profidb.watch_hits();
SELECT image_id FROM profidb.watch_hits('acme') \gset
SELECT profidb.acknowledge('acme', 'filed', image_id => :image_id);
SELECT name, minimum, filter, created_at, created_by FROM profidb.watches;
SELECT profidb.unwatch('acme'), profidb.update('filed', '{}'), profidb.remove('filed');
SELECT profidb.remove(ARRAY['m3']);
"""

SHELL = """
profidb add logos/ --manifest logos.csv --workers 1
profidb search query.png -k 20 --filter nice=9,42
profidb explain query.png logos/acme.png --draw why.png
profidb watch add logos/acme.png --name acme.png --filter nice=9,42
profidb watch hits 'by key' --report hits.html
profidb watch ack 'by key' unseen
profidb watch list
profidb watch remove acme.png
profidb search --key logos/acme.png --mode layout --report acme.html
profidb search query.png --filter nice=35-37,9 --filter 'owner=Acme*' --json --report acme.csv
profidb describe query.png --taught --json
profidb update logos/acme.png --set nice=9,42 --set status=live --unset note
profidb teach --list
profidb teach --forget blob
profidb export out/
profidb add out/ --manifest out/manifest.jsonl --workers 1
profidb remove logos/bolt.png
profidb status --recall --queries 2
"""


@pytest.fixture
def upgraded(old, tmp_path, monkeypatch):
    with connect(old.url) as owner:
        migrate(owner)
    with connect(old.url) as owner:  # they would fetch models
        owner.execute("SELECT profidb.disable_channel(name) FROM profidb.channels WHERE name <> 'drawing'")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROFIDB_URL", old.url)
    (tmp_path / "logos").mkdir()
    for name, seed in ("logos/acme", 11), ("logos/bolt", 12), ("new", 13):
        (tmp_path / f"{name}.png").write_bytes(marks.png(seed))
    (tmp_path / "query.png").write_bytes(mark("m4")[0])
    (tmp_path / "logos.csv").write_text('file,nice,owner\nacme.png,"9, 42",Acme Ltd\nbolt.png,9,Bolt AG\n')
    return old.url


def test_the_manuals_sql(upgraded):
    content, description = mark("m2")
    variables = f"--set=bytes=\\x{content.hex()}", f"--set=description={description}"
    options = "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--tuples-only", "--no-align"
    quiet = os.environ | {"PGOPTIONS": "-c client_min_messages=error"}
    printed = run("psql", *options, *variables, upgraded, input=SQL, env=quiet).splitlines()
    assert printed[0].startswith("copy|")
    assert printed[-2:] == ["t|t|t", "m3"]


def test_the_manuals_commands(upgraded):
    printed = []
    for line in SHELL.strip().splitlines():
        done = CliRunner().invoke(cli, line.removeprefix("profidb "))
        assert done.exit_code == 0, (line, done.stderr, done.exception)
        printed.append(done.stdout)
    assert "m4" in printed[1].splitlines()[0] + printed[1].splitlines()[1]


def test_the_manuals_python(upgraded):
    with profidb.connect() as db:
        assert db.add("new.png", key="new", metadata={"nice": [9]}) == "added"
        match = db.search("query.png", k=10, filter={"nice": [9, 42]})[0]
        assert (match.key, len(match.evidence["match"]["box"])) == ("m4", 4)
        assert match.score > 0.9  # a new description against one of 0.1.0

        db.watch("acme", "new.png", filter={"nice": [9, 42]})
        db.add("query.png", key="again")
        db.add(mark("m7")[0], key="seven again")
        hits = db.hits()
        assert ("by description", "seven again") in [(hit.watch, hit.key) for hit in hits]
        assert str(db.explain(db.watched(hits[0].watch), hits[0]))
        db.acknowledge(hits[0])
        assert len(db.hits()) == len(hits) - 1
        assert db.unwatch("acme")

        house = [
            {"class": "roof", "outline": [[0, 40], [50, 0], [100, 40]]},
            {"class": "wall", "box": [5, 40, 95, 110], "colour": "#d9c8a0"},
            {"class": "door", "box": [43, 80, 57, 110]},
        ]
        db.add(key="cottage", objects=house)
        assert {m.key for m in db.search(objects=house, mode="objects", threshold=0)} == {"cottage", "house"}
        db.teach("heart", [marks.draw([("heart", 0.5, 0.5, 0.4)])])
        assert set(db.lessons()) == {"blob", "heart"}

    with psycopg.connect(upgraded) as connection:
        profidb.connect(connection).add("logos/bolt.png", key="0042")
        connection.execute("INSERT INTO filings (serial) VALUES ('0042')")


def test_the_queue_of_the_old_release_is_worked_off(upgraded):
    assert CliRunner().invoke(cli, "worker --once --workers 1").exit_code == 0
    with connect(upgraded) as owner:
        assert column(owner, "SELECT key FROM profidb.queue UNION ALL SELECT key FROM profidb.failures") == [
            "broken"
        ]
        assert value(owner, "SELECT metadata FROM profidb.images WHERE key = 'queued a'") == {"tenant": "a"}
        assert column(owner, "SELECT state FROM profidb.queries") == ["ready"]


def test_stored_drawings_stay_in_use_until_they_are_described_again(old):
    disc = b"""<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99">
        <circle cx="50" cy="50" r="40" fill="oklch(0.3 0.1 260)"/></svg>"""
    with connect(old.url) as owner:
        owner.execute("SELECT profidb.store('misread', %s, %s)", [disc, mark("m5")[1]])
        owner.execute("SELECT profidb.watch('misread', 'misread')")
        migrate(owner)
        drawing = "SELECT (counting, pending, outdated)::text FROM profidb.channel_status() LIMIT 1"
        assert value(owner, drawing) == "(t,0,11)"
        owner.execute("SELECT profidb.disable_channel(name) FROM profidb.channels WHERE name <> 'drawing'")
        assert "misread" in column(owner, "SELECT name FROM profidb._stale_watches(true)")
    with profidb.connect(old.url) as db:
        hits = {(hit.watch, hit.key) for hit in db.hits()}
        assert db.reindex(workers=1).extracted == 11
        assert {(hit.watch, hit.key) for hit in db.hits()} == hits
        db.add(disc, key="filed")
        assert db.search(key="filed", k=1)[0].key == "misread"
        assert ("misread", "filed") in {(hit.watch, hit.key) for hit in db.hits()}


def test_an_embedded_database_of_the_old_release(tmp_path):
    with scratch_server() as server:
        server.home.mkdir(mode=0o700)
        server.cluster.create()
        server.cluster.start()
        with connect(server.url("postgres")) as admin:
            admin.execute("CREATE DATABASE profidb")
        with connect(server.url()) as user:
            user.execute(read("released/0.1.0.sql").encode())
            store(user, "m0", "m0")
            user.execute("""
                CREATE TYPE mood AS ENUM ('glad');
                CREATE TABLE matters (id serial, key text REFERENCES profidb.images (key), mood mood);
                CREATE FUNCTION status(mood) RETURNS bigint RETURN (SELECT count(*) FROM matters);
                INSERT INTO matters (key) VALUES ('m0')""")
        (server.cluster.folder / "set-up").touch()
        server.stop()

        def profidb_command(*arguments):
            offline = {"PROFIDB_HOME": str(server.home), "PROFIDB_CHANNEL": tmp_path.as_uri()}
            command = [sys.executable, "-m", "profidb", *arguments]
            return subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)

        assert "run `profidb migrate`" in profidb_command("status").stderr
        assert "now at" in profidb_command("migrate").stderr
        with connect(server.url()) as user:
            user.execute("CREATE TABLE filings (); INSERT INTO matters (key) VALUES ('m0')")
            assert value(user, "SELECT status('glad')") == 2
            assert column(user, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1") == [
                "filings",
                "matters",
            ]
