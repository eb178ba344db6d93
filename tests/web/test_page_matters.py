"""A clearance on the page: a matter, its searches, its shortlist and its report."""

from playwright.sync_api import expect

from tests import marks
from tests.web.browsing import button, choose, dialog, download, enter, exported_rows, shown_keys


def write_note(page, key, text):
    note = page.get_by_label(f"Note on {key}")
    note.fill(text)
    with page.expect_response("**/shortlist"):
        note.blur()


def test_a_mark_is_cleared_from_the_first_search_to_the_report(page, visit, collection):
    visit("matters")
    button(page, "New matter").click()
    choose(page, ("client.png", marks.png(3, 240)), within=dialog(page))
    expect(dialog(page).get_by_label("Name")).to_have_value("client.png")
    dialog(page).get_by_label("Name").fill("Bolt")
    dialog(page).get_by_label("Nice classes").fill("9, 25")
    button(page, "Start the matter").click()
    expect(page.get_by_text("the words channel is off")).to_be_visible()
    button(page, "Whole mark").click()
    expect(shown_keys(page).first).to_have_text("mark-03")
    expect(page.locator(".card").first.locator(".classes mark")).to_have_text(["9"])
    usual = len(collection.matter_searches("Bolt"))

    button(page, "Why mark-03 matches").click()
    button(dialog(page), "High risk: mark-03").click()
    write_note(page, "mark-03", "The same device")
    page.keyboard.press("Escape")
    page.get_by_label("Hide judged").check()
    expect(shown_keys(page)).to_have_count(11)
    assert len(collection.matter_searches("Bolt")) == usual

    enter(page.get_by_label("Nice classes", exact=True), "42")
    expect(shown_keys(page)).to_have_count(6)
    button(page, "Low risk: mark-02").click()
    button(page, "Shortlist (2)").click()
    page.reload()
    expect(page.get_by_label("Note on mark-03")).to_have_value("The same device")
    expect(page.locator(".searches li")).to_have_count(usual + 1)
    expect(page.locator(".searches li").last).to_contain_text("6 of 12 marks")
    assert [(row["key"], row["risk"]) for row in exported_rows(page)] == [
        ("mark-03", "high"),
        ("mark-02", "low"),
    ]
    assert download(page, "PDF").startswith(b"%PDF")


def test_a_colleagues_note_is_kept_and_taking_a_mark_off_can_be_undone(page, visit, collection):
    matter = collection.create_matter("Bolt", key="mark-00")
    collection.judge(matter, "mark-01", "medium", "First look")
    visit(f"matter?matter={matter.id}")
    note = page.get_by_label("Note on mark-01")
    expect(note).to_have_value("First look")
    collection.judge(matter, "mark-01", note="Theirs")
    write_note(page, "mark-01", "Ours")
    expect(page.get_by_text("It now holds both texts")).to_be_visible()
    both = collection.shortlist(matter)[0].note
    assert {"Ours", "Theirs"} <= set(both.split())
    expect(note).to_have_value(both)

    button(page, "Take mark-01 off the shortlist").click()
    button(page, "Put mark-01 back").click()
    expect(button(page, "Medium risk: mark-01")).to_have_attribute("aria-pressed", "true")
    expect(note).to_have_value(both)


def test_a_note_outlasts_a_network_cut_and_a_reload(page, visit, collection):
    matter = collection.create_matter("Bolt", key="mark-00")
    collection.judge(matter, "mark-01")
    visit(f"matter?matter={matter.id}")
    page.route("**/shortlist", lambda route: route.abort())
    page.get_by_label("Note on mark-01").fill("Not to be lost")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page.unroute("**/shortlist")
    with page.expect_response("**/shortlist"):
        page.reload()
    assert collection.shortlist(matter)[0].note == "Not to be lost"


def test_a_logged_search_by_another_picture_opens_again(page, visit, collection):
    matter = collection.create_matter("Bolt", key="mark-00")
    visit(f"search?matter={matter.id}")
    choose(page, ("variant.png", marks.png(7, 150)))
    button(page, "High risk: mark-07").click()
    button(page, "Shortlist (1)").click()
    button(page, "Why mark-07 matches").click()
    expect(dialog(page).locator(".query image")).to_have_attribute("width", "150")
    page.keyboard.press("Escape")
    button(page, "variant.png").click()
    expect(shown_keys(page).first).to_have_text("mark-07")
    assert len(collection.matter_searches(matter)) == 1


def test_a_mark_that_steers_the_search_can_still_be_judged_and_exported(page, visit, collection):
    matter = collection.create_matter("Bolt", marks.png(3, 240))
    visit(f"search?key=mark-00&matter={matter.id}")
    button(page, "More like mark-04").click()
    steering = page.get_by_role("list", name="Marks that steer the search")
    with page.expect_response("**/shortlist"):
        button(steering, "High risk: mark-04").click()
    assert [(entry.key, entry.risk) for entry in collection.shortlist(matter)] == [("mark-04", "high")]
    steering.get_by_label("Tick mark-04").check()
    assert [row["key"] for row in exported_rows(page)] == ["mark-04"]


def test_a_report_is_named_after_its_matter(page, visit, collection):
    matter = collection.create_matter("Bolt 2027", marks.png(3))
    visit(f"matter?matter={matter.id}")
    with page.expect_download() as started:
        button(page, "CSV").click()
    assert started.value.suggested_filename.startswith("Bolt 2027 profidb-report-")
