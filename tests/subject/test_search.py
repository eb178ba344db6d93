"""The subject channel in a database, with the real model."""

import numpy as np
import psycopg
import pytest
from psycopg.types.json import Jsonb

from profidb.channels import subject
from profidb.channels.subject.space import DIMENSIONS
from profidb.errors import InvalidArgumentError
from tests.marks import encode
from tests.subject.pictures import SIGNS, sign, striped_umbrella


def keys(matches):
    return [match.key for match in matches]


def only_subject(**fields):
    return {"width": 9, "height": 9, "channels": {"subject": {"version": subject.VERSION, **fields}}}


def page(vector, **changes):
    return {"vector": np.rint(vector).tolist(), "crowding": 0.2, "trust": 0.8, "shows": []} | changes


def test_another_drawing_of_the_same_thing_is_found_and_the_reason_names_it(db):
    best = db.search(striped_umbrella())[0]
    assert (best.key, best.evidence["channel"]) == ("umbrella", "subject")
    assert best.evidence["reason"].startswith("both show an umbrella")
    assert best.score > best.evidence["channels"]["drawing"]["score"] + 0.1


@pytest.mark.parametrize(("text", "key"), [("an anchor", "anchor"), ("Regenschirm", "umbrella")])
def test_a_typed_subject_finds_its_drawing(db, text, key):
    first, second = db.search(subject=text, k=2)
    assert first.key == key
    assert first.score > 0.5 > 0.2 > second.score
    assert first.evidence["reason"] == f"it shows {text}"


def test_a_recoloured_copy_comes_first(db):
    db.add(striped_umbrella(), key="striped")
    best = db.search(sign("umbrella", "crimson"))[0]
    assert best.key == "umbrella"
    assert best.score > 0.95


def test_a_score_depends_only_on_the_two_descriptions(db, sql):
    query = db.describe(striped_umbrella())
    for mode in ("overall", "subject"):
        best = db.search(description=query, mode=mode)[0]
        pair = [Jsonb(query), Jsonb(db.describe(key=best.key))]
        for a, b in (pair, pair[::-1]):
            (score,) = sql.execute("SELECT score FROM profidb.compare(%s, %s, %s)", [a, b, mode]).fetchone()
            assert score == pytest.approx(best.score, abs=1e-3)


def test_every_page_of_a_picture_counts(db):
    pages = encode(sign("☯"), "TIFF", save_all=True, append_images=[striped_umbrella()])
    db.add(pages, key="two pages")
    assert keys(db.search(key="umbrella", mode="subject", k=1)) == ["two pages"]


def test_the_ceilings_of_watches_are_the_weights_in_sql(db, sql):
    marks = [db.describe(key=name)["channels"]["subject"] for name in ("umbrella", "sun", "snowflake")]
    marks.append({"pages": marks[1]["pages"] + marks[0]["pages"]})
    queries = [db.describe(striped_umbrella())["channels"]["subject"], subject.from_text("the sun"), *marks]
    ceilings = subject.ceilings(queries, marks, sql.execute(subject.CEILING_CONSTANTS).fetchone()[0])
    weight = "SELECT weight FROM profidb._subject_scores(%s, 'overall', NULL, %s, false)"
    weights = [[sql.execute(weight, [Jsonb(a), Jsonb(b)]).fetchone()[0] for b in marks] for a in queries]
    assert ceilings == pytest.approx(np.array(weights), abs=1e-4)


def test_the_index_finds_what_a_scan_finds_despite_many_copies(db, sql):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 30, (40, DIMENSIONS))
    vectors = [*(centres.repeat(15, 0) + rng.normal(0, 25, (600, DIMENSIONS))), *[centres[0]] * 200]
    sql.execute(
        "INSERT INTO profidb.images (key, digest) SELECT n, sha256('') FROM generate_series(1, 800) AS n"
    )
    sql.execute(
        "SELECT profidb._subject_write(array_agg(id), %s::json[]) FROM profidb.images WHERE key < 'a'",
        [[Jsonb({"pages": [page(vector)]}) for vector in vectors]],
    )
    sql.execute("ANALYZE profidb.images")
    assert sql.execute("SELECT count(*) FROM profidb.subject_signs").fetchone() == (601 + len(SIGNS),)
    for centre in centres[:6]:
        query = only_subject(pages=[page(centre)])
        assert keys(db.search(description=query)) == keys(db.search(description=query, exact=True))


def test_signs_go_with_the_last_mark_that_has_them(db, sql):
    db.add(encode(sign("anchor")), key="copy")
    for key, left in (("anchor", len(SIGNS)), ("copy", len(SIGNS) - 1)):
        db.remove(key)
        assert sql.execute("SELECT count(*) FROM profidb.subject_signs").fetchone() == (left,)


ONES = np.ones(DIMENSIONS)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"pages": []},
        {"pages": "lion"},
        {"pages": [7]},
        {"pages": [page(ONES[:5])]},
        {"pages": [page(0 * ONES)]},
        {"pages": [page(1e9 * ONES)]},
        {"pages": [page(ONES, crowding=1)]},
        {"pages": [page(ONES, trust=None)]},
        {"typed": ONES.tolist()},
        {"text": "a lion"},
    ],
)
def test_a_malformed_subject_is_refused(sql, fields):
    with pytest.raises(psycopg.Error, match="subject") as refusal:
        sql.execute("SELECT profidb.search_by(%s)", [Jsonb(only_subject(**fields))])
    assert refusal.value.sqlstate in ("22023", "PD004") or refusal.value.sqlstate.startswith("PD")


def test_a_blank_subject_is_refused(db):
    with pytest.raises(InvalidArgumentError, match="some text"):
        db.search(subject="  ")


def test_a_default_watch_reports_another_drawing_of_its_subject(db):
    db.watch("umbrella", striped_umbrella())
    for key, picture in (
        ("blue umbrella", sign("umbrella", "navy")),
        ("blue anchor", sign("anchor", "navy")),
    ):
        db.add(picture, key=key)
    assert [hit.key for hit in db.hits("umbrella")] == ["blue umbrella"]
    db.disable_channels("subject")
    db.watch("by drawing", striped_umbrella())
    assert {watch.name: watch.minimum for watch in db.watches()} == {"umbrella": 0.25, "by drawing": 0.2}
