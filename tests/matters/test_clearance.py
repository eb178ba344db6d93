import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import ImageDraw, ImageFont
from psycopg import errors

import profidb
from profidb import DuplicateKeyError, InvalidArgumentError, UnknownKeyError
from tests import marks
from tests.operations.support import column, connect, is_blocked, value, wait_until


@pytest.fixture
def matter(stocked):
    return stocked.create_matter("Acme", marks.png(1, 160), nice=[42, 9, 9], client="Acme Ltd")


def verdicts(db, matter):
    return [(mark.key, mark.risk, mark.note) for mark in db.shortlist(matter)]


def test_a_matter_is_found_by_name_or_id_and_edited(db, matter):
    assert (matter.name, matter.nice, matter.has_picture) == ("Acme", [9, 42], True)
    assert db.matters() == [db.matter("Acme")] == [db.matter(matter.id)] == [matter]
    assert db.matter_mark(matter).content == marks.png(1, 160)
    changed = db.update_matter(matter, name="Acme #2", client="", note="Urgent", nice=[])
    assert (changed.name, changed.client, changed.note, changed.nice) == ("Acme #2", None, "Urgent", [])
    assert [db.remove_matter("Acme #2"), db.remove_matter("Acme #2")] == [True, False]
    for read in (db.matter, db.matter_mark, db.shortlist, db.matter_searches, db.search_matter):
        with pytest.raises(UnknownKeyError, match="no matter"):
            read(matter)


def test_bad_input_is_refused(db, matter):
    with pytest.raises(DuplicateKeyError):
        db.create_matter(" Acme ", words="ACME")
    other = db.create_matter("Bolt", words="BOLT")
    with pytest.raises(DuplicateKeyError):
        db.update_matter(other, name="Acme")
    for call in (
        lambda: db.create_matter("no mark"),
        lambda: db.create_matter(" ", words="X"),
        lambda: db.create_matter("#7", words="X"),
        lambda: db.create_matter("x", words="X", nice=[46]),
        lambda: db.create_matter("x", words="X", nice=[1.5]),
        lambda: db.create_matter("x", words="X", metadata=[1]),
        lambda: db.update_matter(other, words=""),
        lambda: db.judge(matter, "m0", "grave"),
        lambda: db.judge(matter, "m0", note=5),
        lambda: db.search_matter(matter, k=0),
        lambda: db.search_matter(matter, filter={"nise": 9}),
    ):
        with pytest.raises(InvalidArgumentError):
            call()
    logged = db.search_matter(matter)
    for call in (
        lambda: db.judge(matter, "unknown"),
        lambda: db.judge(other, "m0", search=logged.id),
        lambda: db.matter_search(other, logged.id),
        lambda: db.searched_picture(other, logged.id),
    ):
        with pytest.raises(UnknownKeyError):
            call()
    assert (db.matter(matter).searches, db.shortlist(matter)) == (1, [])


def test_each_search_is_logged_with_its_settings_and_coverage(db, matter, tmp_path):
    db.update("m2", {"filed": "2024-05-06"}, merge=True)
    db.enqueue(b"x", "waiting")
    [path] = marks.write_marks(tmp_path, [3])
    first = db.search_matter(matter, k=2, filter={"nice": [2, 3, 4]})
    second = db.search_matter(matter, path, mode="shape", label="Variant")
    assert [first.matches[0].key, second.matches[0].key] == ["m1", "m3"]
    assert first.settings == {
        "k": 2,
        "mode": "overall",
        "threshold": None,
        "filter": {"nice": [2, 3, 4]},
        "exact": False,
    }
    assert (
        first.coverage.items()
        >= {"marks": 4, "eligible": 3, "latest_filed": "2024-05-06", "queued": 1}.items()
    )
    log = db.matter_searches(matter)
    assert [(entry.label, entry.query) for entry in log] == [
        (None, {"mark": True}),
        ("Variant", {"file": path.name}),
    ]
    assert db.matter_search(matter, first.id) == first
    assert [db.searched_picture(matter, entry.id) for entry in log] == [None, path.read_bytes()]


def test_a_repeated_search_keeps_its_entry_until_the_collection_changes(db, matter):
    entries = [db.search_matter(matter, k=k) for k in (2, 3, 1)]
    assert [len(entry.matches) for entry in entries] == [2, 3, 1]
    assert [(entry.id, entry.found) for entry in db.matter_searches(matter)] == [(entries[0].id, 3)]
    db.add(marks.png(9), "new")
    assert db.search_matter(matter, k=2).id != entries[0].id


def test_a_stored_mark_brings_its_classes_and_is_left_out(stocked):
    matter = stocked.create_matter("Own", key="m2")
    assert (matter.nice, matter.key) == ([3], "m2")
    for part in ({}, {"select": [0, 1]}, {"crop": (0, 0, 190, 190)}):
        assert sorted(m.key for m in stocked.search_matter(matter, **part).matches) == ["m0", "m1", "m3"]


def test_verdicts_show_in_every_search_and_can_be_hidden(db, matter):
    logged = db.search_matter(matter)
    entry = db.judge(matter, "m1", "high", "The same stars", search=logged.id)
    assert (entry.score, entry.evidence, entry.search) == (
        logged.matches[0].score,
        logged.matches[0].evidence,
        logged.id,
    )
    db.judge(matter, "m0")
    db.judge(matter, "m2", "none")
    assert verdicts(db, matter) == [
        ("m1", "high", "The same stars"),
        ("m2", "none", None),
        ("m0", None, None),
    ]

    for found in (db.search_matter(matter, mode="shape"), db.matter_search(matter, logged.id)):
        shown = {match.key: (match.shortlisted, match.risk) for match in found.matches}
        assert shown == {"m0": (True, None), "m1": (True, "high"), "m2": (True, "none"), "m3": (False, None)}
    for found in (
        db.search_matter(matter, k=2, hide_judged=True),
        db.matter_search(matter, logged.id, hide_judged=True),
    ):
        assert sorted(match.key for match in found.matches) == ["m0", "m3"]


def test_no_verdict_is_lost(db, matter):
    assert db.judge(matter, "m1", "low", "First").score > 0.5  # compared, since no search has found it
    db.judge(matter, "m1", note="Second")
    db.judge(matter, "m1", "high")
    assert [db.unlist(matter, "m1"), db.unlist(matter, "m1"), db.shortlist(matter)] == [True, False, []]
    entry = db.judge(matter, "m1")
    assert (entry.risk, entry.note) == ("high", "Second")
    assert [(old["risk"], old["note"]) for old in entry.history[:2]] == [("low", "First"), ("low", "Second")]

    db.add(marks.png(7), "m1", replace=True)
    assert db.judge(matter, "m1", note="Third").state == "changed"
    entry = db.judge(matter, "m1", "none")
    assert (entry.state, entry.score < 0.5) == ("current", True)
    db.remove("m1")
    entry = db.judge(matter, "m1", "low")
    assert (entry.state, entry.metadata, entry.note) == ("removed", {"nice": [2]}, "Third")


def test_verdicts_outlast_a_reload_of_the_collection(db, sql, matter):
    db.judge(matter, "m1", "high", "A copy")
    sql.execute("TRUNCATE profidb.images RESTART IDENTITY CASCADE")
    assert [(mark.risk, mark.state) for mark in db.shortlist(matter)] == [("high", "removed")]
    db.add(marks.png(1), "m1")
    assert [(mark.note, mark.state) for mark in db.shortlist(matter)] == [("A copy", "current")]


def test_two_people_judge_one_mark_at_once(db, sql, matter, login):
    first, second = login("writer"), login("writer")
    with ThreadPoolExecutor() as threads:
        with first.transaction():
            first.execute("SELECT profidb.judge('Acme', 'm1', 'high', 'Same shapes', previous_note => '')")
            other = "SELECT profidb.judge('Acme', 'm1', note => 'Not in use', previous_note => '')"
            waiting = threads.submit(second.execute, other)
            wait_until(lambda: is_blocked(sql, second))
        waiting.result()
    [entry] = db.shortlist(matter)
    assert (entry.risk, entry.note) == ("high", "Same shapes\n\nNot in use")
    assert (entry.history[0]["judged_by"], entry.judged_by) == (first.info.user, second.info.user)
    assert db.judge(matter, "m1", note="Agreed", previous_note=entry.note).note == "Agreed"


def test_two_people_cannot_both_take_a_name(sql, database_url):
    create = "SELECT profidb.create_matter('Acme', words => 'ACME')"
    with connect(database_url) as first, connect(database_url) as second, ThreadPoolExecutor() as threads:
        with first.transaction():
            first.execute(create)
            waiting = threads.submit(second.execute, create)
            wait_until(lambda: is_blocked(sql, second))
        with pytest.raises(errors.Error, match="already a matter"):
            waiting.result()


def test_sql_alone_keeps_a_matter(stocked, login):
    writer, reader = login("writer"), login("reader")
    writer.execute("SELECT profidb.create_matter('Own', key => 'm1', nice => '{9}')")
    found = writer.execute("SELECT key, score FROM profidb.search_matter('Own', k => 2)").fetchall()
    assert found == [(match.key, match.score) for match in stocked.search(key="m1", k=2)]
    writer.execute("SELECT profidb.judge('Own', %s, 'Medium')", [found[0][0]])
    assert column(writer, "SELECT risk FROM profidb.search_matter('Own', k => 2)") == ["medium", None]
    assert value(reader, "SELECT (coverage -> 'eligible')::int FROM profidb.matter_searches") == 4
    assert column(reader, "SELECT key FROM profidb.shortlist('Own')") == [found[0][0]]
    with pytest.raises(errors.InsufficientPrivilege):
        reader.execute("SELECT profidb.judge('Own', 'm0')")
    with pytest.raises(errors.InvalidParameterValue):
        writer.execute("""SELECT profidb.log_search('Own', '[{"key": "m0"}]')""")


def test_words_are_cleared_in_sql_alone(sql):
    sql.execute("SELECT profidb.enable_channel('words')")
    sql.execute("SELECT profidb.store_many_words('{cola, bolt}', '{COCA-COLA, BOLT}')")
    sql.execute("SELECT profidb.create_matter('Koka', words => 'Koka Kola', nice => '{32}')")
    assert column(sql, "SELECT key FROM profidb.search_matter('Koka')") == ["cola", "bolt"]
    assert column(sql, "SELECT key FROM profidb.search_matter('Koka', words => 'Bolte')") == ["bolt", "cola"]
    sql.execute("SELECT profidb.judge('Koka', 'cola', 'high')")
    assert value(sql, "SELECT score FROM profidb.shortlist('Koka')") > 0.5
    [entry] = profidb.connect(sql).start_matter("Koka")
    assert (entry.label, entry.matches[0].key, entry.matches[0].risk) == ("Words", "cola", "high")


def test_stored_marks_refine_a_matters_search(db, matter):
    db.add(marks.png(3, 150), "like m3")
    found = db.search_matter(matter, like=["m3"], unlike=["m0"])
    assert found.query == {"mark": True, "like": ["m3"], "unlike": ["m0"]}
    assert {match.key for match in found.matches[:2]} == {"m1", "like m3"}


def test_the_asynchronous_client(database_url, matter):
    async def judge():
        async with profidb.connect_async(database_url) as db:
            found = await db.search_matter("Acme", k=1)
            return await db.judge("Acme", found.matches[0].key, "high")

    assert asyncio.run(judge()).key == "m1"


def lettered(words):
    """A heart beside a line of words."""
    picture = marks.draw([], 600).crop((0, 0, 600, 200))
    drawing = ImageDraw.Draw(picture)
    drawing.polygon(marks.outline("heart", 100, 100, 80), fill="#c62828")
    drawing.text((220, 70), words, "#111111", ImageFont.load_default(56))
    return picture


def test_the_usual_searches_say_what_they_left_out(stocked):
    stocked.add(marks.draw([("heart", 0.5, 0.5, 0.4)]), "heart")
    matter = stocked.create_matter("Heart", lettered("HEARTLAND"))
    searches = stocked.start_matter(matter, k=3)
    assert [entry.label for entry in searches] == ["Whole mark", "Device alone"]
    assert searches[1].matches[0].key == "heart"
    assert [notice.partition(": ")[2] for notice in searches.notices] == [
        "the words channel is off.",
        "the subject channel is off.",
    ]
    assert [entry.id for entry in stocked.start_matter(matter, k=3)] == [entry.id for entry in searches]
