"""The page, end to end in headless Chromium."""

import csv
import json
from datetime import date
from urllib.parse import parse_qs

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from profidb.client.watch import default_minimum
from tests import marks
from tests.web.harness import CHROMIUM, chromium, serving

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH: the page's tests did not run")

expect.set_options(timeout=30_000)

HOSTILE = '<img src=x onerror="alert(1)">\n</script>/../&amp;#?'


# Not for the whole session: Playwright keeps an event loop running, which other tests would trip over.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")


@pytest.fixture
def page(context, address):
    """The page. A script error, a breach of the content policy or a foreign request fails the test."""
    faults = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        local = ("http://127.0.0.1:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        page.goto(address)
        yield page
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose(page, content, name="query.png"):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})


def shown_keys(page):
    return page.get_by_role("list", name="Matches").locator("h3")


def expect_matches(page, matches):
    """The grid must come to show exactly these, with their scores."""
    expect(shown_keys(page)).to_have_text([match.key for match in matches])
    expect(page.locator(".results .score")).to_have_text([f"{match.score:.2f}" for match in matches])


def sent_by(page, action):
    """The fields of the search that an action leads to."""
    with page.expect_request("**/api/search") as request:
        action()
    return {name: values[0] for name, values in parse_qs(request.value.post_data).items()}


def drag(page, locator, start, end):
    """Drag between two points, given as fractions of an element."""
    box = locator.bounding_box()
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down()
    page.mouse.move(*points[1], steps=2)
    page.mouse.up()


def test_search_follows_the_settings_and_any_result_becomes_the_query(page, collection):
    query = marks.png(5, 240)
    choose(page, query)
    expect_matches(page, collection.search(query, k=100))
    expect(page.locator(".card .region")).to_have_count(12)

    page.get_by_role("radio", name="Layout").check()
    page.get_by_label("Nice classes").fill("09")
    page.get_by_label("Vienna codes").fill("26.1, 26.03.01")
    page.keyboard.press("Enter")
    options = {"k": 100, "mode": "layout", "filter": {"nice": 9, "vienna": ["26.01.*", "26.03.01"]}}
    expect_matches(page, collection.search(query, **options))

    button(page, "Search with mark-03").click()
    expect_matches(page, collection.search(key="mark-03", **options))
    expect(page.locator(".results h2")).to_contain_text("Nice 09, Vienna 26.1.* or 26.03.01")
    page.go_back()
    expect_matches(page, collection.search(query, **options))
    page.go_back()
    expect(button(page, "Choose an image")).to_be_visible()


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_file_can_be_dropped_or_pasted(page, event):
    page.evaluate(
        """([type, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "image.png"));
            const Kind = type === "drop" ? DragEvent : ClipboardEvent;
            const event = new Kind(type, { dataTransfer: data, clipboardData: data, bubbles: true });
            document.body.dispatchEvent(event);
        }""",
        [event, list(marks.png(7))],
    )
    expect(shown_keys(page).first).to_have_text("mark-07")


def test_a_crop_by_mouse_or_keyboard_searches_that_region(page, address, collection):
    both = Image.new("RGB", (384, 192))
    both.paste(marks.mark(1), (0, 0))
    both.paste(marks.mark(2), (192, 0))
    collection.add(both, "both")
    page.goto(f"{address}#search?key=both")
    button(page, "Crop").click()

    sent = sent_by(page, lambda: drag(page, page.locator("aside image"), (0.5, 0.02), (1.02, 1.1)))
    crop = json.loads(f"[{sent['crop']}]")
    assert crop == pytest.approx([192, 4, 384, 192], abs=3)
    expect_matches(page, collection.search(key="both", crop=crop, k=100))
    expect(shown_keys(page).first).to_have_text("mark-02")

    page.get_by_role("application", name="Crop box").focus()
    for _ in range(25):
        page.keyboard.press("ArrowLeft")
    expect(shown_keys(page).first).to_have_text("mark-01")


def test_a_first_crop_can_start_at_the_pictures_corner(page, address):
    page.goto(f"{address}#search?key=mark-00")
    button(page, "Crop").click()
    sent = sent_by(page, lambda: drag(page, page.locator("aside image"), (0.02, 0.02), (0.9, 0.9)))
    assert json.loads(f"[{sent['crop']}]") == pytest.approx([4, 4, 173, 173], abs=3)


def test_filters_are_read_as_people_write_them(page, address):
    page.goto(f"{address}#search?key=mark-00")
    page.get_by_label("Nice classes").fill("Classes 9 and 25")
    page.get_by_label("Vienna codes").fill("260101, A 26.2.1")
    page.keyboard.press("Enter")
    expect(page.locator(".results h2")).to_contain_text("Nice 9 or 25, Vienna 26.01.01 or 26.2.1")


def test_picked_parts_become_the_query(page, address, collection):
    framed = marks.mark(4)
    ImageDraw.Draw(framed).rectangle((3, 3, 188, 188), outline="black", width=4)
    collection.add(framed, "framed")
    page.goto(f"{address}#search?key=framed")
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


def test_why_shows_corresponding_objects_in_one_colour(page, collection):
    query = marks.encode(marks.mark(6).transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    explanation = collection.explain(query, other_key="mark-06")
    choose(page, query)
    button(page, "Why mark-06 matches").press("Enter")
    why = page.get_by_role("dialog")
    expect(why).to_contain_text("mirrored")
    expect(why.locator(".relations tbody tr")).to_have_count(len(explanation.relations))
    expect(why.locator(".evidence .meaning")).to_have_count(4)
    expect(why.get_by_text("carried the score")).to_have_count(1)
    for side in (".query", ".match", ".over", ".under"):
        painted = why.locator(f"{side} .paired").evaluate_all(
            "all => all.map(e => [+e.dataset.pair, e.getAttribute('fill')])"
        )
        assert dict(painted) == {number: pair.colour for number, pair in enumerate(explanation.pairs)}
    over, under = (why.locator(f"{layer} [data-pair='0']").bounding_box() for layer in (".over", ".under"))
    assert over == pytest.approx(under, abs=8)

    page.keyboard.press("ArrowRight")
    expect(why.get_by_role("heading", level=2)).not_to_contain_text("mark-06")
    page.keyboard.press("Escape")
    expect(page.locator(".card-picture").nth(1)).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(button(page, "Why mark-06 matches")).to_be_focused()


def test_sketch_results_follow_every_edit(page, collection):
    def objects_after(action):
        objects = json.loads(sent_by(page, action)["objects"])
        expect_matches(page, collection.search(objects=objects, mode="layout", k=100))
        return objects

    def extent(item):
        xs, ys = zip(*item["outline"], strict=True)
        return [min(xs), min(ys), max(xs), max(ys)]

    page.get_by_role("link", name="Sketch").click()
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
    page.keyboard.press("Delete")
    expect(page.get_by_text("Sketch what you are looking for")).to_be_visible()

    button(page, "From a stored mark").click()
    button(page, "Take objects from mark-08").click()
    taken = objects_after(button(page, "Take all objects").click)
    assert len(taken) == len(collection.describe(key="mark-08")["objects"])
    expect(shown_keys(page).first).to_have_text("mark-08")


def test_an_answer_that_comes_late_never_replaces_a_newer_one(page, address, collection):
    # The first answer is held back after it has arrived whole, when aborting can no longer stop it.
    page.evaluate("""() => {
        const json = Response.prototype.json;
        Response.prototype.json = async function () {
            const value = await json.call(this);
            if (value.query !== "mark-00") return value;
            document.body.dataset.held = "yes";
            return new Promise((resolve) => (window.release = () => resolve(value)));
        };
    }""")
    page.goto(f"{address}#search?key=mark-00")
    expect(page.locator("body")).to_have_attribute("data-held", "yes")
    page.goto(f"{address}#search?key=mark-01")
    newer = collection.search(key="mark-01", k=100)
    expect_matches(page, newer)
    page.evaluate("() => (release(), new Promise(requestAnimationFrame))")
    assert shown_keys(page).all_text_contents() == [match.key for match in newer]


def test_the_grid_scrolls_past_500(page, address, collection):
    description = collection.describe(objects=[{"class": "star", "box": [0, 0, 50, 50]}])
    for number in range(520):
        collection.add(key=f"star-{number}", description=description)
    page.route("**/api/thumbnail*", lambda route: route.abort())
    page.goto(f"{address}#search?key=mark-00")
    for shown in range(50, 531, 50):
        shown_keys(page).nth(shown - 1).evaluate("card => card.scrollIntoView()")
    expect(shown_keys(page)).to_have_count(531)
    assert shown_keys(page).all_text_contents() == [
        match.key for match in collection.search(key="mark-00", k=2000)
    ]

    far_down = page.locator(".card").nth(200)
    far_down.scroll_into_view_if_needed()
    left_at = page.evaluate("scrollY")
    far_down.get_by_role("button", name="Search with").click()
    expect(page.locator("aside h1")).not_to_have_text("mark-00")
    page.go_back()
    expect(far_down).to_be_in_viewport()
    assert page.evaluate("scrollY") == pytest.approx(left_at, abs=2)


def test_ticked_matches_are_exported_and_hostile_text_stays_text(page, context, collection, tmp_path):
    def download(name):
        with page.expect_download() as started:
            button(page, name).click()
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    collection.add(marks.png(100), HOSTILE, {HOSTILE: HOSTILE, "owner": "=1+1"})
    choose(page, marks.png(100), "<b>query")
    expect(page.locator("aside h1")).to_have_text("<b>query")
    expect(shown_keys(page).first).to_have_text(HOSTILE)
    page.locator(".card-picture").first.click()
    expect(page.get_by_role("dialog").locator(".metadata")).to_contain_text(HOSTILE)
    page.get_by_role("dialog").get_by_label("Tick").check()
    assert page.locator("img[onerror], b").count() == 0
    page.keyboard.press("Escape")
    page.locator(".tick input").nth(2).check()
    third = shown_keys(page).nth(2).text_content()

    with download("CSV").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [(row["rank"], row["key"]) for row in rows] == [("1", HOSTILE), ("3", third)]
    assert not rows[0]["metadata.owner"].startswith("=")

    with context.new_page() as report:
        report.goto(download("Report").as_uri())
        expect(report.locator("article h3")).to_have_text([HOSTILE, third])
        assert str(date.today()) in report.title()
        assert report.locator("img[onerror], script").count() == 0
        widths = report.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
        assert len(widths) >= 3
        assert all(widths)


def test_an_added_look_alike_is_a_hit_until_acknowledged(page, collection):
    page.get_by_role("link", name="Watch").click()
    expect(page.get_by_text("No mark is being watched")).to_be_visible()
    choose(page, marks.png(100), "ours.png")
    minimum = collection.run(default_minimum(collection.session))
    expect(page.get_by_label("Minimum score")).to_have_attribute("placeholder", f"Default: {minimum:g}")
    button(page, "Start watching").click()
    expect(page.get_by_text("No open hits")).to_be_visible()

    page.get_by_role("link", name="Collection").click()
    choose(page, marks.png(100, 230), "theirs.png")
    page.get_by_role("dialog").get_by_label("Nice classes").fill("3; 09")
    button(page, "Add").click()
    button(page, "Done").click()
    expect(button(page, "Open theirs.png")).to_be_visible()
    assert [image.key for image in collection.images(filter={"nice": 3})] == ["theirs.png"]

    page.get_by_role("link", name="Watch 1").click()
    button(page, "Acknowledge theirs.png").click()
    expect(page.get_by_text("No open hits")).to_be_visible()
    assert collection.hits() == []


def test_failures_and_empty_results_are_told_apart(page):
    results = page.get_by_role("region", name="Results")
    choose(page, marks.blank())
    expect(results.get_by_role("alert")).to_contain_text("no shapes found")
    choose(page, marks.png(1))
    button(page, "Filter on another field").click()
    page.get_by_label("Metadata field").fill("ownr")
    page.get_by_label("Value").fill("Nobody")
    page.keyboard.press("Enter")
    expect(results.get_by_role("alert")).to_contain_text("ownr")
    page.get_by_label("Metadata field").fill("owner")
    page.keyboard.press("Enter")
    expect(results).to_contain_text("No matches")

    page.route("**/api/search", lambda route: route.abort(), times=1)
    button(page, "Remove this filter").click()
    expect(results.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Try again").click()
    expect(shown_keys(page)).to_have_count(12)


def test_no_view_is_wider_than_a_phone(page, address, collection):
    collection.add(marks.png(100), "W" * 200, {"W" * 50: "W" * 200})
    collection.watch("W" * 200, key="mark-00")
    page.set_viewport_size({"width": 360, "height": 740})
    views = {
        "search?key=mark-00": ".tick",
        "sketch": ".palette button",
        "collection": ".card img",
        "watch": ".watch",
    }
    for view, ready in views.items():
        page.goto(f"{address}#{view}")
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_signing_in_with_the_token_opens_the_page_and_its_pictures(page, collection_url):
    with serving(collection_url, token="correct-horse-battery") as address:
        page.goto(address)
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_label("Access token").fill("correct-horse-battery")
        page.keyboard.press("Enter")
        expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 192)
