import asyncio
import inspect
import os
from pathlib import Path

import psycopg
import pytest
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row, namedtuple_row
from psycopg.types.json import set_json_loads
from psycopg_pool import AsyncConnectionPool, ConnectionPool

import profidb
from profidb.database.connections import database_name
from profidb.database.steps import value
from tests import marks

SETTINGS = "SELECT name, setting FROM pg_settings WHERE source <> 'default' ORDER BY name"
HEART = marks.draw([("heart", 0.5, 0.5, 0.4)])


def stored(sql):
    return [key for (key,) in sql.execute("SELECT key FROM profidb.images ORDER BY key")]


@pytest.mark.parametrize(
    "options",
    [{"row_factory": dict_row}, {"row_factory": namedtuple_row, "cursor_factory": psycopg.ClientCursor}],
    ids=["dict rows", "client-side binding"],
)
def test_a_callers_transaction_stays_the_callers(database_url, sql, tmp_path, options):
    with psycopg.connect(database_url, **options) as connection:
        set_json_loads(bytes, connection)
        with profidb.connect(connection) as db:
            assert connection.info.transaction_status == TransactionStatus.IDLE
            db.add(marks.png(0), "a", {"nice": [9]})
            before = connection.execute(SETTINGS).fetchall()
            db.add_many(marks.write_marks(tmp_path, [1]), workers=1)
            db.teach("heart", [HEART])
            with pytest.raises(profidb.UnknownKeyError):
                db.search(key="b")
            with pytest.raises(profidb.InvalidArgumentError):
                db.forget("never taught")
            assert db.search(marks.png(0))[0].metadata == {"nice": [9]}
            assert connection.execute(SETTINGS).fetchall() == before
            assert (db.count(), stored(sql)) == (2, [])

            connection.rollback()
            assert (db.count(), db.lessons()) == (0, {})
            db.add(marks.png(0), "kept")
        assert not connection.autocommit
        assert stored(sql) == []
        connection.commit()
    assert stored(sql) == ["kept"]


def test_an_async_callers_transaction_stays_the_callers(database_url, sql, tmp_path):
    async def work():
        async with await psycopg.AsyncConnection.connect(database_url, row_factory=dict_row) as connection:
            async with profidb.connect_async(connection) as db:
                await db.teach("heart", [HEART])
                await db.add(marks.png(0), "a")
                await db.add_many(marks.write_marks(tmp_path, [1]), workers=1)
                with pytest.raises(profidb.UnknownKeyError):
                    await db.search(key="b")
                assert (await db.count(), stored(sql)) == (2, [])
            await connection.rollback()
            assert (await db.count(), await db.lessons()) == (0, {})

    asyncio.run(work())


@pytest.mark.parametrize("own_connection", [True, False])
def test_a_cancelled_search_leaves_the_client_usable(database_url, db, sql, own_connection):
    db.add(marks.png(0), "a")
    waiting = "SELECT FROM pg_locks WHERE relation = 'profidb.parts'::regclass AND NOT granted"

    async def work():
        async with (
            await psycopg.AsyncConnection.connect(database_url) as connection,
            profidb.connect_async(connection if own_connection else database_url) as client,
        ):
            await client.update("a", {"kept": True})
            with sql.transaction():
                sql.execute("LOCK profidb.parts")
                search = asyncio.create_task(client.search(key="a"))
                while not (search.done() or sql.execute(waiting).rowcount):
                    await asyncio.sleep(0.01)
                search.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await search
            return await client.get("a")

    assert asyncio.run(work()).metadata == {"kept": True}


def test_an_autocommit_connection_commits_only_outside_the_callers_transaction(sql):
    db = profidb.connect(sql)
    db.add(marks.png(0), "a")
    assert sql.info.transaction_status == TransactionStatus.IDLE
    with sql.transaction(force_rollback=True):
        db.remove("a")
        with pytest.raises(profidb.UnknownKeyError):
            db.describe(key="a")
        assert db.count() == 0
    assert stored(sql) == ["a"]


def test_pools_get_their_connections_back_as_they_were(database_url, sql):
    with ConnectionPool(database_url, min_size=1, max_size=1, kwargs={"row_factory": dict_row}) as pool:
        with profidb.connect(pool) as db:
            db.add(marks.png(0), "a")
            with pytest.raises(profidb.UnknownKeyError):
                db.search(key="b")
        with pool.connection() as connection:
            assert not connection.autocommit
            assert connection.execute("SELECT count(*) FROM pg_prepared_statements").fetchone() == {
                "count": 0
            }

    async def work():
        async with AsyncConnectionPool(database_url, min_size=1, max_size=1, open=False) as pool:
            async with await profidb.connect_async(pool) as db:
                await db.add(marks.png(1), "b")
            async with pool.connection() as connection:
                assert not connection.autocommit

    asyncio.run(work())
    assert stored(sql) == ["a", "b"]


def test_a_connection_lost_while_idle_is_replaced(either, sql):
    assert either.count() == 0
    ended = sql.execute("""
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'profidb'
    """)
    assert ended.fetchall() == [(True,)]
    assert either.count() == 0
    either.close()
    with pytest.raises(profidb.ConnectionFailedError, match="closed"):
        either.count()


def test_a_forked_process_does_not_use_its_parents_connection(db, monkeypatch):
    def backend():
        return db.run(value("SELECT pg_backend_pid()"))

    parent = backend()
    with db.connections.borrow() as inherited:
        assert inherited.info.backend_pid == parent
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert backend() != parent
    assert not inherited.closed
    inherited.close()


def test_connecting_creates_nothing_and_asks_for_a_migration(databases):
    url = databases.create(migrated=False)
    with psycopg.connect(url) as connection, profidb.connect(url) as db:
        for client in (db, profidb.connect(connection)):
            with pytest.raises(profidb.NotMigratedError, match="run `profidb migrate`"):
                client.search(marks.png(0))
        assert connection.execute("SELECT to_regnamespace('profidb')").fetchone() == (None,)
        assert profidb.connect(connection).migrate()
        connection.rollback()

        async def migrate():
            async with profidb.connect_async(url) as other:
                return await other.migrate()

        assert asyncio.run(migrate())
        assert not db.migrate()
        assert db.count() == 0


def test_another_schema_or_extractor_version_fails_clearly(db, database_url, sql):
    sql.execute("UPDATE profidb.channels SET version = 99, oldest = 99 WHERE name = 'drawing'")
    for call in (
        lambda: db.search(marks.png(0)),
        lambda: db.add(marks.png(1), "b"),
        lambda: db.teach("h", [HEART]),
    ):
        with pytest.raises(profidb.VersionMismatchError, match="extractor"):
            call()
    sql.execute("UPDATE profidb.revision SET version_num = '0.0.1'")
    with (
        profidb.connect(database_url) as fresh,
        pytest.raises(profidb.NotMigratedError, match="profidb migrate"),
    ):
        fresh.count()


def test_a_read_only_session_searches_and_cannot_write(collection_url):
    with psycopg.connect(collection_url) as connection:
        connection.read_only = True
        db = profidb.connect(connection)
        with pytest.raises(profidb.PermissionDeniedError, match="read-only"):
            db.add(marks.png(20), "new")
        assert db.search(marks.png(5))[0].key == "m05"


def test_with_no_argument_only_a_configured_database_is_used(collection_url, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PROFIDB_HOME", str(tmp_path / "home"))
    with pytest.raises(profidb.ConnectionFailedError, match=r"PROFIDB_URL.*profidb\.embedded"):
        profidb.connect()
    assert not (tmp_path / "home").exists()

    monkeypatch.setenv("PROFIDB_HOME", str(server.home))
    with profidb.connect() as found, profidb.embedded() as made:
        assert found.name == made.name == f"the embedded server in {server.home}"
    monkeypatch.setenv("PROFIDB_URL", collection_url)
    with profidb.connect() as db:
        assert db.count() == 12
    with pytest.raises(profidb.InvalidArgumentError, match="empty"):
        profidb.connect("")


def test_a_missing_server_fails_on_connecting(tmp_path):
    with pytest.raises(profidb.ConnectionFailedError, match="no connection"):
        profidb.connect(f"host={tmp_path}")


def test_names_and_messages_hold_no_password():
    assert database_name("postgresql://ann:secret@db.example:6432/marks") == "ann@db.example:6432/marks"
    assert database_name("postgresql://db.example/marks?password=secret") == "db.example/marks"
    assert database_name("host=db.example dbname=marks password=secret") == "db.example/marks"
    for broken in (
        "ann:secret%zz@db.example/marks",
        "ann:top@secret@db.example/marks",
        "ann:secret/x@db.example/m",
    ):
        with pytest.raises(profidb.InvalidArgumentError, match="percent-encoding") as caught:
            database_name(f"postgresql://{broken}")
        assert "secret" not in str(caught.value)


def test_both_clients_have_the_same_documented_operations():
    def operations(client):
        return dict(inspect.getmembers(client, lambda method: hasattr(method, "__wrapped__")))

    blocking, awaitable = operations(profidb.Client), operations(profidb.AsyncClient)
    assert "search" in blocking
    assert {name: method.__wrapped__ for name, method in blocking.items()} == {
        name: method.__wrapped__ for name, method in awaitable.items()
    }
    assert all(inspect.iscoroutinefunction(method) and method.__doc__ for method in awaitable.values())
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    assert [name for name in blocking if f"`{name}(" not in manual] == []


def test_every_public_name_exists():
    assert all(getattr(profidb, name).__name__ == name for name in profidb.__all__)
