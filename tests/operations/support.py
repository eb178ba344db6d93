"""Collections, roles and programs for the tests of operations."""

import json
import subprocess
import time
from functools import cache

import psycopg

from profidb.channels.drawing.describe import describe, describe_objects
from profidb.database.programs import program
from profidb.decoding import decode
from tests import marks

SEEDS = range(4)


@cache
def image(seed):
    """A mark's bytes, and its description as JSON text."""
    content = marks.png(seed)
    return content, json.dumps(describe(decode(content)))


def house(door_left=40):
    boxes = {"wall": [10, 40, 90, 100], "door": [door_left, 70, door_left + 15, 100], "roof": [5, 5, 95, 40]}
    return json.dumps(describe_objects([{"class": name, "box": box} for name, box in boxes.items()]))


def connect(url):
    return psycopg.connect(url, autocommit=True)


def value(connection, statement, *parameters):
    return connection.execute(statement, parameters or None).fetchone()[0]


def column(connection, statement, *parameters):
    return [row[0] for row in connection.execute(statement, parameters or None)]


def store(connection, key, seed, metadata=None, replace=False):
    statement = "SELECT profidb.store(%s, %s, %s, %s, %s)"
    return value(connection, statement, key, *image(seed), metadata and json.dumps(metadata), replace)


def store_batch(connection, rows, replace=False):
    """Outcomes of (key, metadata, content, description) rows, stored as the loader does."""
    with connection.transaction():
        connection.execute("SELECT profidb._open_batch()")
        target = "pg_temp.profidb_batch (key, metadata, content, description)"
        with connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for key, metadata, content, description in rows:
                copy.write_row((key, metadata and json.dumps(metadata), content, description))
        return column(connection, "SELECT outcome FROM profidb._store_batch(%s)", replace)


def enqueue(connection, key, seed, replace=False, metadata=None):
    statement = "SELECT profidb.enqueue(%s, %s, %s, %s)"
    return value(connection, statement, key, image(seed)[0], metadata and json.dumps(metadata), replace)


def claim(connection, most=10):
    statement = "SELECT id, key, content FROM profidb._claim(%s) ORDER BY id"
    return connection.execute(statement, [most]).fetchall()


def complete(connection, jobs):
    """The outcomes of claimed jobs, whose pictures are of SEEDS."""
    descriptions = dict(map(image, SEEDS))
    statement = "SELECT outcome FROM profidb._complete(%s::bigint[], %s::json[])"
    return column(connection, statement, [job[0] for job in jobs], [descriptions[job[2]] for job in jobs])


def drain(connection):
    """Do a worker's job until the queue is empty."""
    while jobs := claim(connection):
        complete(connection, jobs)


def contents(connection):
    """For each key, the one of SEEDS that it holds, and its metadata."""
    seeds = {image(seed)[0]: seed for seed in SEEDS}
    stored = "SELECT key, content, metadata FROM profidb.images JOIN profidb.originals ON image_id = id"
    return {key: (seeds[content], metadata) for key, content, metadata in connection.execute(stored)}


def load(connection, count=12):
    """Marks m0, m1 and so on. Even ones belong to the tenant "a" and odd ones to "b"."""
    return store_batch(connection, [(f"m{n}", {"tenant": "ab"[n % 2]}, *image(n)) for n in range(count)])


def keys(connection):
    return column(connection, "SELECT key FROM profidb.images ORDER BY key")


def search(connection, key="m0", k=10):
    return connection.execute("SELECT * FROM profidb.search(%s, %s)", [key, k]).fetchall()


def half_stored(connection):
    """Keys of images that lack their original, their description, an object or a part."""
    return column(
        connection,
        """SELECT key FROM profidb.images i
           LEFT JOIN profidb.originals o ON o.image_id = i.id
           LEFT JOIN profidb.descriptions d ON d.image_id = i.id
           WHERE sha256(o.content) IS DISTINCT FROM i.digest
              OR (SELECT sum(value::int) FROM jsonb_each_text(d.signature))
                 IS DISTINCT FROM (SELECT count(*) FROM profidb.objects WHERE image_id = i.id)
              OR NOT EXISTS (SELECT FROM profidb.parts WHERE image_id = i.id AND number = 0)""",
    )


def restrict(connection, role, tenant):
    """Let a role see and change only one tenant's images."""
    connection.execute("ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY")
    connection.execute(
        f"CREATE POLICY {role} ON profidb.images TO {role} USING (metadata ->> 'tenant' = '{tenant}')"
    )


def run(name, *arguments, **options):
    """The output of one of PostgreSQL's programs, which must succeed without a warning."""
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_blocked(observer, connection):
    return value(observer, "SELECT pg_blocking_pids(%s) <> '{}'", connection.info.backend_pid)
