"""pg_restore into a database that already has the tables loads some rows and refuses others."""

import pytest

import profidb
from tests import marks


def test_half_written_images_are_named_and_reindex_mends_them(db, sql):
    for seed in range(3):
        db.add(marks.png(seed), key=f"m{seed}")
    db.add(objects=[{"class": "roof", "box": [0, 0, 90, 40]}], key="house")
    before = db.search(marks.png(1)), db.describe(key="house")["signature"]
    sql.execute("DELETE FROM profidb.descriptions")

    assert db.status().damaged == 4
    with pytest.raises(profidb.ProfidbError, match=r"damaged.*profidb reindex"):
        db.search(marks.png(1))
    db.reindex(workers=1)
    assert db.status().damaged == 0
    after = db.search(marks.png(1)), db.describe(key="house")["signature"]
    assert [(m.key, m.score) for m in after[0]] == [(m.key, m.score) for m in before[0]]
    assert after[1] == before[1] == {"roof": 1}
