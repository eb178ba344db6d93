"""Words, subject and colour on the page and over HTTP, with the real models."""

import httpx
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

import profidb
from tests import marks
from tests.web.browsing import button, choose, dialog, enter, expect_matches, shown_keys
from tests.web.harness import serving


def logo(words):
    picture = Image.new("RGB", (420, 130), "white")
    picture.paste(marks.draw([("triangle", 0.5, 0.5, 0.4)], 120), (5, 5))
    ImageDraw.Draw(picture).text((135, 30), words, fill="black", font_size=60, stroke_width=1)
    return picture


@pytest.fixture(scope="module")
def url(databases):
    url = databases.create()
    with profidb.connect(url) as db:
        db.enable_channels("words", "subject", "colour")
        db.add(logo("ZENTRO"), "logo", {"words": "ZENTRO"})
        db.add(marks.draw([("heart", 0.5, 0.5, 0.4)], ink="#d01020"), "heart", {"vienna": ["02.09.01"]})
        db.add(marks.draw([("star", 0.5, 0.5, 0.4)], ink="#1040c0"), "star")
        db.add(key="word", words="KOKA KOLA")
    return url


@pytest.fixture(scope="module")
def address(url):
    with serving(url) as address:
        yield address


@pytest.fixture
def collection(url):
    with profidb.connect(url) as db:
        yield db


@pytest.mark.parametrize(
    ("query", "first"), [({"words": "Coca-Cola"}, "word"), ({"subject": "a heart"}, "heart")]
)
def test_typed_text_is_searched_and_explained_alike(address, query, first):
    with httpx.Client(base_url=f"{address}api/", timeout=120, trust_env=False) as api:
        best = api.post("search", data=query).json()["matches"][0]
        why = api.post("explain", data=query | {"match": first}).json()
    assert (best["key"], best["score"]) == (first, pytest.approx(why["score"]))


def test_typed_words_find_a_word_mark_that_was_added_on_the_page(page, visit, collection):
    visit("collection")
    button(page, "Add a word mark").click()
    enter(dialog(page).get_by_label("Words", exact=True), "PHOTON LITE")
    expect(button(page, "Open PHOTON LITE")).to_contain_text("Word mark")
    visit()
    enter(page.get_by_label("Words"), "Foton Light")
    button(page, "Why PHOTON LITE matches").click()
    expect(dialog(page).locator(".lettering bdi")).to_have_text(["Foton Light", "PHOTON LITE"])
    expect(dialog(page).locator(".finding").first).to_contain_text("sound")


def test_the_words_that_were_read_are_shown_and_can_be_corrected(page, visit, collection):
    query = marks.encode(logo("SENTRO"))
    visit()
    choose(page, query)
    words = page.get_by_role("textbox", name="Words")
    expect(words).to_have_value("SENTRO")
    page.get_by_role("radio", name="Words").check()
    expect(shown_keys(page).first).to_have_text("logo")
    enter(words, "Coca Cola")
    expect(shown_keys(page).first).to_have_text("word")
    button(page, "Restore").click()
    expect(shown_keys(page).first).to_have_text("logo")


def test_colour_has_a_mode(page, visit, collection):
    visit("search?key=heart")
    page.get_by_role("radio", name="Colour").check()
    expect_matches(page, collection.search(key="heart", mode="colour", k=100))


def test_a_suggested_code_becomes_a_filter(page, visit, collection):
    visit("search?key=heart")
    page.get_by_text("Suggested Vienna codes").click()
    code = collection.suggest_codes(key="heart")[0].code
    page.get_by_role("button", name=f"Filter on {code},").click()
    expect(page.get_by_role("combobox", name="Vienna codes")).to_have_value(code)


def test_a_letterhead_offers_its_logo_as_a_crop(page, visit):
    letter = Image.new("RGB", (900, 1270), "white")
    letter.paste(marks.draw([("star", 0.5, 0.5, 0.45)], 150, "#1040c0"), (60, 50))
    for y in range(330, 600, 30):
        line = "We write to you about the goods that were ordered in March"
        ImageDraw.Draw(letter).text((70, y), line, fill="black", font_size=18)
    visit("search?mode=shape")
    choose(page, marks.encode(letter))
    button(page, "Crop to logo 1").click()
    expect(button(page, "Crop to logo 1")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("region", name="Results")).to_have_attribute("aria-busy", "false")
    expect(shown_keys(page).first).to_have_text("star")
