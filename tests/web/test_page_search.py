"""The search screen, end to end in headless Chromium."""

import json

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import (
    HOSTILE,
    button,
    choose,
    dialog,
    download,
    drag,
    enter,
    expect_matches,
    exported_rows,
    hand_over,
    sent_by,
    shown_keys,
)


def test_each_history_entry_keeps_its_own_settings_and_ticks(page, visit, collection):
    query = marks.png(5, 240)
    visit()
    choose(page, query)
    expect_matches(page, collection.search(query, k=100))
    page.get_by_role("radio", name="Layout").check()
    enter(page.get_by_label("Nice classes", exact=True), "09")
    first = collection.search(query, k=100, mode="layout", filter={"nice": 9})
    expect_matches(page, first)
    page.get_by_label("Tick mark-05").check()

    button(page, "Search with mark-03").click()
    enter(page.get_by_label("Nice classes", exact=True), "42")
    expect_matches(page, collection.search(key="mark-03", k=100, mode="layout", filter={"nice": 42}))
    for step in (page.go_back, page.reload):
        step()
        expect_matches(page, first)
        expect(page.get_by_label("Tick mark-05")).to_be_checked()
        expect(page.get_by_label("Nice classes", exact=True)).to_have_value("09")
    page.go_back()
    expect(button(page, "Choose an image")).to_be_visible()


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_file_can_be_dropped_or_pasted(page, visit, event):
    visit()
    hand_over(page, event, {"image.png": marks.png(7)})
    expect(shown_keys(page).first).to_have_text("mark-07")


def test_a_crop_by_mouse_or_keyboard_searches_that_region(page, visit, collection):
    both = Image.new("RGB", (384, 192))
    both.paste(marks.mark(1), (0, 0))
    both.paste(marks.mark(2), (192, 0))
    collection.add(both, "both")
    visit("search?key=both")
    button(page, "Crop").click()

    sent = sent_by(page, lambda: drag(page, page.locator("aside .canvas image"), (0.5, 0.02), (1.02, 1.1)))
    crop = json.loads(f"[{sent['crop']}]")
    assert crop == pytest.approx([192, 4, 384, 192], abs=3)
    expect_matches(page, collection.search(key="both", crop=crop, k=100))
    expect(shown_keys(page).first).to_have_text("mark-02")

    page.get_by_role("application", name="Crop box").focus()
    for _ in range(25):
        page.keyboard.press("ArrowLeft")
    expect(shown_keys(page).first).to_have_text("mark-01")


def test_a_first_crop_can_start_at_the_pictures_corner(page, visit):
    visit("search?key=mark-00")
    button(page, "Crop").click()
    sent = sent_by(page, lambda: drag(page, page.locator("aside .canvas image"), (0.02, 0.02), (0.9, 0.9)))
    assert json.loads(f"[{sent['crop']}]") == pytest.approx([4, 4, 173, 173], abs=3)


def test_picked_parts_become_the_query(page, visit, collection):
    framed = marks.mark(4)
    ImageDraw.Draw(framed).rectangle((3, 3, 188, 188), outline="black", width=4)
    collection.add(framed, "framed")
    visit("search?key=framed")
    button(page, "Pick parts").click()
    objects = page.locator("aside .object")
    objects.last.click()
    objects.first.press("Space")
    expect_matches(page, collection.search(key="framed", select=[objects.count() - 1, 0], k=100))
    page.get_by_role("button", name="Pick part 1").click()
    part = collection.describe(key="framed")["parts"][1]
    expect_matches(page, collection.search(key="framed", select=part["objects"], k=100))
    button(page, "Reset").click()
    expect_matches(page, collection.search(key="framed", k=100))


def test_an_answer_that_comes_late_never_replaces_a_newer_one(page, visit, collection):
    # The first answer is held back after it has arrived whole, when aborting can no longer stop it.
    visit()
    page.evaluate("""() => {
        const json = Response.prototype.json;
        Response.prototype.json = async function () {
            const value = await json.call(this);
            if (!value.matches || value.matches.some(({ key }) => key === "mark-00")) return value;
            document.body.dataset.held = "yes";
            return new Promise((resolve) => (window.release = () => resolve(value)));
        };
    }""")
    visit("search?key=mark-00")
    expect(page.locator("body")).to_have_attribute("data-held", "yes")
    visit("search?key=mark-01")
    newer = collection.search(key="mark-01", k=100)
    expect_matches(page, newer)
    page.evaluate("() => (release(), new Promise(requestAnimationFrame))")
    assert shown_keys(page).all_text_contents() == [match.key for match in newer]


def test_the_grid_grows_and_keeps_its_place(page, visit, collection):
    for number in range(120):
        stars = [{"class": "star", "box": [x, 0, x + 50, 50]} for x in (0, 60 + 3 * number)]
        collection.add(key=f"star-{number}", objects=stars)
    page.route("**/api/thumbnail*", lambda route: route.abort())
    visit("search?key=mark-00")
    for shown in (50, 100):
        shown_keys(page).nth(shown - 1).evaluate("card => card.scrollIntoView()")
    expect(shown_keys(page)).to_have_count(131)
    assert shown_keys(page).all_text_contents() == [
        match.key for match in collection.search(key="mark-00", k=500)
    ]

    far_down = page.locator(".card").nth(110)
    far_down.scroll_into_view_if_needed()
    left_at = page.evaluate("scrollY")
    far_down.get_by_role("button", name="Search with").click()
    expect(page.locator("aside h1")).not_to_have_text("mark-00")
    page.go_back()
    expect(far_down).to_be_in_viewport()
    assert page.evaluate("scrollY") == pytest.approx(left_at, abs=2)
    page.reload()
    expect(far_down).to_be_in_viewport()


def test_the_server_reads_the_filters_and_offers_values(page, visit, collection):
    collection.add(marks.png(100), "bolt", {"owner": "Bölt AG", "vienna": ["26.01.03"], "nice": [25]})
    visit("search?key=mark-00")
    owner, vienna = (page.get_by_role("combobox", name=name) for name in ("Owner", "Vienna codes"))
    owner.fill("bolt a")
    page.get_by_role("option", name="Bölt AG").click()
    expect(shown_keys(page)).to_have_text(["bolt"])
    enter(owner, "")

    for unclear in ("26 01 03", "26.1.1, 3"):
        enter(vienna, "260103")
        expect(shown_keys(page)).to_have_text(["bolt"])
        enter(vienna, unclear)
        expect(page.get_by_role("alert")).to_be_visible()
        expect(vienna).to_have_value(unclear)
    vienna.fill("lion")
    expect(page.get_by_role("option", name="03.01.01")).to_contain_text("Lions")
    enter(vienna, "")

    enter(page.get_by_label("Filed from"), "2018")
    page.get_by_label("Status").select_option(label="Live (not dead)")
    expect_matches(page, collection.search(key="mark-00", filter=["filed>=2018", "status!=dead"]))
    expect(page.locator(".caution")).to_contain_text("1 mark has no date")


def test_failures_and_empty_results_are_told_apart(page, visit):
    results = page.get_by_role("region", name="Results")
    visit()
    choose(page, marks.blank())
    expect(results.get_by_role("alert")).to_contain_text("blank")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(button(page, "Try again")).to_have_count(0)
    choose(page, marks.png(1))
    button(page, "Filter on another field").click()
    page.get_by_label("Metadata field").fill("ownr")
    enter(page.get_by_label("Value"), "Ownr 3")
    expect(results.get_by_role("alert")).to_contain_text("ownr")
    enter(page.get_by_label("Metadata field"), "Owner")
    expect(results).to_contain_text("No matches")
    expect(results.locator(".caution")).to_contain_text("Owner 3")


def test_trying_again_restores_the_query_and_keeps_the_keyboard(page, visit):
    visit()
    expect(button(page, "Choose an image")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    choose(page, marks.png(1))
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/api/**")
    button(page, "Try again").press("Enter")
    expect(shown_keys(page)).to_have_count(12)
    expect(page.locator("aside .canvas image")).to_be_visible()
    expect(page.get_by_role("region", name="Results")).to_be_focused()


def test_a_card_shows_the_standing_and_the_reason_and_opens_the_record(page, visit, collection):
    record = {"words": "BOLT", "owner": "Bolt AG", "status": "pending", "filed": "2024-03-01"}
    collection.add(marks.png(1, 150), "EM/1", record | {"nice": [3, 9], "vienna": ["03.01.01"]})
    visit("search?key=mark-01")
    card = page.locator(".card").first
    reason = collection.search(key="mark-01")[0].evidence["reason"]
    for text in ("BOLT", "Bolt AG", "pending", "Filed 1 Mar 2024", reason[1:]):
        expect(card).to_contain_text(text)
    expect(card.locator(".classes mark")).to_have_text(["9"])
    button(page, "Record of EM/1").click()
    expect(dialog(page)).to_contain_text("03.01.01 Lions")


def test_copies_fold_into_one_card_that_shows_every_standing(page, visit, collection):
    collection.add(marks.png(100), "dead", {"owner": "Old Co", "status": "dead"})
    collection.add(marks.png(100), "live", {"owner": "New Co", "status": "registered", "filed": "2024-03-01"})
    visit()
    choose(page, marks.png(100))
    expect(page.locator(".card.folded .status")).to_have_text(["dead", "registered"])
    expect(page.locator(".card.folded .owner")).to_have_text(["Old Co", "New Co"])
    expect(page.locator(".card.folded .copies li").last).to_contain_text("Filed 1 Mar 2024")
    page.get_by_label("Tick dead").check()
    assert [row["key"] for row in exported_rows(page)] == ["dead", "live"]
    button(page, "Open 2 copies").click()
    expect(page.locator(".card.unfolded")).to_have_count(2)


def test_more_like_this_and_not_this_refine_the_search(page, visit, collection):
    visit("search?key=mark-00")
    button(page, "More like mark-04").click()
    button(page, "Not like mark-07").click()
    expect_matches(page, collection.search(key="mark-00", like=["mark-04"], unlike=["mark-07"], k=100))
    button(page, "Drop “More like mark-04”").click()
    expect_matches(page, collection.search(key="mark-00", unlike=["mark-07"], k=100))


def test_an_export_has_the_ticked_marks_or_else_the_filtered_list(page, visit, tmp_path):
    (query := tmp_path / "query.png").write_bytes(marks.png(3))
    visit()
    page.locator("input[type=file]").set_input_files(query)
    expect(shown_keys(page)).to_have_count(12)
    query.unlink()

    page.get_by_label("Nice classes", exact=True).fill("9")  # and no Enter
    assert {row["key"] for row in exported_rows(page)} == {f"mark-{seed:02}" for seed in range(1, 12, 2)}
    for key in ("mark-05", "mark-09"):
        page.get_by_label(f"Tick {key}").check()
    page.get_by_role("radio", name="Objects").check()
    assert {row["key"] for row in exported_rows(page)} == {"mark-05", "mark-09"}


def test_hostile_text_stays_text(page, visit, context, collection):
    collection.add(marks.png(100), HOSTILE, {HOSTILE: HOSTILE, "owner": HOSTILE})
    visit()
    choose(page, ("<b>query", marks.png(100)))
    expect(page.locator("aside h1")).to_have_text("<b>query")
    expect(shown_keys(page).first).to_have_text(HOSTILE)
    page.locator(".card-picture").first.click()
    expect(dialog(page).locator(".metadata")).to_contain_text(HOSTILE)
    dialog(page).get_by_label("Tick").check()
    assert page.locator("img[onerror], b").count() == 0
    page.keyboard.press("Escape")
    assert [row["key"] for row in exported_rows(page)] == [HOSTILE]
    with context.new_page() as report:
        report.set_content(download(page, "HTML").decode())
        expect(report.locator("body")).to_contain_text(HOSTILE)
        assert report.locator("img[onerror], script").count() == 0


def test_only_a_part_that_is_alike_is_framed(page, visit, collection):
    def framed_if(score):
        def rewrite(route):
            answer = route.fetch().json()
            evidence = answer["matches"][0]["evidence"]
            evidence["match"]["kind"] = "device"
            evidence["channels"]["drawing"] |= {"score": score, "weight": score}
            route.fulfill(json=answer | {"matches": answer["matches"][:1]})

        page.route("**/api/results", rewrite)
        page.reload()
        expect(shown_keys(page)).to_have_count(1)
        return page.locator(".card .region").count()

    visit("search?key=mark-00")
    assert (framed_if(0.6), framed_if(0.08)) == (1, 0)
