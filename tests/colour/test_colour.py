"""The colour channel: palettes, fields of colour, its own mode and its part in `overall`."""

import io
import random

import psycopg
import pytest
from PIL import Image, ImageDraw
from psycopg.types.json import Jsonb

from profidb.channels import colour
from profidb.decoding import decode
from profidb.errors import NoShapesError

PURPLE, RED, YELLOW, BLUE, GREEN = "#4b1f8c", "#d81e28", "#ffd200", "#1450b4", "#1e8c3c"


def saved(image, kind="PNG"):
    image.save(content := io.BytesIO(), kind)
    return content.getvalue()


def field(*colours, margin=0, size=(300, 200)):
    image = Image.new("RGB", (size[0] + 2 * margin, size[1] + 2 * margin), "white")
    width = size[0] // len(colours)
    for n, fill in enumerate(colours):
        image.paste(fill, (margin + n * width, margin, margin + (n + 1) * width, margin + size[1]))
    return image


def logo(main, accent, shape="kite", ground="white"):
    image = Image.new("RGB", (900, 900), ground)
    draw = ImageDraw.Draw(image)
    if shape == "kite":
        draw.polygon([(450, 60), (750, 360), (450, 840), (300, 360)], main)
        draw.ellipse((90, 540, 300, 750), accent)
    else:
        draw.pieslice((120, 240, 720, 840), 20, 250, main)
        draw.rectangle((600, 120, 810, 330), accent)
    return image.reduce(3)


def described(image, kind="PNG"):
    return colour.describe(decode(saved(image, kind)), None, None)


def typed(*palette, alone=False):
    entries = [{"colour": code, "share": share} for code, share in palette]
    return {"channels": {"colour": {"version": colour.VERSION, "palette": entries, "alone": alone}}}


@pytest.fixture
def db(db, sql):
    sql.execute("SELECT profidb.enable_channel('colour')")
    return db


def test_a_palette_leaves_out_the_paper_and_blends_at_edges():
    found = described(logo(RED, YELLOW))
    assert [entry["colour"] for entry in found["palette"]] == [RED, YELLOW]
    assert found["palette"][0]["share"] == pytest.approx(0.83, abs=0.04)
    assert not found["alone"]


def test_white_counts_inside_a_coloured_ground():
    found = described(logo("white", "white", ground=BLUE))
    assert [entry["colour"] for entry in found["palette"]] == [BLUE, "#ffffff"]
    assert not found["alone"]


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("margin", [0, 60])
@pytest.mark.parametrize("colours", [[PURPLE], [BLUE, "#c0c0c0"], [GREEN, "white", RED]])
def test_fields_and_stripes_stand_alone(colours, margin, kind):
    found = described(field(*colours, margin=margin), kind)
    assert found["alone"]
    assert len(found["palette"]) == len(colours)


@pytest.mark.parametrize("blank", ["white", "black", "#808080", "#f5efdc"])
def test_a_blank_page_is_still_no_mark(db, blank):
    with pytest.raises(NoShapesError):
        db.add(saved(field(blank)), key="blank")


def test_a_field_of_colour_is_stored_and_found(db):
    marks = {
        "purple": field(PURPLE),
        "violet": field("#7a3cc8"),
        "red": field(RED),
        "purple logo": logo(PURPLE, PURPLE),
    }
    for key, image in marks.items():
        db.add(saved(image), key=key)
    for query in (field("#4e2290", size=(2000, 1500)), field("#4e2290", margin=80)):
        first, *_, last = db.search(saved(query, "JPEG"))
        assert (first.key, last.key) == ("purple", "red")
        assert first.score > 0.85
        assert first.evidence["reason"] == "both are purple"
    assert [match.key for match in db.search(key="purple", mode="colour")] == ["purple logo", "violet", "red"]


def test_a_recoloured_copy_is_first_overall_and_last_by_colour(db):
    db.add(saved(logo(BLUE, GREEN)), key="recoloured")
    db.add(saved(logo(RED, YELLOW, "fan")), key="same colours")
    db.add(saved(field(RED)), key="red")
    query = saved(logo(RED, YELLOW))
    assert db.search(query)[0].key == "recoloured"
    by_colour = db.search(query, mode="colour")
    assert [match.key for match in by_colour] == ["same colours", "red", "recoloured"]
    assert by_colour[0].evidence["reason"] == "both are red and yellow"
    assert by_colour[2].evidence["reason"] == "the colours differ"


def test_colours_have_their_ordinary_names(sql):
    names = {
        "black": "#231f20", "grey": "#888888", "white": "#ffffff", "red": "#ff0000", "orange": "#ff6600",
        "yellow": "#ffcc00", "green": "#006b3f", "turquoise": "#0abab5", "blue": "#001f5b",
        "purple": "#800080", "pink": "#e20074", "brown": "#644117", "beige": "#e1c699",
    }  # fmt: skip
    found = sql.execute("SELECT profidb._colour_name(unnest(%s::text[]))", [list(names.values())])
    assert [name for (name,) in found] == list(names)


def test_the_index_gives_the_exact_list(db, sql):
    chance = random.Random(1)

    def mark():
        if chance.random() < 0.3:
            return typed(("#000000", 1))
        shares = [round(chance.uniform(0.05, 0.5), 2) for _ in range(chance.randint(1, 3))]
        return typed(*((f"#{chance.randbytes(3).hex()}", s) for s in shares), alone=chance.random() < 0.1)

    with sql.cursor() as cursor:
        cursor.executemany(
            "SELECT profidb.store(%s, %s::bytea, %s::json, %s)",
            [(chance.randbytes(4).hex(), b"x", Jsonb(mark()), Jsonb({"lot": n % 4})) for n in range(720)],
        )
    search = "SELECT key, score FROM profidb.search_by(%s, mode => %s, filter => %s, exact => %s)"
    for _ in range(6):
        query = mark()
        for mode, only in (("colour", None), ("colour", Jsonb({"lot": [0, 1, 2]})), ("overall", None)):
            quick, exact = (
                sql.execute(search, [Jsonb(query), mode, only, e]).fetchall() for e in (False, True)
            )
            assert quick == exact


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"palette": []},
        {"palette": "red"},
        {"palette": [7]},
        {"palette": [{"colour": "red", "share": 1}]},
        {"palette": [{"colour": RED, "share": 0}]},
        {"palette": [{"colour": RED, "share": "1"}]},
        {"palette": [{"colour": RED, "share": 1}], "alone": "yes"},
    ],
)
def test_a_malformed_palette_is_refused(db, sql, fields):
    with pytest.raises(psycopg.Error, match="malformed description"):
        sql.execute(
            "SELECT profidb.search_by(%s)", [Jsonb({"channels": {"colour": {"version": 1, **fields}}})]
        )


@pytest.mark.parametrize("size", [(1, 1), (2, 700), (700, 3), (700, 700)])
def test_specks_and_slivers_have_a_palette(size):
    image = Image.new("RGB", size, "white")
    for place in ((0, 0), (size[0] // 2, size[1] - 5 if size[1] > 5 else 0)):
        image.putpixel(place, (200, 0, 0))
    assert sum(entry["share"] for entry in described(image)["palette"]) == pytest.approx(1, abs=0.01)
