from tests import marks
from tests.operations.support import column


def test_coverage_counts_what_the_filter_admits_and_what_waits(db, sql):
    db.add(marks.png(1), "a", {"nice": [9], "filed": "2021-03-04"})
    db.add(marks.png(2), "b", {"nice": [25], "filed": "2024-12-31"})
    db.add(marks.png(3), "c", {"nice": [9], "filed": "unknown"})
    db.enqueue(marks.png(4), "d")
    [everything] = column(sql, "SELECT profidb.coverage()")
    [some] = column(sql, """SELECT profidb.coverage('{"nice": 9}')""")
    assert everything == {
        "marks": 3,
        "eligible": 3,
        "latest_filed": "2024-12-31",
        "no_picture": 0,
        "queued": 1,
        "failed": 0,
        "channels": ["drawing"],
        "pending": {},
        "undescribed": {},
    }
    assert some == everything | {"eligible": 2, "latest_filed": "2021-03-04"}
