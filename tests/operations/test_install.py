from profidb.database.revision import REVISION, REVISION_QUERY
from profidb.description import EXTRACTOR_VERSION, GEOMETRIC_CLASSES


def test_a_fresh_database_is_current_and_empty(sql):
    assert sql.execute(REVISION_QUERY).fetchall() == [(REVISION, EXTRACTOR_VERSION)]
    assert {name for (name,) in sql.execute("SELECT name FROM profidb.classes")} == set(GEOMETRIC_CLASSES)
    assert sql.execute("SELECT profidb.status()").fetchone()[0]["images"] == 0
