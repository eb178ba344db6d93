"""Explanations of real scores claim no difference that a person cannot see, and no fit that is not there."""

import math
from itertools import combinations

import numpy as np
import pytest
import shapely
from PIL import Image

from profidb.demo.marks import demo_marks
from profidb.explain import labels, outlines
from profidb.explain.drawing import thumbnail
from profidb.explain.evidence import WORTH_A_LOOK
from profidb.explain.pictures import MOST_NUMBERED
from tests import marks

SAMPLES = {mark.key: mark for mark in demo_marks()}
JARGON = ("topological", "disjoint", "covers", "less one object", "spectr", "PCV")


def sample(key):
    return thumbnail(SAMPLES[key].png(), 480)


def pasted(device):
    """At half the size, beside a word."""
    mark = Image.new("RGB", (740, 480), "white")
    mark.paste(device.reduce(2), (0, 120))
    mark.paste(sample("nomiq"), (260, 0))
    return mark


def turned(device):
    return device.rotate(35, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


@pytest.mark.parametrize("change", [pasted, turned])
def test_a_copy_has_no_differences(db, change):
    for key in ("marivo", "vulpa", "terrazon"):
        why = db.explain(sample(key), change(sample(key)))
        within = [pair for pair in why.pairs if pair.in_part]
        assert within, key
        assert all(pair.alike for pair in within), key
        assert why.comparison.unmatched == [], key
        assert [str(relation) for relation in why.relations if not relation.agree] == [], key
        assert [word for word in ("another type", *JARGON) if word in str(why)] == [], key


def test_objects_that_one_rendering_joins_are_no_difference(db):
    wing = {"class": "other", "outline": [[0, 0], [90, 40], [70, 120], [40, 60]]}
    halves = [[[120, 60], [160, 20], [200, 60]], [[120, 60], [200, 60], [160, 100]]]
    apart = db.describe(objects=[wing, *({"class": "other", "outline": half} for half in halves)])
    joined = db.describe(objects=[wing, {"class": "other", "outline": [*halves[0], [160, 100]]}])
    why = db.explain(apart, joined, mode="shape")
    assert (why.comparison.unmatched, [pair.alike for pair in why.pairs]) == ([], [True, True])


def test_numbers_go_around_a_device_that_they_would_hide():
    device = [shapely.box(x, 50, x + 8, 70) for x in (100, 110, 120)]
    regions = np.array([*device, shapely.box(200, 0, 600, 120)])
    for label, _ in labels.place_labels(regions, [0, 1, 2]):
        assert shapely.distance(device, shapely.Point(label)).min() > 0.98 * labels.RADIUS * 500


def test_no_fit_is_claimed_for_unrelated_marks(db):
    keys = ("kestrel", "vulpa", "quintal", "tidewick", "brewlyn", "alpenor", "voltique")
    described = [db.describe(SAMPLES[key].png()) for key in keys]
    unrelated = [why for a, b in combinations(described, 2) if (why := db.explain(a, b)).score < WORTH_A_LOOK]
    assert len(unrelated) > 15
    for why in unrelated:
        assert (why.transform.basis, why.pairs) == ("position", [])
        assert [word for word in ("°", "of the size", "mirrored") if word in str(why)] == []


def test_a_row_of_stars_is_not_called_lettering(db):
    radii = (0.05, 0.065, 0.08, 0.065, 0.05)
    stars = [("star", 0.14 + 0.18 * n, 0.85, radius) for n, radius in enumerate(radii)]
    mark = db.describe(marks.draw([("heart", 0.5, 0.35, 0.3), *stars], size=300))
    [row] = [part for part in mark["parts"] if part["kind"] == "word"]  # extraction goes by alignment alone
    why = db.explain(mark, mark, select=row["objects"], mode="shape")
    assert why.evidence["match"]["kind"] == "word"
    assert "lettering" not in str(why)


@pytest.mark.parametrize("key", ["aerolune-post", "renwick-rovers", "orbelle"])
def test_numbers_are_apart_and_point_at_their_objects_and_the_text_cites_no_others(db, key):
    why = db.explain(sample(key), turned(sample(key)))
    for side in ("query", "match"):
        regions = outlines.regions_of(getattr(why, side).description)
        left, top, right, bottom = shapely.total_bounds(regions)
        diameter = 2 * labels.RADIUS * max(right - left, bottom - top)
        places = [getattr(pair, f"{side}_label") for pair in why.pairs]
        assert min(math.dist(a, b) for a, b in combinations(places, 2)) >= diameter
        for pair in why.pairs:
            assert regions[getattr(pair, side)].dwithin(shapely.Point(getattr(pair, f"{side}_anchor")), 0.01)
    assert all(max(relation.pairs) < MOST_NUMBERED for relation in why.notable_relations())
