"""Each kind of step, through the blocking and the asynchronous runner."""

import time

import psycopg
import pytest

import profidb
from profidb.database.runners import AsyncRunner, Runner
from profidb.database.steps import Bulk, copy, noticed, rows, transaction, value

ISOLATION = "SHOW transaction_isolation"


def test_notices_belong_to_their_statement(either):
    noisy = "DO $$ BEGIN RAISE NOTICE 'one'; RAISE INFO 'chatter'; RAISE WARNING 'two'; END $$"
    assert either.run(noticed(noisy)) == ([], ["one", "two"])
    assert either.run(transaction(noticed(noisy))) == ([], ["one", "two"])
    assert either.run(noticed("SELECT %s::int", [7])) == ([(7,)], [])


def test_bulk_work_runs_operations_and_a_failed_transaction_leaves_nothing(either, sql):
    sql.execute("CREATE TABLE public.numbers (n integer PRIMARY KEY)")

    def put(*numbers):
        return copy("COPY public.numbers FROM STDIN (FORMAT binary)", ["int4"], [(n,) for n in numbers])

    def clash():
        yield from put(3)
        yield from put(1)

    def work(run):
        run(put(1, 2))
        with pytest.raises(profidb.DatabaseError, match="duplicate"):
            run(transaction(clash()))
        return run(rows("SELECT n FROM public.numbers ORDER BY n"))

    def operation():
        return (yield Bulk(work))

    assert either.run(operation()) == [(1,), (2,)]


def test_own_transactions_are_read_committed_and_the_callers_stay_as_they_are(database_url, sql):
    sql.execute(f"ALTER DATABASE {sql.info.dbname} SET default_transaction_isolation = serializable")
    with profidb.connect(database_url) as db:
        assert db.run(value(ISOLATION)) == db.run(transaction(value(ISOLATION))) == "read committed"
    with psycopg.connect(database_url) as connection:
        assert profidb.connect(connection).run(transaction(value(ISOLATION))) == "serializable"


def test_a_statement_that_fails_before_its_pipeline_is_sent_logs_nothing(either, monkeypatch, caplog):
    def after_a_pause(send):
        def paused(connection, statement, *parameters):
            if statement == "COMMIT":
                time.sleep(0.2)
            return send(connection, statement, *parameters)

        return staticmethod(paused)

    for runner in (Runner, AsyncRunner):
        monkeypatch.setattr(runner, "_send", after_a_pause(runner._send))
    with pytest.raises(profidb.ProfidbError, match="division by zero"):
        either.run(value("SELECT 1 / 0"))
    assert caplog.messages == []
    assert either.run(value("SELECT 1")) == 1
