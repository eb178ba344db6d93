"""The likely logos on a page."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from profidb.decoding.logos import logo_regions
from profidb.errors import ImageError

SENTENCE = (
    "Thank you for your letter of the ninth, which we have passed to our colleagues in the northern office"
)


def saved(image, kind="PNG"):
    image.save(content := io.BytesIO(), kind)
    return content.getvalue()


def draw_logo(image, left, top, size, fill="#c8102e", name="Kestrel"):
    """Draws a device and a name, and gives their box."""
    draw = ImageDraw.Draw(image)
    draw.pieslice((left, top, left + size, top + size), 30, 330, fill)
    place, font = (left + 1.15 * size, top + 0.2 * size), ImageFont.load_default(size // 2)
    draw.text(place, name, fill, font)
    return left, top, draw.textbbox(place, name, font)[2], top + size


def draw_text(image, left, top, size, lines, text=SENTENCE, fill="black"):
    for line in range(lines):
        ImageDraw.Draw(image).text((left, top + 1.5 * size * line), text, fill, ImageFont.load_default(size))


def is_around(found, drawn):
    return found == pytest.approx(drawn, abs=0.2 * (drawn[3] - drawn[1]))


@pytest.mark.parametrize(
    ("kind", "lines", "fill"), [("PNG", 25, "black"), ("JPEG", 25, "#c8102e"), ("PNG", 0, "navy")]
)
def test_a_letterhead_offers_its_logo(kind, lines, fill):
    page = Image.new("RGB", (1240, 1754), "white")
    drawn = draw_logo(page, 120, 90, 110, fill)
    ImageDraw.Draw(page).line((120, 240, 1120, 240), "grey", 3)
    draw_text(page, 900, 90, 18, 4, "12 Mill Lane, Leeds LS1")
    draw_text(page, 120, 400, 21, lines)
    draw_text(page, 220, 1650, 16, 1)
    [found] = logo_regions(saved(page, kind))
    assert is_around(found, drawn)


@pytest.mark.parametrize("height", [900, 6000])
def test_a_screenshot_offers_the_logo_in_its_banner_first(height):
    page = Image.new("RGB", (1440, height), "#f6f6f6")
    page.paste("#102a54", (0, 0, 1440, 110))
    head = draw_logo(page, 60, 22, 64, "white")
    draw_text(page, 900, 45, 18, 1, "Products     Prices     About us     Sign in", "white")
    draw_text(page, 200, 200, 18, (height - 450) // 27)
    foot = draw_logo(page, 1100, height - 130, 60, "#00843d", "Heron")
    first, second = logo_regions(saved(page))
    assert is_around(first, head)
    assert is_around(second, foot)


def test_a_mark_or_plain_text_offers_nothing():
    mark = Image.new("RGB", (900, 420), "white")
    draw_logo(mark, 40, 40, 270)
    draw_text(mark, 60, 350, 16, 1)
    letter = Image.new("RGB", (1240, 1754), "white")
    draw_text(letter, 120, 200, 21, 30)
    for image in (mark, letter, Image.new("RGB", (50, 50), "white"), Image.new("RGB", (1, 1), "red")):
        assert logo_regions(saved(image)) == []


def test_a_crop_finds_the_stored_logo(db):
    alone, page = Image.new("RGB", (700, 260), "white"), Image.new("RGB", (1240, 1754), "white")
    draw_logo(alone, 30, 30, 200)
    db.add(saved(alone), key="kestrel")
    draw_logo(page, 700, 90, 110)
    draw_text(page, 120, 400, 21, 25)
    [crop] = db.logo_regions(page)
    assert db.search(page, crop=crop)[0].score > 0.8
    with pytest.raises(ImageError):
        db.logo_regions(b"not a picture")
