"""The sketch screen."""

import io
import json

import pytest
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import button, dialog, drag, expect_matches, sent_by, shown_keys


def extent(item):
    xs, ys = zip(*item["outline"], strict=True)
    return [min(xs), min(ys), max(xs), max(ys)]


def test_results_follow_every_edit_and_clearing_can_be_undone(page, visit, collection):
    def objects_after(action):
        objects = json.loads(sent_by(page, action)["objects"])
        expect_matches(page, collection.search(objects=objects, mode="layout", k=100))
        return objects

    visit("sketch")
    [placed] = objects_after(button(page, "Add square").click)
    [moved] = objects_after(lambda: drag(page, page.locator(".sketch"), (0.5, 0.5), (0.3, 0.5)))
    assert extent(moved) == pytest.approx(
        [edge - shift for edge, shift in zip(extent(placed), (100, 0, 100, 0), strict=True)], abs=2
    )
    [resized] = objects_after(lambda: page.keyboard.press("Shift+ArrowRight"))
    assert extent(resized)[:2] == pytest.approx(extent(moved)[:2])
    assert extent(resized)[2] > extent(moved)[2]
    [turned] = objects_after(lambda: page.keyboard.press("r"))
    assert extent(turned)[0] < extent(resized)[0] - 5
    [red] = objects_after(lambda: page.get_by_label("Colour").fill("#cc0000"))
    assert red == turned | {"colour": "#cc0000", "hole": False}

    button(page, "Clear").click()
    expect(page.get_by_text("Sketch what you are looking for")).to_be_visible()
    assert objects_after(button(page, "Undo").click) == [red]
    assert objects_after(page.reload) == [red]


def test_a_framed_mark_is_taken_as_it_looks_and_finds_itself(page, visit, collection):
    framed = marks.draw([("star", 0.5, 0.5, 0.2)])
    ImageDraw.Draw(framed).ellipse((6, 6, 186, 186), outline="black", width=6)
    collection.add(framed, "framed")
    visit("sketch?mode=overall")
    button(page, "From a stored mark").click()
    dialog(page).get_by_label("Key starts with").fill("FRA")
    button(page, "Take objects from framed").click()
    assert sent_by(page, button(page, "Take all objects").click)["key"] == "framed"
    expect(shown_keys(page).first).to_have_text("framed")
    assert float(page.locator(".card .score").first.text_content()) > 0.95

    canvas = Image.open(io.BytesIO(page.locator(".sketch").screenshot())).convert("L")
    line, inside, star = (
        canvas.getpixel((x * canvas.width, canvas.height / 2.06)) for x in (0.113, 0.22, 0.5)
    )
    assert max(line, star) < 80 < 180 < inside

    edited = json.loads(sent_by(page, lambda: page.keyboard.press("ArrowLeft"))["objects"])
    stored = collection.describe(key="framed")["objects"]
    assert [(item["hole"], item["fill"]) for item in edited] == [
        (o["hole"], o["features"][14]) for o in stored
    ]
    expect_matches(page, found := collection.search(objects=edited, k=100))
    assert found[0].key == "framed"


def test_shapes_from_a_dark_ground_can_be_seen(page, visit, collection):
    collection.add(ImageOps.invert(marks.mark(100).convert("L")).point(lambda v: 255 * (v > 60)), "negative")
    visit("sketch")
    button(page, "From a stored mark").click()
    button(page, "Take objects from negative").click()
    button(page, "Take all objects").click()
    expect(shown_keys(page).first).to_have_text("negative")
    fills = page.locator(".sketch path").evaluate_all("all => all.map(e => e.getAttribute('fill'))")
    assert min(fills) < "#404040"


def test_tab_visits_each_of_several_equal_shapes_once(page, visit):
    visit("sketch")
    for _ in range(5):
        button(page, "Add circle").click()
    for key, numbers in (("Shift+Tab", (4, 3, 2, 1)), ("Tab", (2, 3, 4, 5))):
        for number in numbers:
            page.keyboard.press(key)
            expect(page.get_by_role("application", name=f"circle {number}")).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(page, "Turn (R)")).to_be_focused()
