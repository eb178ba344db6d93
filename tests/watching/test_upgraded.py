"""Watches that release 0.1.0 made."""

import json

import profidb
from profidb.database.migrate import migrate
from tests.operations.support import column, connect, value
from tests.upgrade.conftest import empty_database, extension, old  # noqa: F401
from tests.upgrade.old import mark, store

PAIRS = "SELECT watch, key FROM profidb.watch_hits()"


def test_they_neither_vanish_nor_leak_nor_lose_hits(old):  # noqa: F811
    with connect(old.url) as owner, old.login("tenant") as tenant:
        tenant.execute("SET app.tenant = 'a'")
        # Each of these watches only just lists one of the marks.
        for n in range(8):
            ours, theirs = mark(f"m{n}")[1], mark(f"m{(n + 3) % 8}")[1]
            score = value(owner, "SELECT score - 1e-6 FROM profidb.compare(%s, %s)", ours, theirs)
            owner.execute("SELECT profidb.watch_by(%s, %s, %s)", [f"just {n}", ours, score])
        for n in range(8):
            store(owner, f"filed {n}", f"m{n}", {"tenant": "ab"[n % 2]})
        before, tenants = set(owner.execute(PAIRS)), set(tenant.execute(PAIRS))
        assert {("by key", "unseen"), ("just 0", "filed 3")} <= before
        assert ("sketch of tenant", "filed 6") in tenants

        migrate(owner)
        after = set(owner.execute(PAIRS))
        assert after >= before
        assert not {key for _, key in after} & {f"m{n}" for n in range(6)}  # stored before the watches began
        assert ("by key", "seen") not in after
        assert tenants <= set(tenant.execute(PAIRS)) <= {pair for pair in after if "of tenant" in pair[0]}
        assert column(tenant, "SELECT key FROM profidb.watch_verdicts()") == []
        tenant.execute("SET app.tenant = 'b'")
        assert value(tenant, "SELECT count(*) FROM profidb.watch_descriptions") == 0

        for n in range(8):
            owner.execute("SELECT profidb.store(%s, %s, %s)", [f"again {n}", *mark(f"m{n}")])

    with profidb.connect(old.url) as db:
        assert [(v.watch, v.key, v.verdict, v.current) for v in db.verdicts()] == [
            ("by key", "seen", "seen", True)
        ]
        found = {(hit.watch, hit.key) for hit in db.hits()}
        assert found >= before | {(f"just {n}", f"again {(n + 3) % 8}") for n in range(8)}
        assert db.reopen("by key", "seen")
        assert "seen" in [hit.key for hit in db.hits("by key")]
        assert ["again 1", "filed 1", "m1", "seen", "unseen"] in db.duplicates()
        assert db.watched("by description").description["parts"] == json.loads(mark("m7")[1])["parts"]


def test_copies_still_reach_them_under_the_new_extractor(old):  # noqa: F811
    with connect(old.url) as owner:
        for n in range(8):
            content, description = mark(f"m{n}")
            statement = "SELECT profidb.watch_by(%s, %s, 0.95, content => %s)"
            owner.execute(statement, [f"bare {n}", description, None])
            owner.execute(statement, [f"pictured {n}", description, content])
        migrate(owner)
        owner.execute("SELECT profidb.disable_channel(name) FROM profidb.channels WHERE name <> 'drawing'")
    copies = {(f"{kind} {n}", f"copy {n}") for kind in ("bare", "pictured") for n in range(8)}
    with profidb.connect(old.url) as db:
        for n in range(8):
            db.add(mark(f"m{n}")[0], f"copy {n}")
        assert copies <= {(hit.watch, hit.key) for hit in db.hits()}
        db.reindex(workers=1)
        assert copies <= {(hit.watch, hit.key) for hit in db.hits()}
