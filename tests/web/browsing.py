"""What the tests of the page do with it."""

import csv
import io
from urllib.parse import parse_qs

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

HOSTILE = '<img src=x onerror="alert(1)">\n</script>/../&amp;#?'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog").last


def choose(page, *files, within=None):
    """Give the file chooser bytes, or (name, bytes) pairs."""
    named = [file if isinstance(file, tuple) else ("query.png", file) for file in files]
    chosen = [{"name": name, "mimeType": "", "buffer": content} for name, content in named]
    (within or page).locator("input[type=file]").first.set_input_files(chosen)


def hand_over(page, event, files):
    """Drop or paste files, given as {name: bytes}."""
    page.evaluate(
        """([type, files]) => {
            const data = new DataTransfer();
            for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
            const Kind = type === "drop" ? DragEvent : ClipboardEvent;
            const event = new Kind(type, { dataTransfer: data, clipboardData: data, bubbles: true });
            document.body.dispatchEvent(event);
        }""",
        [event, [[name, list(content)] for name, content in files.items()]],
    )


def enter(box, text):
    box.fill(text)
    box.press("Enter")


def shown_keys(page):
    return page.get_by_role("list", name="Matches").locator(".key")


def expect_matches(page, matches):
    """The grid must come to show exactly these, with their scores."""
    expect(shown_keys(page)).to_have_text([match.key for match in matches])
    expect(page.locator(".results .card .score")).to_have_text([f"{match.score:.2f}" for match in matches])


def sent_by(page, action):
    """The fields of the search that an action leads to."""
    with page.expect_request("**/api/results") as request:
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


def download(page, name):
    """The bytes that a button saves."""
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path().read_bytes()


def exported_rows(page):
    return list(csv.DictReader(io.StringIO(download(page, "CSV").decode("utf-8-sig"), newline="")))


def renew(page):
    """Coming back to the tab makes the page ask again, as it otherwise does every few seconds."""
    page.evaluate("() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
