"""Release 0.1.0 kept `words` in metadata like any other field."""

from profidb.database.migrate import migrate
from tests.operations.support import connect


def test_stated_words_are_searched_straight_after_an_upgrade(old):
    with connect(old.url) as connection:
        migrate(connection)
        found = connection.execute("SELECT key, score FROM profidb.search_words('acme 2')").fetchall()
    assert found[0] == ("m2", 1)
