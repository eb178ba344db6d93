"""Marks that registers are full of: crests, chrome, lettering in any script. Also sketches of marks."""

import numpy as np
import psycopg
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from profidb.channels.drawing.describe import describe_objects
from profidb.errors import InvalidArgumentError
from profidb.ingest.extraction import supplied_objects
from tests.drawing.support import FONT, described, device, framed, inked, score, tiled

SEEDS = range(4)


@pytest.fixture(scope="module")
def sql(databases):
    with psycopg.connect(databases.create(), autocommit=True) as connection:
        yield connection


def beast(seed):
    """A figure with limbs, as heraldic animals have."""
    chance = np.random.default_rng(seed)
    mask = Image.new("L", (220, 220))
    draw = ImageDraw.Draw(mask)
    draw.ellipse((60, 80, 160, 140), 255)
    for angle in np.linspace(0, 2 * np.pi, 7)[1:] + chance.uniform(-0.4, 0.4, 6):
        knee = 110 + 110j + chance.uniform(55, 70) * np.exp(1j * angle)
        foot = knee + 35 * np.exp(1j * (angle + chance.uniform(-1, 1)))
        draw.line([(110, 110), (knee.real, knee.imag), (foot.real, foot.imag)], 255, 18, "curve")
    return mask.crop(mask.getbbox())


def on_crest(mask):
    page = Image.new("RGB", (400, 460), "white")
    draw = ImageDraw.Draw(page)
    draw.polygon([(20, 20), (200, 20), (200, 440), (20, 340)], "#c62828")
    draw.polygon([(200, 20), (380, 20), (380, 340), (200, 440)], "#1565c0")
    draw.rectangle((20, 20, 380, 90), "#2e7d32")
    page.paste("#ffd600", (200 - mask.width // 2, 230 - mask.height // 2), mask)
    return page


def in_chrome(mask):
    """Bands of light and dark, as polished metal shows."""
    mask = ImageOps.expand(mask, 20)
    y, x = np.mgrid[: mask.height, : mask.width]
    bands = np.where((y + 0.4 * x) // 19 % 2, 190, 70) + (y % 19)
    metal = Image.fromarray(bands.astype(np.uint8)).filter(ImageFilter.GaussianBlur(0.7))
    return Image.composite(metal, Image.new("L", mask.size, 255), mask).convert("RGB")


def in_a_word(mask):
    page = Image.new("RGB", (640, 160), "white")
    font = ImageFont.truetype(FONT, 96)
    ImageDraw.Draw(page).text((238, 116), "NUR", "#102040", font, "rs")
    ImageDraw.Draw(page).text((322, 116), "VEL", "#102040", font, "ls")
    page.paste("#e65100", (243, 44), mask.resize((74, 74), Image.Resampling.LANCZOS))
    return page


@pytest.mark.parametrize(("drawn", "disguise"), [(beast, on_crest), (device, in_chrome), (device, in_a_word)])
def test_a_device_is_found_on_a_crest_in_chrome_and_in_place_of_a_letter(sql, drawn, disguise):
    disguised = [described(disguise(drawn(seed))) for seed in SEEDS]
    for seed in SEEDS:
        scores = [score(sql, inked(drawn(seed)), mark) for mark in disguised]
        assert np.argmax(scores) == seed
        assert scores[seed] > 0.25, seed


def characters(*seeds):
    """A row of made-up characters: level and upright strokes in square cells."""
    page = Image.new("RGB", (120 * len(seeds) + 40, 150), "white")
    for place, seed in enumerate(seeds):
        chance, left = np.random.default_rng(seed), 20 + 120 * place
        for y in 25, chance.integers(55, 90), 118:
            ImageDraw.Draw(page).rectangle(
                (left + chance.integers(25), y, left + 75 + chance.integers(25), y + 8), 0
            )
        for x in chance.choice([20, 45, 70], 2, replace=False):
            ImageDraw.Draw(page).rectangle((left + x, 25 + 30 * chance.integers(2), left + x + 8, 125), 0)
    return page


@pytest.mark.parametrize("seed", SEEDS)
def test_names_that_share_one_character_are_not_look_alikes(sql, seed):
    ours, theirs = characters(seed, 10, 11), characters(12, 13, 14, seed)
    assert score(sql, ours, theirs) < 0.35
    assert score(sql, ours, ours.resize((300, 112), Image.Resampling.LANCZOS)) > 0.9


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "drawn", [inked, tiled, lambda mask: framed(inked(mask))], ids=["cut", "tile", "ring"]
)
def test_a_sketch_of_all_a_marks_objects_finds_it(sql, drawn, seed):
    mark = described(drawn(device(seed)))
    assert score(sql, describe_objects(supplied_objects(mark)), mark) > 0.8


@pytest.mark.parametrize("mode", ["overall", "layout", "objects"])
def test_shapes_of_different_colours_that_touch_at_corners_are_separate(sql, mode):
    triangles = [[(20 + 100 * n, 120), (70 + 100 * n, 20), (122 + 100 * n, 120)] for n in range(3)]
    picture = Image.new("RGB", (340, 140), "white")
    for corners, ink in zip(triangles, ("#c62828", "#2e7d32", "#1565c0"), strict=True):
        ImageDraw.Draw(picture).polygon(corners, ink)
    sketch = describe_objects([{"class": "triangle", "outline": corners} for corners in triangles])
    assert described(picture)["signature"] == {"triangle": 3}
    assert score(sql, sketch, picture, mode) > 0.4


@pytest.mark.parametrize("field", [{"hole": "yes"}, {"fill": 0}, {"fill": 2}, {"fill": "half"}])
def test_a_bad_hole_or_fill_is_refused(field):
    with pytest.raises(InvalidArgumentError, match="object 0"):
        describe_objects([{"class": "circle", "box": [0, 0, 9, 9], **field}])
