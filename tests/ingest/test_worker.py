import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from click.testing import CliRunner

from profidb.cli import cli
from profidb.loading.worker import Worker
from tests import marks
from tests.ingest.support import is_gone, until, whole_keys
from tests.operations.support import column, run

LISTENING = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"


def enqueue(sql, images, replace=False):
    with sql.transaction():
        for key, content in images.items():
            sql.execute("SELECT profidb.enqueue(%s, %s, replace => %s)", [key, content, replace])


def some_marks(count):
    return {f"mark-{seed:03}": marks.png(seed, 64) for seed in range(count)}


def drain(database_url):
    result = CliRunner().invoke(cli, ["worker", "--once", "--json", "--db", database_url])
    return result.exit_code, json.loads(result.stdout)


@contextmanager
def working(db, workers=1, poll=3600):
    """A worker in a thread. By default only a notification wakes it."""
    worker = Worker(db.connections, workers=workers, poll=poll, warn=print)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(worker.run)
        try:
            yield worker
        finally:
            worker.stop()
            running.result()


def test_failures_can_be_read_in_sql_and_stop_nothing(database_url, db, sql, traps):
    db.add(marks.png(20), key="taken")
    sql.execute("ALTER TABLE profidb.images ADD CONSTRAINT house_rule CHECK (key <> 'banned')")
    bad = {"crash": b"a crash", "bug": b"a bug", "blank": marks.blank(), "taken": marks.png(21)}
    enqueue(sql, bad | {"banned": marks.png(22)} | some_marks(3))
    enqueue(sql, {"mark-000": marks.png(23)}, replace=True)

    assert drain(database_url) == (1, {"added": 3, "updated": 1, "unchanged": 0, "queries": 0, "failed": 5})

    errors = dict(sql.execute("SELECT key, error FROM profidb.failures").fetchall())
    causes = {
        "crash": "crashed",
        "bug": "tile 7",
        "blank": "no shapes",
        "taken": "another",
        "banned": "house",
    }
    assert {key: cause for key, cause in causes.items() if cause in errors[key]} == causes
    assert whole_keys(sql) == [*some_marks(3), "taken"]
    assert db.original("mark-000") == marks.png(23)


def test_a_hang_holds_up_nothing_else_and_sigterm_hands_it_back(database_url, sql, traps, start):
    enqueue(sql, {"stuck": b"a hang"} | some_marks(3))
    process = start("-m", "profidb", "worker", "--workers", "2", "--db", database_url)
    until(lambda: len(whole_keys(sql)) == 3 and traps.stuck())

    process.send_signal(signal.SIGTERM)

    assert process.communicate()[0].startswith("3 added")
    assert process.returncode == 0
    assert is_gone(traps.stuck()[0])
    assert sql.execute("SELECT key, attempts, claimed_by FROM profidb.jobs").fetchall() == [
        ("stuck", 0, None)
    ]


def test_what_a_killed_worker_held_is_finished_by_others(database_url, db, sql, traps, start):
    images = some_marks(50)
    images["mark-010"] += b" gate"
    enqueue(sql, images)
    process = start("-m", "profidb", "worker", "--workers", "1", "--db", database_url)
    until(lambda: traps.stuck() and len(whole_keys(sql)) == 10)
    process.kill()
    process.wait()
    traps.open_gate()
    assert len(whole_keys(sql)) + len(column(sql, "SELECT key FROM profidb.queue")) == 50

    with working(db, poll=0.05) as one, working(db, poll=0.05) as other:
        until(lambda: not column(sql, "SELECT id FROM profidb.jobs"))

    assert whole_keys(sql) == list(images)
    assert one.counts + other.counts == {"added": 40}


def test_a_worker_survives_losing_its_connections(db, sql, traps):
    with working(db):
        enqueue(sql, {"before": marks.png(1) + b" gate"})
        until(lambda: traps.stuck() and column(sql, LISTENING))
        sql.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        traps.open_gate()
        until(lambda: whole_keys(sql) == ["before"] and column(sql, LISTENING))
        enqueue(sql, {"after": marks.png(2)})
        until(lambda: whole_keys(sql) == ["after", "before"])


def test_query_images_go_first_and_expire(db, sql, traps):
    enqueue(sql, {key: content + b" gate" for key, content in some_marks(40).items()})
    [old] = column(sql, "SELECT profidb.submit_query(%s, keep => '1 millisecond')", marks.png(1))
    for content in (marks.png(2), marks.blank()):
        sql.execute("SELECT profidb.submit_query(%s)", [content])
    with working(db):
        until(lambda: column(sql, "SELECT state FROM profidb.queries ORDER BY id") == ["ready", "failed"])
        assert whole_keys(sql) == []
        assert column(sql, "SELECT id FROM profidb.jobs WHERE id = %s", old) == []
        traps.open_gate()


def test_an_application_needs_only_psql(database_url, db, sql):
    script = r"""
        CREATE TABLE filings (number text PRIMARY KEY, owner text);
        BEGIN;
        INSERT INTO filings VALUES ('001', 'Acme'), ('002', 'Bolt');
        SELECT profidb.enqueue('001', decode(:'first', 'hex'), '{"nice": [9]}') \gset
        SELECT profidb.enqueue('002', decode(:'second', 'hex'), '{"nice": [9]}') \gset
        COMMIT;
        BEGIN;
        SELECT profidb.enqueue('withdrawn', decode(:'second', 'hex')) \gset
        ROLLBACK;
        DO 'BEGIN WHILE EXISTS (SELECT FROM profidb.queue) LOOP PERFORM pg_sleep(0.02); END LOOP; END';

        SELECT profidb.submit_query(decode(:'query', 'hex')) AS id \gset
        SELECT f.number, f.owner
        FROM profidb.search_by(profidb.query_description(:id), filter => '{"nice": 9}') m
        JOIN filings f ON f.number = m.key
        ORDER BY m.score DESC;
    """
    images = {"first": marks.png(1), "second": marks.png(2), "query": marks.png(2, size=260)}
    variables = [f"--set={name}={content.hex()}" for name, content in images.items()]
    with working(db):
        output = run(
            "psql", "-XqAt", "--set=ON_ERROR_STOP=1", *variables, database_url, input=script, timeout=60
        )
    assert output == "002|Bolt\n001|Acme\n"
    assert whole_keys(sql) == ["001", "002"]
