"""Channels as a structure, tried with one that the test adds in SQL alone: fusion, switching and refining."""

import json

import psycopg
import pytest

from tests.schema.synthetic import description, keys, search, store

# Its one field is a number, and two marks are alike as far as their numbers are near.
WEIGHT_CHANNEL = """
CREATE TABLE profidb.masses (
    image_id bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE, kilos float8);
CREATE FUNCTION profidb._mass_check(given jsonb) RETURNS text
RETURN CASE WHEN (given @@ '$.kilos >= 0') IS NOT TRUE THEN 'its mass needs kilos' END;
CREATE FUNCTION profidb._mass_write(ids bigint[], given json[]) RETURNS void BEGIN ATOMIC
    INSERT INTO profidb.masses
    SELECT id, (fields ->> 'kilos')::float8 FROM unnest(ids, given) AS g (id, fields);
END;
CREATE FUNCTION profidb._mass_read(image bigint) RETURNS jsonb
RETURN (SELECT jsonb_build_object('kilos', kilos) FROM profidb.masses WHERE image_id = image);
CREATE FUNCTION profidb._mass_candidates(query jsonb, mode text, scope profidb._scope, k integer)
RETURNS bigint[]
RETURN ARRAY(SELECT image_id FROM profidb.masses, profidb._admitted(image_id, scope)
             ORDER BY abs(kilos - (query -> 'kilos')::float8) LIMIT k);
CREATE FUNCTION profidb._mass_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score float8, weight float8, evidence jsonb) BEGIN ATOMIC
    SELECT id, near, near / 2, '{"reason": "they weigh much the same"}'::jsonb
    FROM (SELECT image_id, kilos FROM profidb.masses WHERE image_id = ANY (ids) AND other IS NULL
          UNION ALL SELECT 0, (other -> 'kilos')::float8 WHERE other IS NOT NULL) AS m (id, kilos),
        LATERAL (SELECT 1 / (1 + abs(kilos - (query -> 'kilos')::float8))) AS n (near);
END;
SELECT profidb._register_channel('mass', 1);
"""


def weighing(kilos, *parts):
    return (description(*parts) if parts else {}) | {"channels": {"mass": {"version": 1, "kilos": kilos}}}


def compare(sql, a, b, mode="overall"):
    return sql.execute(
        "SELECT * FROM profidb.compare(%s, %s, %s)", [json.dumps(a), json.dumps(b), mode]
    ).fetchone()


def status(sql):
    return sql.execute(
        "SELECT counting, pending, failed FROM profidb.channel_status() WHERE name = 'mass'"
    ).fetchone()


def fill(sql, key, fields):
    sql.execute(
        "SELECT profidb._fill(ARRAY[profidb._image_id(%s)], ARRAY[%s::json])", [key, json.dumps(fields)]
    )


def test_a_new_channel_is_stored_searched_fused_and_explained(sql):
    sql.execute(WEIGHT_CHANNEL)
    marks = {"near": weighing(10, 2), "far": weighing(500, 3), "drawn": weighing(90, 4, 1)}
    store(sql, marks)
    query = weighing(10, 1)

    assert keys(search(sql, query, mode="mass")) == ["near", "drawn", "far"]
    for key, score, _, evidence in search(sql, query):
        drawing = compare(sql, description(1), marks[key])[0]
        mass = compare(sql, query, marks[key], "mass")[0]
        assert score == pytest.approx(1 - (1 - drawing) * (1 - mass / 2))
        assert (score, evidence) == compare(sql, query, marks[key])
        assert evidence["channel"] == ("mass" if mass / 2 > drawing else "drawing")
    assert compare(sql, query, marks["near"])[1]["reason"].startswith("they weigh much the same")


def test_a_channel_counts_once_complete_and_a_failure_does_not_hold_it_up(sql):
    store(sql, {"a": description(2), "b": description(3)})
    before = search(sql, description(1))
    sql.execute(WEIGHT_CHANNEL)
    notices = []
    sql.add_notice_handler(lambda notice: notices.append(notice.message_primary))

    fill(sql, "a", weighing(10))
    sql.execute("SELECT profidb._switch_channels()")
    assert status(sql) == (False, 1, 0)
    assert search(sql, weighing(10, 1)) == before
    assert "the mass channel is pending for 1 picture, so it does not count yet" in notices[0]

    fill(sql, "b", {"failed": {"mass": "no scales"}})
    sql.execute("SELECT profidb._switch_channels()")
    assert status(sql) == (True, 0, 1)
    assert search(sql, weighing(10, 1))[0][1] > 0.5
    assert len(notices) == 1


def test_a_disabled_channel_keeps_its_rows_and_its_mode_is_an_error(sql):
    sql.execute(WEIGHT_CHANNEL)
    store(sql, {"a": weighing(10, 2)})
    with_it = search(sql, weighing(10, 1))
    sql.execute("SELECT profidb.disable_channel('mass')")
    assert search(sql, weighing(10, 1)) == search(sql, description(1)) != with_it
    with pytest.raises(psycopg.DataError, match="channels enable mass"):
        search(sql, weighing(10, 1), mode="mass")
    with pytest.raises(psycopg.DataError, match="always on"):
        sql.execute("SELECT profidb.disable_channel('drawing')")
    sql.execute("SELECT profidb.enable_channel('mass')")
    assert search(sql, weighing(10, 1)) == with_it


def with_part(**fields):
    made = description(1)
    return made | {"parts": [made["parts"][0] | fields]}


@pytest.mark.parametrize(
    "broken",
    [
        lambda: description(1, signature={"circle": "3"}),
        lambda: description(1, signature={"circle": 1.5}),
        lambda: with_part(upright_bias="NaN"),
        lambda: with_part(layout_bias=1000),
        lambda: with_part(upright=[1, 2]),
        lambda: with_part(pcv=None),
        lambda: description(1) | {"parts": []},
        lambda: weighing(-1, 1),
    ],
)
def test_one_check_guards_every_door(sql, broken):
    sql.execute(WEIGHT_CHANNEL)
    given = json.dumps(broken())
    for door in "store('k', 'pixels', %s::json)", "search_by(%s::jsonb)", "watch_by('w', %s::jsonb)":
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="malformed description"):
            sql.execute(f"SELECT * FROM profidb.{door}", [given])


def test_liked_marks_draw_results_and_unliked_ones_push_them_away(sql):
    sql.execute(WEIGHT_CHANNEL)
    store(sql, {str(kilos): weighing(kilos, kilos) for kilos in (11, 12, 17, 18, 50, 51)})

    def found(**refined):
        return keys(search(sql, weighing(14) | refined, mode="mass"))

    assert found() == ["12", "11", "17", "18", "50", "51"]
    assert found(like=["50"]) == ["51", "12", "17", "11", "18"]
    assert found(unlike=["11"])[:2] == ["17", "12"]
    with pytest.raises(psycopg.DataError, match="both liked and unliked"):
        found(like=["11"], unlike=["11"])
    with pytest.raises(psycopg.Error, match="no image has the key 'x'"):
        found(like=["x"])
