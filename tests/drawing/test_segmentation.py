import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from profidb.channels.drawing.describe import describe_objects, select
from profidb.channels.drawing.objects.classes import primitive
from profidb.channels.drawing.objects.objects import MOST_OBJECTS
from profidb.description import GEOMETRIC_CLASSES
from profidb.errors import InvalidArgumentError, NoShapesError
from tests import marks
from tests.drawing.support import RINGS, described, rings, worded

THREE = [("circle", 0.25, 0.3, 0.17), ("triangle", 0.72, 0.3, 0.2), ("star", 0.5, 0.72, 0.22)]
PROPORTIONS = {
    "ellipse": (1, 0.55),
    "rectangle": (1, 0.55),
    "bar": (1, 0.12),
    "quadrilateral": (1, 0.55),
    "arc": (1, 0.5),
}


@pytest.mark.parametrize("degrees", [0, 20, 135])
@pytest.mark.parametrize("name", [name for name in GEOMETRIC_CLASSES if name != "other"])
def test_each_class_is_known_at_any_angle(name, degrees):
    picture = Image.new("RGB", (300, 300), "white")
    corners = 150 + (primitive(name) - 0.5) * 190 * PROPORTIONS.get(name, (1, 1))
    ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), "black")
    turned = picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
    assert described(turned)["signature"] == {name: 1}


def shaded(picture):
    ramp = ImageOps.colorize(Image.linear_gradient("L").resize(picture.size), "#c62828", "#1565c0")
    return Image.composite(Image.new("RGB", picture.size, "white"), ramp, picture.convert("L"))


def scanned(picture):
    grey = np.asarray(picture.convert("L").filter(ImageFilter.GaussianBlur(1.2)), float)
    light = np.linspace(0.95, 0.7, picture.width)
    noise = np.random.default_rng(0).normal(0, 7, grey.shape)
    return Image.fromarray(((30 + 0.88 * grey) * light + noise).clip(0, 255).astype(np.uint8))


CHANGES = {
    "gradient": shaded,
    "scan": scanned,
    "light on dark": ImageOps.invert,
    "cut tight": lambda picture: picture.crop(ImageOps.invert(picture).getbbox()),
    "faint": lambda picture: picture.point(lambda level: 230 + level // 10),
    "icon": lambda picture: picture.resize((48, 48), Image.Resampling.LANCZOS),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_poor_copy_has_the_same_objects(change):
    found = described(CHANGES[change](marks.draw(THREE, 320, "black")), "JPEG", quality=60)
    assert found["signature"] == {"circle": 1, "star": 1, "triangle": 1}


@pytest.mark.parametrize("width", [5, 12])
@pytest.mark.parametrize("inks", [["black"] * 5, marks.INKS[:5]], ids=["black", "colour"])
@pytest.mark.parametrize("word", [False, True])
def test_five_interlocked_rings_are_five_circles(inks, width, word):
    picture, corner = (worded(rings(inks, width), "right"), (100, 50)) if word else (rings(inks, width), 0)
    circles = [o for o in described(picture)["objects"] if o["area"] > 8000]
    assert [o["class"] for o in circles] == ["circle"] * 5
    centres = sorted((np.array(o["centroid"]) - corner).tolist() for o in circles)
    assert np.array(centres) == pytest.approx(np.array(sorted(RINGS)), abs=4)


def test_a_mark_that_covers_most_of_a_tight_border_is_still_the_ink():
    picture = Image.new("RGB", (120, 200), "black")
    picture.paste("white", (40, 0, 80, 200))
    assert [o["colour"] for o in described(picture)["objects"]] == ["#000000"] * 2


def test_discs_that_run_together_are_parted():
    discs = [("circle", x, 0.5, 0.22) for x in (0.33, 0.67)]
    assert described(marks.draw(discs, 300))["signature"] == {"circle": 2}


def test_colour_is_parted_from_colour_and_a_hole_is_an_object():
    picture = marks.draw([("square", 0.5, 0.5, 0.6)], 300, "#1565c0")
    ImageDraw.Draw(picture).polygon(marks.outline("star", 110, 110, 55), "#e65100")
    ImageDraw.Draw(picture).polygon(marks.outline("circle", 205, 205, 35), "white")
    found = {o["class"]: o for o in described(picture)["objects"]}
    assert {name: o["hole"] for name, o in found.items()} == {"square": False, "star": False, "circle": True}
    assert list(bytes.fromhex(found["star"]["colour"][1:])) == pytest.approx([0xE6, 0x51, 0], abs=8)
    assert found["circle"]["area"] == pytest.approx(np.pi * 35**2, rel=0.08)


def test_concentric_objects_have_a_steady_layout():
    def target(size):
        picture = Image.new("RGB", (size, size), "white")
        for radius, ink in (0.46, "black"), (0.28, "white"), (0.14, "black"):
            ImageDraw.Draw(picture).polygon(marks.outline("circle", size / 2, size / 2, radius * size), ink)
        return described(picture)["parts"][0]["spectrum"]

    assert max(target(200)) > 0.5
    assert target(200) == pytest.approx(target(333), abs=0.1)


def dots():
    picture = Image.new("L", (1500, 1500), "white")
    for x, y in np.ndindex(100, 100):
        ImageDraw.Draw(picture).ellipse((15 * x + 3, 15 * y + 3, 15 * x + 11, 15 * y + 11), "black")
    return picture


BUSY = {
    "dots": dots,
    "noise": lambda: Image.fromarray(np.random.default_rng(0).integers(0, 256, (700, 700, 3), np.uint8)),
    "halftone": lambda: Image.radial_gradient("L").resize((900, 900)).convert("1"),
}


@pytest.mark.parametrize("name", BUSY)
def test_thousands_of_specks_give_a_description_of_bounded_size(name):
    found = described(BUSY[name]())
    assert 1 <= len(found["objects"]) <= MOST_OBJECTS
    assert np.isfinite([n for part in found["parts"] for n in (*part["upright"], part["layout_bias"])]).all()


@pytest.mark.parametrize("paper", ["white", "black", "#e8d9b0"])
def test_a_blank_image_is_an_error(paper):
    with pytest.raises(NoShapesError):
        described(Image.new("RGB", (200, 200), paper), "JPEG")


def test_supplied_objects_keep_their_labels_and_match_their_drawing():
    given = [{"class": f"my {s}", "outline": marks.outline(s, 9 * x, 9 * y, 9 * r)} for s, x, y, r in THREE]
    supplied, drawn = describe_objects(given), described(marks.draw(THREE, 300))
    assert [(o["class"], o["geometry"]) for o in supplied["objects"]] == [(f"my {s}", s) for s, *_ in THREE]
    assert np.dot(supplied["parts"][0]["upright"], drawn["parts"][0]["upright"]) > 0.95 * 127**2


def test_selected_objects_are_described_as_if_alone():
    whole = described(marks.draw(THREE, 300))
    chosen = select(whole, [n for n, o in enumerate(whole["objects"]) if o["class"] != "star"])
    alone = described(marks.draw(THREE[:2], 300))
    assert chosen["signature"] == alone["signature"]
    assert np.dot(chosen["parts"][0]["upright"], alone["parts"][0]["upright"]) > 0.95 * 127**2
    with pytest.raises(InvalidArgumentError, match="from 0 to 2"):
        select(whole, [3])
