"""From pixels to scores: what must be found, and what must not swamp the list."""

import numpy as np
import psycopg
import pytest
from PIL import Image, ImageChops, ImageFilter, ImageOps

from tests import marks
from tests.drawing.support import described, device, framed, inked, lined, score, tiled, worded

SEEDS = range(6)


def outlined(mask):
    mask = ImageOps.expand(mask, 8)
    return ImageChops.subtract(mask.filter(ImageFilter.MaxFilter(5)), mask.filter(ImageFilter.MinFilter(5)))


DISGUISES = {
    "beside a word": lambda mask: worded(inked(mask, margin=0), "right"),
    "touching a word": lambda mask: worded(inked(mask, margin=0), "below", gap=-6),
    "in a ring": lambda mask: framed(inked(mask)),
    "with a word in a ring": lambda mask: framed(
        worded(inked(mask, margin=0), "below").crop((50, 20, 350, 330))
    ),
    "white on a tile": tiled,
    "colour on colour": lambda mask: tiled(mask, "#ffb300", "#1565c0"),
    "on a card on grey": lambda mask: ImageOps.expand(inked(mask, margin=40), 25, "#999999"),
    "light on dark": lambda mask: inked(mask, "white", "#10203a"),
    "outlined": lambda mask: inked(outlined(mask)),
    "hatched": lined,
    "stretched": lambda mask: inked(mask.resize((mask.width * 4 // 3, mask.height))),
    "turned and mirrored": lambda mask: inked(
        ImageOps.mirror(mask).rotate(70, Image.Resampling.BICUBIC, True)
    ),
}


@pytest.fixture(scope="module")
def sql(databases):
    with psycopg.connect(databases.create(), autocommit=True) as connection:
        yield connection


@pytest.mark.parametrize("name", DISGUISES)
def test_a_device_counts_for_more_than_a_shared_disguise(sql, name):
    bare = [described(inked(device(seed))) for seed in SEEDS]
    disguised = [described(DISGUISES[name](device(seed))) for seed in SEEDS]
    for seed in SEEDS:
        rivals = [each for other in SEEDS if other != seed for each in (bare[other], disguised[other])]
        for query, answer in (bare[seed], disguised[seed]), (disguised[seed], bare[seed]):
            assert score(sql, query, answer) > max(score(sql, query, rival) for rival in rivals), seed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_is_near_one_a_shared_part_below_it_and_an_unrelated_mark_low(sql, seed):
    mark = inked(device(seed))
    copy = described(mark.resize((150, 150 * mark.height // mark.width), Image.Resampling.LANCZOS), "JPEG")
    shared = score(sql, mark, worded(mark, "right"))
    assert score(sql, mark, copy) > max(0.95, shared)
    assert shared > 0.5
    assert score(sql, mark, marks.mark(seed)) < 0.2


def shaded(picture, light):
    y, x = np.mgrid[-1 : 1 : 1j * picture.height, -1 : 1 : 1j * picture.width]
    return Image.fromarray((np.asarray(picture) * light(x, y)[..., None]).astype(np.uint8))


def tight(mask, ink, paper):
    return inked(mask, ink, paper, margin=0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda mask: tight(mask, "black", "white"),
        lambda mask: tight(mask, "white", "black"),
        lambda mask: ImageOps.expand(inked(mask), 1, "#999999"),
        lambda mask: ImageOps.expand(inked(mask), 2, "black"),
        lambda mask: ImageOps.expand(inked(mask), (2, 2, 0, 0), "black"),
        lambda mask: ImageOps.expand(inked(mask), 20, "#e4e4e4"),
        lambda mask: shaded(inked(mask), lambda x, y: 1 - 0.17 * ((x * 15 // 1 + y * 15 // 1) % 2)),
        lambda mask: shaded(inked(mask), lambda x, y: 0.95 - 0.15 * ((x - 0.3) ** 2 + y**2)),
    ],
    ids=["tight", "on dark", "grey line", "black line", "two sides", "card", "chequered", "vignette"],
)
def test_a_copy_is_a_copy_whatever_its_paper(sql, saved, seed):
    mask = device(seed, 300)
    mask = mask.crop((20, 20, mask.width - 20, mask.height - 20))
    assert score(sql, inked(mask), saved(mask)) > 0.9


@pytest.mark.parametrize("shape", ["circle", "square"])
def test_a_plain_shape_finds_its_copy_but_not_every_mark_that_has_one(sql, shape):
    plain = marks.draw([(shape, 0.5, 0.5, 0.4)])
    assert score(sql, plain, marks.draw([(shape, 0.5, 0.5, 0.4)], 400, "#c62828")) > 0.85
    assert score(sql, plain, framed(inked(device(1)))) < 0.3
    assert score(sql, plain, tiled(device(1))) < 0.3


def test_an_arrangement_is_found_in_other_shapes_and_with_one_missing(sql):
    spots = [(0.12, 0.2), (0.35, 0.15), (0.85, 0.2), (0.3, 0.55), (0.6, 0.6), (0.5, 0.87), (0.87, 0.8)]
    other = [(0.15 + 0.35 * (n % 3), 0.15 + 0.35 * (n // 3)) for n in range(7)]

    def drawn(shape, places):
        return marks.draw([(shape, x, y, 0.08) for x, y in places], 320)

    for mode in "overall", "layout":
        unlike = score(sql, drawn("circle", spots), drawn("circle", other), mode)
        for places in spots, spots[1:]:
            assert score(sql, drawn("circle", spots), drawn("star", places), mode) > max(unlike, 0.4)
