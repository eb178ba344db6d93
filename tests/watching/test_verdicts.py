import json
from datetime import date

import pytest

from profidb import InvalidArgumentError
from tests.operations.support import store
from tests.watching.support import OTHER, OURS, hits, watch


def test_the_nearest_deadline_comes_first(sql, db, run):
    watch(sql, "a")
    watch(sql, "b")
    for key, ends in [("none", None), ("late", "2999-03-01"), ("odd", "2999-02-30"), ("soon", "2999-01-15")]:
        store(sql, key, OURS, {"opposition_ends": ends})
    listed = [(hit.key, hit.deadline) for hit in db.hits()]
    assert listed[:4] == [("soon", date(2999, 1, 15))] * 2 + [("late", date(2999, 3, 1))] * 2
    assert listed[4:] == [("none", None), ("odd", None)] * 2

    db.update("none", {"opposition_ends": "2020-12-31"})
    lines = run("watch", "hits", "a").stdout.splitlines()
    assert lines[0].endswith("none  opposition ended 2020-12-31")
    assert lines[1].endswith("soon  oppose by 2999-01-15")
    assert json.loads(run("watch", "--json").stdout.splitlines()[2])["deadline"] == "2999-01-15"


def test_a_verdict_can_be_revised_and_undone_and_all_are_kept(sql, db):
    watch(sql)
    store(sql, "copy", OURS)
    [hit] = db.hits()
    assert db.acknowledge(hit, verdict="monitor", note="ask the client")
    assert db.acknowledge(hit)  # a colleague's plain acknowledgement overrules nothing
    assert db.acknowledge(hit, verdict="oppose")
    assert [(v.verdict, v.note, v.score, v.current) for v in db.verdicts()] == [
        ("oppose", "ask the client", hit.score, True),
        ("monitor", "ask the client", hit.score, False),
    ]
    store(sql, "unlike", OTHER)
    assert db.hits() == []  # this check drops the closed hit's recorded score

    assert db.reopen(db.verdicts()[0])
    assert not db.reopen(hit)
    assert (hits(sql), db.hits()) == (["copy"], [hit])
    assert [(v.undone_at is not None, v.current) for v in db.verdicts()] == [(True, False), (False, False)]
    with pytest.raises(InvalidArgumentError, match="seen, oppose"):
        db.acknowledge(hit, verdict="sue")


def test_a_verdict_outlasts_its_mark_but_does_not_close_another(sql, db):
    watch(sql)
    store(sql, "copy", OURS)
    db.acknowledge("ours", "copy", verdict="ignore")
    db.remove("copy")
    store(sql, "copy", OURS)
    assert hits(sql) == ["copy"]
    assert [(v.verdict, v.current) for v in db.verdicts("ours", "copy")] == [("ignore", False)]


def test_verdicts_from_the_command_line(sql, run):
    watch(sql)
    store(sql, "copy", OURS)
    assert "No verdicts" in run("watch", "verdicts").stderr
    assert "something new: 1" in run("watch", "check").stderr
    run("watch", "ack", "ours", "copy", "--verdict", "oppose", "--note", "same\ngoods")
    assert run("watch").stdout == ""
    assert run("watch", "verdicts").stdout.endswith("ours  copy  oppose  same\\ngoods\n")
    run("watch", "reopen", "ours", "copy")
    assert "no verdict to undo" in run("watch", "reopen", "ours", "copy", code=1).stderr
    assert "oppose (undone)" in run("watch", "verdicts", "ours").stdout
    assert json.loads(run("watch", "verdicts", "--key", "copy", "--json").stdout)["note"] == "same\ngoods"
    assert run("watch").stdout.split()[-1] == "copy"
