"""The dialog that says why a mark matched."""

from itertools import combinations

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import button, choose, dialog, shown_keys


def test_corresponding_objects_share_a_colour_and_the_keys_step_on(page, visit, collection):
    query = marks.encode(marks.mark(6).transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    explanation = collection.explain(query, other_key="mark-06")
    visit()
    choose(page, query)
    button(page, "Why mark-06 matches").press("Enter")
    why = dialog(page)
    expect(why.locator(".finding").first).to_contain_text("mirrored")
    expect(why.locator(".evidence").first).to_be_hidden()
    for side in (".query", ".match", ".over", ".under"):
        painted = why.locator(f"{side} .paired").evaluate_all(
            "all => all.map(e => [+e.dataset.pair, e.getAttribute('fill')])"
        )
        assert dict(painted) == {number: pair.colour for number, pair in enumerate(explanation.pairs)}
    over, under = (why.locator(f"{layer} [data-pair='0']").bounding_box() for layer in (".over", ".under"))
    assert over == pytest.approx(under, abs=8)

    page.keyboard.press("ArrowRight")
    expect(why.get_by_role("heading", level=2)).not_to_contain_text("mark-06")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(shown_keys(page)).to_have_count(12)
    expect(page.locator(".card-picture").nth(1)).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(button(page, "Why mark-06 matches")).to_be_focused()


def test_every_pair_has_a_number_and_none_covers_another(page, visit, collection):
    places = [(0.12 + 0.19 * x, 0.2 + 0.19 * y) for x in range(5) for y in range(4)]
    shapes = [(marks.SHAPES[n * n % 5], x, y, 0.05 + n / 1000) for n, (x, y) in enumerate(places)]
    collection.add(marks.draw(shapes, 400), "crowd")
    visit()
    choose(page, marks.encode(marks.draw(shapes, 360)))
    button(page, "Why crowd matches").click()
    numbers = dialog(page).locator(".query .number")
    expect(numbers).to_have_text([str(number) for number in range(1, 21)])
    discs = numbers.locator("circle").evaluate_all(
        "all => all.map(e => ['cx', 'cy', 'r'].map((name) => +e.getAttribute(name)))"
    )
    assert all(abs(complex(x - u, y - v)) >= 1.9 * r for (x, y, r), (u, v, _) in combinations(discs, 2))


def test_no_fit_is_claimed_for_an_unrelated_mark(page, visit, collection):
    visit(f"search?key=mark-00&why={collection.search(key='mark-00', k=11)[-1].key}")
    expect(dialog(page)).to_contain_text("Unrelated marks score like this")
    expect(dialog(page).locator(".overlay, .number")).to_have_count(0)


def test_a_cropped_query_is_shown_whole_with_the_searched_part_framed(page, visit):
    visit("search?key=mark-01&crop=0,0,192,128&why=mark-02")
    expect(dialog(page).locator(".query .region")).to_be_visible()
    expect(dialog(page).locator(".query image")).to_have_attribute("height", "192")


def test_a_logo_cropped_from_a_page_is_shown_close_up(page, visit, collection):
    letter = Image.new("RGB", (1240, 1754), "white")
    letter.paste(marks.mark(3), (100, 100))
    letter.paste(marks.mark(4), (900, 1400))
    collection.add(marks.encode(letter), "letter")
    crop = (100, 100, 292, 292)
    matter = collection.create_matter("Letter", marks.encode(letter), crop=crop)
    collection.watch("Letter", marks.encode(letter), crop=crop)
    why = "search?key=letter&crop=100,100,292,292&why="
    for screen, figure in (
        (f"{why}mark-03", "svg.query"),
        (f"matter?matter={matter.id}", "[aria-label=Matter] svg.figure"),
        (f"{why}mark-05", "svg.query"),
        ("watch?list=marks", ".card svg.figure:has(.region)"),
    ):
        visit(screen)
        assert float(page.locator(figure).get_attribute("viewBox").split()[2]) < 300


def test_numbers_that_would_hide_a_mark_wait_to_be_asked_for(page, visit, collection):
    def crowd(route):
        answer = route.fetch().json()
        answer["pairs"] = [pair | {"query_label": [0, 0]} for pair in answer["pairs"] * 3]
        route.fulfill(json=answer)

    page.route("**/api/explain", crowd)
    collection.add(marks.png(6, 150), "copy")
    visit("search?key=mark-06&why=copy")
    expect(dialog(page).locator(".overlay")).to_be_visible()
    expect(dialog(page).locator(".number")).to_have_count(0)
    dialog(page).get_by_label("Colour the shapes that correspond").check()
    expect(dialog(page).locator(".number").first).to_be_visible()
