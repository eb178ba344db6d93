import pytest


@pytest.fixture
def sql(sql):
    sql.execute("SELECT profidb.enable_channel('words')")
    return sql


@pytest.fixture
def db(db, sql):
    return db
