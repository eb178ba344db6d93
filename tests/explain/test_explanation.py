import json
import pickle

import numpy as np
from PIL import ImageColor

from profidb.channels.drawing.describe import describe, describe_objects
from profidb.decoding import decode
from profidb.explain.analysis import draw_analysis
from profidb.explain.drawing import thumbnail
from profidb.explain.explanation import explain
from profidb.explain.mark import Mark
from profidb.explain.pictures import panels
from tests import marks

WHOLE = {"part": 0, "kind": "whole", "box": [0, 0, 1, 1], "size": [1, 1]}
EVIDENCE = {
    "query": WHOLE,
    "match": WHOLE,
    "by": "layout",
    "shape": 0.25,
    "layout": 0.9,
    "pcv": None,
    "signature": 1,
    "channel": "drawing",
    "reason": "the drawings are arranged alike",
    "channels": {"drawing": {"score": 0.8, "weight": 0.8, "reason": "the drawings are arranged alike"}},
}


def house(name, door_bottom=200, roof="roof"):
    boxes = {
        "wall": [20, 80, 220, 200],
        roof: [0, 20, 240, 80],
        "door": [50, 130, 90, door_bottom],
        "window": [150, 110, 180, 140],
    }
    return Mark(name, describe_objects([{"class": label, "box": box} for label, box in boxes.items()]))


def has_colour(picture, colour):
    return (np.asarray(picture) == ImageColor.getrgb(colour)).all(axis=2).any()


def test_objects_and_their_relations_are_compared():
    explanation = explain(house("a"), house("b", door_bottom=190, roof="dome"), 0.8, EVIDENCE)
    document = json.loads(json.dumps(explanation.to_json(), allow_nan=False))
    assert [(pair["query"], pair["match"]) for pair in document["pairs"]] == [(n, n) for n in range(4)]
    assert {
        tuple(item["pairs"]): item["query"] for item in document["relations"] if item["query"] != "disjoint"
    } == {
        (0, 1): "meet",
        (0, 2): "covers",
        (0, 3): "contains",
    }
    text = str(explanation)
    assert "roof -> dome" in text
    assert "3 is inside 1 at its edge in the query, but 3 is inside 1 in the match" in text
    assert not any(term in text for term in ("topological", "disjoint", "covers"))
    assert [item["value"] for item in document["gave"]] == [0.25, 0.9, None, 1]
    assert pickle.loads(pickle.dumps(explanation)).to_json() == explanation.to_json()


def test_corresponding_objects_have_one_colour_in_every_panel():
    explanation = explain(house("a"), house("b", door_bottom=190), 0.8, EVIDENCE)
    colours = {pair.colour for pair in explanation.pairs}
    assert len(colours) == 4
    pictures = panels(explanation.query, explanation.match, EVIDENCE, explanation.comparison, 300)
    assert all(has_colour(panel, colour) for panel in pictures for colour in colours)


def test_a_device_is_aligned_without_the_word_that_touches_it():
    flag = [[0, 0], [100, 30], [20, 60], [20, 100], [0, 100]]
    bare = describe_objects([{"class": "other", "outline": flag}])
    joined = describe_objects([{"class": "other", "outline": [*flag[:4], [400, 101], [400, 160], [0, 160]]}])
    joined["parts"][1:] = [joined["parts"][0]]
    device = {"part": 1, "kind": "device", "box": [0, 0, 100, 100], "size": [400, 160]}
    explanation = explain(Mark("a", bare), Mark("b", joined), 0.8, EVIDENCE | {"match": device})
    assert str(explanation.transform) == "upright, at 100% of the size"
    assert explanation.pairs[0].overlap > 0.95


def test_names_stay_text_in_a_notebook():
    hostile = '"><script>\udcff\n' + "x" * 3000
    html = explain(house(hostile), house("b", roof="<b>"), 0.8, EVIDENCE)._repr_html_()
    assert html.startswith('<img src="data:image/jpeg;base64,')
    assert html.count("<") == 1


def test_hundreds_of_supplied_objects():
    cells = [(x, y) for x in range(25) for y in range(20)]
    objects = [{"class": "square", "box": [10 * x, 10 * y, 10 * x + 7, 10 * y + 7]} for x, y in cells]
    mark = Mark("grid", describe_objects(objects))
    explanation = explain(mark, mark, 1.0, EVIDENCE)
    assert sorted((pair.query, pair.match) for pair in explanation.pairs) == [(n, n) for n in range(500)]
    assert len(str(explanation).splitlines()) < 45


def test_an_image_without_pixels_is_drawn_from_its_objects():
    objects = [
        {"class": "circle", "box": [120, 30, 160, 70], "colour": "#ff0000"},
        {"class": "wall", "box": [100, 0, 200, 100], "colour": "#0000ff"},
    ]
    picture = thumbnail(describe_objects(objects, (200, 100)), 100)
    assert picture.size == (100, 50)
    assert [picture.getpixel((x, 25)) for x in (20, 70, 90)] == [(255, 255, 255), (255, 0, 0), (0, 0, 255)]


def test_the_analysis_shows_a_small_mark_on_a_big_page():
    page = marks.draw([("star", 0.8, 0.2, 0.03)], size=1500, ink="#c62828")
    content = marks.encode(page)
    picture = np.asarray(draw_analysis(describe(decode(content)), content), dtype=int)
    assert (np.abs(picture - ImageColor.getrgb("#c62828")).max(axis=2) < 8).sum() > 10_000


def with_part(mark, objects):
    """The mark with a part 1 of those objects, and that side of the evidence."""
    mark.description["parts"][1:] = [mark.description["parts"][0] | {"objects": objects}]
    return mark, {"part": 1, "kind": "cluster", "box": [-999, -999, 999, 999], "size": [1, 1]}


def test_pairs_outside_the_matched_part_come_last_and_are_accounted_for():
    mark, part = with_part(house("a"), [2, 3])
    explanation = explain(mark, mark, 0.8, EVIDENCE | {"query": part, "match": part})
    assert [pair.in_part for pair in explanation.pairs] == [True, True, False, False]
    assert "counterpart: 2 of 2.\n  Outside that part, 2 more objects coincide." in str(explanation)


def test_a_symmetric_part_is_turned_as_the_rest_of_the_mark_is():
    boxes = [[0, 0, 60, 60], [80, 0, 200, 20], [90, 50, 120, 140]]
    (a, part), (b, _) = (
        with_part(Mark("m", describe_objects([{"class": "wall", "box": box} for box in placed])), [0])
        for placed in (boxes, [[200 - bottom, left, 200 - top, right] for left, top, right, bottom in boxes])
    )
    explanation = explain(a, b, 0.8, EVIDENCE | {"query": part, "match": part})
    assert (round(explanation.transform.angle), len(explanation.pairs)) == (90, 3)
