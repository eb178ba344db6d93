"""Behind PgBouncer in transaction mode, where each transaction may get another session."""

import profidb
from profidb.loading import loader
from tests import marks
from tests.ingest.support import until, whole_keys
from tests.ingest.test_worker import enqueue, working
from tests.operations.support import column, connect
from tests.operations.test_topologies import pooler, primary  # noqa: F401


def test_loading_working_and_reindexing_leave_nothing_in_a_session(pooler, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(loader, "BATCH_IMAGES", 1)
    with profidb.connect(pooler) as db, connect(pooler) as sql:
        sql.prepare_threshold = None
        assert db.add_many(marks.write_marks(tmp_path, range(30, 38)), workers=1).added == 8
        with working(db, poll=0.05):
            enqueue(sql, {"queued": marks.png(40)})
            until(lambda: "queued" in whole_keys(sql))
            left_behind = """
                SELECT pg_listening_channels() UNION ALL SELECT name FROM pg_prepared_statements
                UNION ALL SELECT relname FROM pg_class WHERE relpersistence = 't'
            """
            assert [column(sql, left_behind) for _ in range(4)] == [[]] * 4
        assert db.reindex(force=True, workers=1).switched
