"""Matters under row-level security, and with two people at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors

import profidb
from profidb import PermissionDeniedError, UnknownKeyError
from tests.operations.support import column, restrict, store, value


def names(client):
    return sorted(matter.name for matter in client.matters())


def test_a_matter_and_all_in_it_stay_with_its_tenant(db, sql, tenant):
    for seed, owner in enumerate(("a", "b", "shared")):
        store(sql, owner, seed, {"tenant": owner})
    a, b = profidb.connect(tenant("a")), profidb.connect(tenant("b"))
    matter = a.create_matter("Of a shared mark", key="shared")
    a.create_matter("Of its own mark", key="a")
    a.create_matter("With metadata", words="ACME", metadata={"tenant": "a"})
    logged = a.search_matter(matter)
    assert ([match.key for match in logged.matches], logged.coverage["marks"]) == (["a"], 2)
    assert (names(b), names(profidb.connect(tenant("a")))) == ([], names(db))

    for call in (
        lambda: a.judge(matter, "b"),
        lambda: a.create_matter("x", key="b"),
        lambda: b.judge(matter, "shared"),
        lambda: b.matter_search(matter, logged.id),
        lambda: b.matter_report(matter, "csv"),
        lambda: b.update_matter(matter, metadata={"tenant": "b"}),
    ):
        with pytest.raises(UnknownKeyError):
            call()
    with pytest.raises(PermissionDeniedError):
        a.update_matter(matter, metadata={"tenant": "b"})

    db.update_matter(matter, metadata={"tenant": "b"})  # an administrator hands it over
    assert (names(b), len(names(a))) == (["Of a shared mark"], 2)
    assert b.matter_search(matter, logged.id).matches == []


def test_a_colleague_who_sees_less_learns_nothing_of_hidden_marks(db, sql, login):
    junior = login("writer")
    restrict(sql, junior.info.user, "a")
    for seed, key in enumerate(("mark", "open", "hidden", "gone", "hidden and gone")):
        store(sql, key, seed, {"tenant": "b" if "hidden" in key else "a"})
    matter = db.create_matter("Acme", key="mark")
    logged = db.search_matter(matter)
    for match in logged.matches:
        db.judge(matter, match.key, "high")
    db.remove("gone", "hidden and gone")

    client = profidb.connect(junior)
    assert {mark.key: mark.state for mark in client.shortlist(matter)} == {
        "open": "current",
        "gone": "removed",
    }
    assert column(junior, "SELECT key FROM profidb.matter_results") == ["open"]
    assert b"hidden" not in client.matter_report(matter, "csv")
    assert not client.unlist(matter, "hidden")
    store(junior, "hidden and gone", 0, {"tenant": "a"})
    with pytest.raises(PermissionDeniedError, match="earlier mark"):
        client.judge(matter, "hidden and gone", "none")
    assert [mark.risk for mark in db.shortlist(matter)] == ["high"] * 4


def test_two_people_work_through_one_result_and_nothing_is_lost(stocked, login):
    matter = stocked.create_matter("Acme", key="m0")

    def work(person):
        client = profidb.connect(login("writer"))
        for match in client.search_matter(matter).matches[:: 1 if person == "first" else -1]:
            client.judge(matter, match.key, "low" if person == "first" else None, person, previous_note="")

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, ["first", "second"]))
    found = [(mark.risk, sorted(mark.note.split())) for mark in stocked.shortlist(matter)]
    assert found == [("low", ["first", "second"])] * 3
    assert len(stocked.matter_searches(matter)) == 2


@pytest.mark.parametrize("listed", [False, True])
def test_an_old_snapshot_cannot_overwrite_a_verdict(stocked, sql, listed):
    stocked.create_matter("Acme", key="m0")
    if listed:
        stocked.judge("Acme", "m1")
    sql.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert value(sql, "SELECT count(*) FROM profidb.shortlist('Acme')") == listed
    stocked.judge("Acme", "m1", "high")
    with pytest.raises(errors.SerializationFailure):
        sql.execute("SELECT profidb.judge('Acme', 'm1', 'none')")
