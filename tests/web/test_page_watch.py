"""Watches, hits and verdicts on the page."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import button, dialog, enter, hand_over, renew


def hit_keys(page):
    return page.get_by_role("list", name="Hits").locator(".key")


def test_three_dropped_files_become_three_watches(page, visit, collection):
    visit("watch")
    expect(page.get_by_text("No mark is being watched")).to_be_visible()
    hand_over(page, "drop", {f"ours-{seed}.png": marks.png(seed) for seed in (100, 101, 102)})
    button(page, "Start watching").click()
    expect(page.get_by_text("Watching 3 marks")).to_be_visible()
    assert [watch.name for watch in collection.watches()] == ["ours-100.png", "ours-101.png", "ours-102.png"]


def test_new_hits_appear_with_the_nearest_deadline_first(page, visit, collection):
    collection.watch("ours", marks.png(100))
    visit("watch")
    expect(page.get_by_text("No open hits")).to_be_visible()
    expect(page.get_by_text("Last checked at")).to_be_visible()
    for key, size, days in (("later", 192, 60), ("soon", 150, 3)):
        ends = str(date.today() + timedelta(days))
        collection.add(marks.png(100, size), key, {"owner": "Rival Ltd", "opposition_ends": ends})
    renew(page)
    expect(hit_keys(page)).to_have_text(["soon", "later"])
    expect(page.locator(".entry").first).to_contain_text("3 days left")
    expect(page.locator(".entry").first).to_contain_text("Rival Ltd")


def test_a_double_click_judges_one_hit_and_can_be_undone(page, visit, collection):
    collection.watch("ours", marks.png(100))
    for size in (192, 150):
        collection.add(marks.png(100, size), f"filing-{size}")
    visit("watch")
    first, second = hit_keys(page).first.text_content(), hit_keys(page).last.text_content()
    page.get_by_label(f"Note on {first}").fill("Same goods")
    box = button(page, f"Oppose: {first}").bounding_box()
    for _ in range(2):
        with page.expect_response("**/api/hits"):
            page.mouse.click(box["x"] + 5, box["y"] + 5)
            expect(page.get_by_text("1 open hit")).to_be_visible()
            button(page, "Check now").click()
    assert [hit.key for hit in collection.hits()] == [second]

    page.get_by_role("radio", name="Dealt with").check()
    expect(page.get_by_role("list", name="Verdicts")).to_contain_text("OpposeSame goods")
    button(page, f"Undo the verdict on {first}").click()
    expect(page.get_by_text("Withdrawn")).to_be_visible()
    assert len(collection.hits()) == 2


def test_a_long_list_of_hits_stays_long_after_a_verdict(page, visit, collection):
    star = collection.describe(objects=[{"class": "star", "box": [0, 0, 50, 50]}])
    collection.watch("ours", description=star, minimum=0.1)
    for number in range(65):
        collection.add(key=f"star-{number:02}", description=star)
    page.route("**/api/thumbnail*", lambda route: route.abort())
    visit("watch")
    hit_keys(page).nth(59).scroll_into_view_if_needed()
    button(page, "Seen: star-64").click()
    expect(page.get_by_text("64 open hits")).to_be_visible()
    expect(hit_keys(page)).to_have_count(65)


@pytest.mark.parametrize("part", ["crop=0,0,192,128", "select=0,1"])
def test_the_bell_keeps_the_filter_and_frames_the_searched_part(page, visit, collection, part):
    visit(f"search?key=mark-01&{part}")
    enter(page.get_by_label("Nice classes", exact=True), "9")
    button(page, "Watch this mark").click()
    button(page, "Start watching").click()
    expect(page.get_by_text("Watching mark-01")).to_be_visible()
    assert collection.watches()[0].filter == collection.parse_filter(["nice=9"])
    visit("watch?list=marks")
    expect(page.locator(".card .region")).to_be_visible()


def test_a_name_that_is_used_again_shows_the_new_mark(page, visit, collection):
    collection.watch("ours", marks.png(100))
    visit("watch?list=marks")
    expect(page.locator(".card img")).to_have_js_property("naturalWidth", 192)
    collection.watch("ours", marks.png(101, 150), replace=True)
    renew(page)
    expect(page.locator(".card img")).to_have_js_property("naturalWidth", 150)


def test_a_portfolio_of_stored_marks_leaves_out_its_owners_filings(page, visit, collection):
    visit("watch")
    button(page, "Watch stored marks").click()
    dialog(page).get_by_role("combobox", name="Owner", exact=True).fill("owner 1")
    button(page, "Start watching").click()
    expect(page.get_by_text("Watching 3 marks")).to_be_visible()
    collection.add(marks.png(10, 150), "own", {"owner": "Owner 10"})
    collection.add(marks.png(10, 170), "rival", {"owner": "Rival Ltd"})
    button(page, "Check now").click()
    expect(hit_keys(page)).to_have_text(["rival"])
    button(page, "Why rival matches mark-10").click()
    expect(dialog(page).locator(".overlay")).to_be_visible()


def test_a_hit_to_be_opposed_keeps_its_deadline_in_sight(page, visit, collection):
    collection.watch("ours", marks.png(100))
    soon = str(date.today() + timedelta(3))
    for key, ends, verdict in (("a", soon, "oppose"), ("b", soon, "ignore"), ("c", "unknown", "oppose")):
        collection.add(marks.png(100), key, {"opposition_ends": ends})
        collection.acknowledge(*collection.hits(), verdict=verdict)
    visit("watch")
    page.get_by_role("radio", name="Dealt with").check()
    expect(page.get_by_text("3 verdicts")).to_be_visible()
    expect(page.locator(".entry:has(.deadline) .key")).to_have_text(["a"])
    expect(page.locator(".deadline")).to_contain_text("3 days left")
