"""Browsing, adding, editing and removing marks on the page."""

import re
import uuid

import psycopg
from playwright.sync_api import expect

from tests import marks
from tests.servers import url_with
from tests.web.browsing import button, choose, dialog, enter, shown_keys
from tests.web.harness import serving


def test_adding_a_stored_file_again_keeps_its_other_fields(page, visit, collection):
    collection.add(marks.png(100), "ours.png", {"owner": "Bolt AG", "ref": 7})
    visit("collection")
    choose(page, ("ours.png", marks.png(100)))
    dialog(page).get_by_label("Nice classes").fill("3; 09")
    button(page, "Add").click()
    expect(dialog(page)).to_contain_text("1 stored")
    assert collection.get("ours.png").metadata == {"owner": "Bolt AG", "ref": 7, "nice": [3, 9]}

    dialog(page).get_by_label("Vienna codes").fill("26.1.3")
    button(page, "Done").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert collection.get("ours.png").metadata["vienna"] == ["26.01.03"]


def test_two_files_of_one_name_are_not_stored_over_each_other(page, visit, collection):
    visit("collection")
    choose(page, ("logo.png", marks.png(100)), ("logo.png", marks.png(101)))
    dialog(page).get_by_label("Replace").check()
    button(page, "Add").click()
    expect(page.get_by_role("alert")).to_contain_text("Two files have the key “logo.png”")
    assert collection.count() == 12


def test_a_failure_is_shown_though_the_dialog_was_closed_meanwhile(page, visit):
    held = []
    visit("collection")
    page.route("**/api/images", lambda route: held.append(route), times=1)
    choose(page, ("broken.png", b"no picture"))
    with page.expect_request("**/api/images"):
        button(page, "Add").click()
    button(page, "Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    expect(dialog(page)).to_contain_text("0 stored, 1 failed")


def test_a_mark_is_edited_and_removed(page, visit, collection):
    collection.add(marks.png(100), "US-1", {"owner": "Old Co", "ref": 7, "status": "pending"})
    visit("collection")
    page.get_by_label("Key starts with").fill("us-")
    expect(page.locator(".card")).to_have_count(1)
    button(page, "Open US-1").click()
    button(page, "Edit").click()
    for label, text in {"Owner": "New Co", "Status": "", "Filed": "1 March 2024"}.items():
        dialog(page).get_by_label(label).fill(text)
    button(page, "Save").click()
    expect(page.locator(".record")).to_contain_text("New Co")
    assert collection.get("US-1").metadata == {"owner": "New Co", "ref": 7, "filed": "2024-03-01"}

    button(page, "Remove").click()
    button(dialog(page), "Remove").click()
    expect(page.get_by_text("Nothing found")).to_be_visible()
    assert collection.count() == 12


def test_a_filter_that_admits_nothing_names_the_nearest_values(page, visit):
    visit("collection")
    enter(page.get_by_role("combobox", name="Owner"), "Ownr 3")
    expect(page.locator(".notice")).to_contain_text("Owner 3")


def test_a_replaced_mark_shows_its_new_picture(page, visit, collection):
    collection.add(marks.png(100), "a-changing")
    visit("collection")
    picture = button(page, "Open a-changing").locator("img")
    expect(picture).to_have_js_property("naturalWidth", 192)
    choose(page, ("a-changing", marks.png(101, 150)))
    dialog(page).get_by_label("Replace").check()
    button(page, "Add").click()
    expect(picture).to_have_js_property("naturalWidth", 150)


def test_the_collection_keeps_its_place(page, visit, collection):
    star = collection.describe(objects=[{"class": "star", "box": [0, 0, 50, 50]}])
    for number in range(70):
        collection.add(key=f"star-{number:02}", description=star)
    page.route("**/api/thumbnail*", lambda route: route.abort())
    visit("collection")
    page.locator(".card").nth(59).scroll_into_view_if_needed()
    last = button(page, "Open star-69")
    last.click()
    button(page, "Find look-alikes").click()
    expect(shown_keys(page).first).to_be_visible()
    page.evaluate("history.go(-2)")
    expect(last).to_be_in_viewport()
    page.reload()
    expect(last).to_be_in_viewport()


def test_no_screen_is_wider_than_a_phone(page, visit, collection):
    long = "W" * 200
    collection.watch(long, key="mark-00")
    collection.add(marks.png(0, 150), long, {"W" * 50: long, "owner": long, "words": long})
    matter = collection.create_matter(long, key="mark-00", client=long)
    collection.judge(matter, long, "high", long)
    page.set_viewport_size({"width": 360, "height": 740})
    screens = {
        f"search?key=mark-00&matter={matter.id}": ".choices",
        "collection": ".card img",
        "watch": ".entry",
        "watch?list=marks": ".card footer",
        "matters": ".card .owner",
        f"matter?matter={matter.id}": ".entry",
        "sketch": ".palette button",
    }
    for screen, ready in screens.items():
        visit(screen)
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen
    assert button(page, "Add circle").bounding_box()["width"] >= 44


def test_a_reader_is_offered_nothing_that_would_fail(page, collection, collection_url, databases):
    role = f"role_{uuid.uuid4().hex}"
    databases.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
    databases.roles.append(role)
    with psycopg.connect(collection_url) as admin:
        admin.execute("SELECT profidb.grant_reader(%s)", [role])
    collection.watch("ours", key="mark-00")
    collection.add(marks.png(0, 150), "filing")
    screens = {"collection?record=filing": ".record", "watch": ".entry", "search?key=mark-00": ".tick"}
    changes = re.compile("^(Add|Watch|Edit|Remove|Oppose|Seen|Start a matter)")
    with serving(url_with(collection_url, user=role, password=role)) as address:
        for screen, ready in screens.items():
            page.goto(f"{address}#{screen}")
            expect(page.locator(ready).first).to_be_visible()
            expect(page.get_by_role("button", name=changes)).to_have_count(0)
        expect(page.get_by_text("read only")).to_be_visible()
