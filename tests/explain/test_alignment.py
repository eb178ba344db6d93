import math
import random

import numpy as np
import pytest

from profidb.explain import outlines
from profidb.explain.alignment import align
from profidb.explain.correspondence import correspond
from profidb.explain.transform import turn
from tests.marks import outline

SPOTS = [(0, 0, 12), (45, 5, 15), (90, 30, 18), (110, 85, 22), (20, 70, 10)]
HOOK = [(0, 0), (70, 0), (70, 20), (25, 20), (25, 45), (50, 45), (50, 60), (25, 60), (25, 110), (0, 110)]


def regions(*shapes):
    return np.array([outlines.region(shape) for shape in shapes])


def arranged(shape, spots=SPOTS):
    return regions(*(outline(shape, *spot, turn=number) for number, spot in enumerate(spots)))


def altered(marks, angle=0, mirrored=False, scale=1, stretch=1):
    sizing = outlines.affine(np.diag([stretch**0.5, stretch**-0.5]) * scale, np.array([300, -40]))
    return outlines.moved_regions(marks, sizing @ turn(angle, mirrored))


def off_by(found, angle):
    return abs((found.angle - angle + 180) % 360 - 180)


@pytest.mark.parametrize("seed", range(10))
def test_a_known_transform_is_recovered(seed):
    chance = random.Random(seed)
    mark = regions(HOOK) if seed % 2 else arranged("cross")
    angle, mirrored = chance.uniform(-180, 180), seed % 4 < 2
    scale, stretch = chance.uniform(0.2, 4), chance.choice([1, 1.25, 1.6])
    found = align(mark, altered(mark, angle, mirrored, scale, stretch))
    assert off_by(found, angle) < 1
    assert found.mirrored == mirrored
    assert (found.scale, found.stretch) == pytest.approx((scale, stretch), rel=0.02)


def test_the_matrix_and_the_words_agree_on_clockwise():
    pointing_down = regions([(-y, x) for x, y in HOOK])  # x to the right becomes y, which is down
    found = align(regions(HOOK), pointing_down)
    assert str(found) == "turned 90° clockwise, at 100% of the size"
    assert found.to_json()["matrix"][:4] == pytest.approx([0, 1, -1, 0], abs=0.01)


@pytest.mark.parametrize(
    ("shape", "angle", "mirrored", "plain"),
    [("circle", 77, True, 0), ("heart", 0, True, 0), ("star", 154, False, 10), ("square", -100, True, -10)],
)
def test_a_symmetric_mark_gets_its_plainest_transform(shape, angle, mirrored, plain):
    mark = regions(outline(shape, 0, 0, 50))
    found = align(mark, altered(mark, angle, mirrored))
    assert not found.mirrored
    assert off_by(found, plain) < 3


def test_a_wheel_of_other_shapes_stays_upright():
    wheel = [(60 * math.sin(n * math.tau / 7), 60 * math.cos(n * math.tau / 7), 16) for n in range(7)]
    assert str(align(arranged("circle", wheel), arranged("star", wheel))).startswith("upright")


@pytest.mark.parametrize(("angle", "mirrored"), [(0, False), (130, False), (-60, True)])
def test_other_shapes_in_the_same_arrangement_correspond(angle, mirrored):
    discs = arranged("circle")
    stars = altered(arranged("star", [*SPOTS[::-1], (-60, 120, 9)]), angle, mirrored, scale=2)
    found = align(discs, stars)
    assert (found.basis, found.mirrored) == ("layout", mirrored)
    assert off_by(found, angle) < 2
    pairs = correspond(outlines.moved_regions(discs, found.matrix), stars, range(5), range(6))
    assert {(i, j) for i, j, _ in pairs} == {(n, 4 - n) for n in range(5)}


def test_no_turn_is_made_up_for_unrelated_marks():
    found = align(arranged("circle"), regions(outline("heart", 0, 0, 50)))
    assert (found.basis, found.angle, found.mirrored) == ("position", 0, False)


@pytest.mark.parametrize(
    "shape",
    [
        [(0, 0), (9, 9), (9, 0), (0, 9)],
        [(0, 0), (50, 0), (100, 0)],
        [(5, 5)],
        [(0, 0), (9e3, 0), (9e3, 1), (0, 1)],
    ],
    ids=["crossed", "flat", "point", "hairline"],
)
def test_degenerate_outlines_align_with_anything(shape):
    assert align(regions(shape), regions(shape)).scale == pytest.approx(1, rel=0.02)
    assert np.isfinite(align(regions(shape), regions(HOOK)).matrix).all()
    assert np.isfinite(align(regions(HOOK), regions(shape)).matrix).all()


def test_a_rough_sketch_of_heavier_shapes_fits_upright_with_every_object():
    sketch = arranged(
        "circle", [(x, y, 26) for x, y in [(356, 256), (446, 247), (428, 292), (288, 346), (270, 391)]]
    )
    mark = arranged(
        "square", [(x, y, 20) for x, y in [(689, 227), (807, 223), (777, 274), (582, 320), (556, 370)]]
    )
    found = align(sketch, mark)
    assert (found.basis, found.mirrored) == ("layout", False)
    assert off_by(found, 0) < 12
    pairs = correspond(outlines.moved_regions(sketch, found.matrix), mark, range(5), range(5), by_layout=True)
    assert {(i, j) for i, j, _ in pairs} == {(n, n) for n in range(5)}
