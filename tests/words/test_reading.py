"""Reading lettering with the real models, and how stated words take its place."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont
from psycopg.types.json import Jsonb

from profidb.channels import words
from profidb.decoding import decode


def logo(name, ink="black", paper="white", turn=0, slogan=""):
    image = Image.new("RGB", (560, 200), paper)
    draw = ImageDraw.Draw(image)
    draw.regular_polygon((80, 95, 55), 5, fill="#c8102e")
    draw.text((170, 45), name, ink, ImageFont.load_default(76))
    draw.text((175, 150), slogan, ink, ImageFont.load_default(12))
    image.rotate(turn, Image.Resampling.BICUBIC, True, fillcolor=paper).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def best(sql, text):
    """The key of the mark that has these very words, if any."""
    row = sql.execute("SELECT key FROM profidb.search_words(%s) WHERE score = 1", [text]).fetchone()
    return row and row[0]


def restate(sql, key, metadata):
    sql.execute("UPDATE profidb.images SET metadata = %s WHERE key = %s", [Jsonb(metadata), key])


@pytest.mark.parametrize(
    "style", [{}, {"ink": "white", "paper": "navy"}, {"turn": 12}, {"slogan": "fine goods since 1921"}]
)
def test_the_main_lettering_is_read(style):
    read = words.describe(decode(logo("Kestrel", **style)), None, None)
    assert read["text"] == read["read"]
    assert read["text"].split()[0] == "Kestrel"


def test_a_device_has_no_words():
    assert words.describe(decode(logo("")), None, None)["text"] == ""


def test_a_logo_and_a_word_mark_find_each_other(db, sql):
    db.add(logo("Kestrel"), key="logo", metadata={"nice": [9]})
    db.add(logo(""), key="device")
    sql.execute("SELECT profidb.store_words('word', 'CESTRELL'), profidb.store_words('other', 'MOLVIK')")
    found = {match.key: match for match in db.search(key="logo")}
    assert found["word"].score > 0.2 > found["other"].score
    assert db.search(key="word")[0].key == "logo"
    assert db.search(words="Kestrell")[0].evidence["reason"] == "Kestrell and Kestrel sound alike"
    assert sql.execute("SELECT metadata FROM profidb.images WHERE key = 'logo'").fetchone() == (
        {"nice": [9]},
    )


def test_stated_words_take_the_place_of_what_was_read_until_they_are_taken_away(db, sql):
    db.add(logo("Kestrel"), key="logo")
    for stated, text in (("Falcon", "Falcon"), (["Red", "Kite"], "RED KITE"), (4711, "4711")):
        restate(sql, "logo", {"words": stated})
        assert (best(sql, text), best(sql, "Kestrel")) == ("logo", None)
    for unstated in ({"words": " "}, {"words": None}, {}):
        restate(sql, "logo", unstated)
        assert (best(sql, "4711"), best(sql, "Kestrel")) == (None, "logo")


def test_stated_words_save_reading_until_it_is_needed(db, sql):
    db.add(logo("Kestrel"), key="logo", metadata={"words": "Falcon"})
    assert db.describe(key="logo")["channels"]["words"] == {"version": words.VERSION, "text": "Falcon"}
    restate(sql, "logo", {})
    assert best(sql, "Falcon") is None
    db.reindex(workers=1)
    assert best(sql, "Kestrel") == "logo"


@pytest.mark.parametrize(
    "stored", [{"text": "Kestrel", "read": "Kestrel"}, {"text": "Kestrel", "read": "Kcstrcl"}]
)
def test_a_search_scores_as_compare_does(db, sql, stored):
    query, stored = (
        Jsonb({"channels": {"words": {"version": words.VERSION, **fields}}})
        for fields in ({"text": "Kestral", "read": "Kestral"}, stored)
    )
    sql.execute("SELECT profidb.store('logo', 'x', %s::json)", [stored])
    searched = sql.execute("SELECT score, evidence FROM profidb.search_by(%s)", [query]).fetchone()
    assert searched == sql.execute("SELECT * FROM profidb.compare(%s, %s)", [query, stored]).fetchone()


def test_nothing_is_left_of_a_removed_mark(sql):
    sql.execute("SELECT profidb.store_words('word', 'Red Kite')")
    restate(sql, "word", {"words": "Falcon"})
    sql.execute("SELECT profidb.remove('word')")
    assert sql.execute("SELECT FROM profidb.word_index UNION ALL SELECT FROM profidb.words").fetchall() == []
