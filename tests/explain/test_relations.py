import numpy as np
import pytest
from shapely import box

from profidb.channels.drawing.describe import describe
from profidb.decoding import decode
from profidb.explain.outlines import regions_of
from profidb.explain.relations import RELATIONS, relations
from tests import marks

SQUARE = (0, 0, 100, 100)
EIGHT = {
    "disjoint": (110, 0, 200, 100),
    "meet": (100, 20, 200, 80),
    "overlap": (60, 60, 160, 160),
    "equal": SQUARE,
    "contains": (20, 20, 80, 80),
    "covers": (0, 20, 50, 80),
    "inside": (-20, -20, 120, 120),
    "covered by": (0, -20, 150, 120),
}


def relation_of(*boxes):
    return relations(np.array([box(*edges) for edges in boxes]))[0, 1]


@pytest.mark.parametrize("name", RELATIONS)
def test_each_relation_holds_at_any_scale_and_under_tracing_noise(name):
    for scale in (0.01, 1, 50):
        for noise in (0, 0.4, -0.4):
            assert relation_of(np.multiply(SQUARE, scale), np.add(EIGHT[name], noise) * scale) == name


def test_thin_and_tiny_objects():
    assert relation_of((0, 50, 100, 50.5), (50, 0, 50.5, 100)) == "overlap"
    assert relation_of(SQUARE, (100, 50, 100.5, 50.5)) == "meet"


@pytest.mark.parametrize(
    ("edges", "expected"),
    [((200, 80, 300, 180), "meet"), ((220, 80, 300, 180), "disjoint"), ((90, 90, 150, 150), "contains")],
)
def test_relations_of_objects_traced_from_pixels(edges, expected):
    picture = marks.draw([], size=340)
    picture.paste("#1565c0", (40, 40, 200, 220))
    picture.paste("#f5ac12", edges)
    assert relations(regions_of(describe(decode(marks.encode(picture))))) == {(0, 1): expected}
