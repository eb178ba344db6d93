"""Portfolios, owners and word marks."""

import json
from pathlib import Path

import pytest

from profidb import UnknownKeyError
from tests import marks
from tests.operations.support import image, store
from tests.watching.support import OTHER, OURS, hits, store_words


def listed(db):
    return sorted((hit.watch, hit.key) for hit in db.hits())


def test_a_folder_with_a_manifest(sql, db, run):
    marks.write_marks(Path("ours"), [OURS, OTHER])
    Path("ours/broken.png").write_bytes(marks.png(3)[:60])
    Path("ours.csv").write_text(
        "file,key,owner,nice\nmark-001.png,one,Acmé Ltd,9\nmark-002.png,two,Bolt,25\n"
    )
    load = [
        "watch",
        "load",
        "ours",
        "--manifest",
        "ours.csv",
        "--workers",
        1,
        "--json",
        "--leave-out",
        "Sister",
    ]
    report = json.loads(run(*load, "--minimum", 0.9, code=1).stdout)
    assert (report["added"], [Path(bad["path"]).name for bad in report["failed"]]) == (2, ["broken.png"])
    assert db.watches()[0].metadata == {"owner": "Acmé Ltd", "nice": [9]}
    assert "leaves out Sister; leaves out Acmé Ltd" in run("watch", "list").stdout

    store(sql, "no owner", OURS)
    assert listed(db) == [("one", "no owner")]
    for key, owner in [
        ("own", "ACME LTD"),
        ("sister", ["sister"]),
        ("bolt's", "Bolt"),
        ("near", "Acme Ltd II"),
    ]:
        store(sql, key, OURS, {"owner": owner})
    assert [key for _, key in listed(db)] == ["bolt's", "near", "no owner"]
    db.update("own", {"owner": "A buyer"})
    db.update("near", {"owner": "Acme Ltd"})
    assert [key for _, key in listed(db)] == ["bolt's", "no owner", "own"]

    Path("ours/broken.png").unlink()
    assert json.loads(run(*load).stdout)["unchanged"] == 2
    assert "replace it" in run(*load, "--minimum", 0.5, code=1).stderr
    assert json.loads(run(*load, "--minimum", 0.9, "--own-filings", "--replace").stdout)["updated"] == 2
    assert [key for _, key in listed(db)] == ["bolt's", "near", "no owner", "own"]
    assert "watch load" in run("watch", "add", "ours", code=2).stderr
    run("watch", "load", code=2)


def test_stored_marks_and_word_marks(sql, db, run):
    sql.execute("SELECT profidb.enable_channel('words')")
    description = json.loads(image(OURS)[1]) | {"channels": {"words": {"version": 1, "text": "ZENTRIK"}}}
    fields = {"owner": "Acme", "words": ["ZENTRIK"]}
    sql.execute(
        "SELECT profidb.store('logo', %s, %s, %s)", [image(OURS)[0], *map(json.dumps, (description, fields))]
    )
    store_words(sql, "word", "Koka Kola", owner="Acme Inc")
    store_words(sql, "not ours", "Bolt", owner="Bolt")
    assert "2 added" in run("watch", "load", "--stored", "owner~acme").stdout
    assert db.watch_many(stored=["owner~acme"]).unchanged == 2
    with pytest.raises(UnknownKeyError, match=r"no stored mark to watch.*owner"):
        db.watch_many(stored={"owner": "Acne"})
    Path("words.csv").write_text("key,words\nlisted,Marblewood\n")
    assert db.watch_many(manifest="words.csv", workers=1).added == 1
    run("watch", "add", "--words", "Quillon")

    for key, words in enumerate(["COCA-COLA", "Zentric", "Marble Wood", "QUILON", "Harbour"]):
        store_words(sql, str(key), words)
    store_words(sql, "own", "Koka Kola", owner="Acme Inc")
    store(sql, "a logo", OTHER, {"words": "Quillon"})
    expected = [("Quillon", "3"), ("Quillon", "a logo"), ("listed", "2"), ("logo", "1"), ("word", "0")]
    assert listed(db) == expected
    assert "sound alike" in db.hits("word")[0].evidence["reason"]
    run("watch", "--report", "hits.html")
    report = Path("hits.html").read_text(encoding="utf-8")
    assert "COCA-COLA" in report
    assert "stored before a watch began are not listed" in report
    run("watch", "hits", "logo", "--report", "hits.pdf")
    assert Path("hits.pdf").read_bytes().startswith(b"%PDF")


def test_other_words_make_a_new_hit_and_another_status_does_not(sql, db):
    sql.execute("SELECT profidb.enable_channel('words')")
    store_words(sql, "old", "Harbour")
    sql.execute("SELECT profidb.watch_words('ours', 'Zentrik')")
    store_words(sql, "new", "Zentric")
    assert db.acknowledge(*db.hits())
    store_words(sql, "new", "ZENTRIC", status="registered")
    assert hits(sql) == []
    store_words(sql, "new", "ZENTRIK")
    store_words(sql, "old", "ZENTRIK")
    assert hits(sql) == ["new", "old"]

    sql.execute("SELECT profidb.disable_channel('words')")
    assert "can find nothing" in db.hits().notices[0]


def test_a_portfolio_says_what_its_watches_lack(sql, db):
    sql.execute("SELECT profidb.enable_channel('words')")
    store_words(sql, "word", "Bolt", owner="Bolt AG", kind="word")
    assert db.watch_many(stored="kind=word").notices == []
    store_words(sql, "logo", "Koka Kola", owner_id=["7"], kind="figurative")
    picture, owner = db.watch_many(stored="kind=figurative").notices
    assert "without a picture: 1." in picture
    assert "no name: 1." in owner
