import numpy as np
import pytest
from PIL import Image, ImageDraw

from profidb.decoding import decode
from tests.marks import encode

DISC, WORD = (10, 20, 70, 80), [(x, 35, x + 14, 65) for x in (90, 115, 140)]


def drawn(*shapes, scale=1):
    """(colour, box) ellipses on transparent, smoothed."""
    image = Image.new("RGBA", (680 * scale, 400 * scale))
    for colour, box in shapes:
        ImageDraw.Draw(image).ellipse([4 * scale * edge for edge in box], colour)
    return image.reduce(4)


def pixels(image):
    return decode(encode(image)).pages[0].pixels.astype(int)


def on_white(image):
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))


def stripe():
    image = drawn(("navy", DISC))
    band = np.array(image)
    band[47:53, :, :3] = 255
    return Image.fromarray(band)


def on_a_white_card():
    image = Image.new("RGBA", (190, 120))
    ImageDraw.Draw(image).rounded_rectangle((0, 0, 189, 119), 25, "#f4f2ed")
    image.alpha_composite(drawn(("black", DISC)), (10, 10))
    return image


UNHARMED = {
    "black": drawn(("black", DISC)),
    "colours": drawn(("red", DISC), ("yellow", WORD[0]), ("#ccc", WORD[1]), ("black", WORD[2])),
    "white details": drawn(("black", DISC), ("white", (25, 35, 55, 65))),
    "white stripe": stripe(),
    "matte fringe": drawn(("white", (9, 19, 71, 81)), ("black", DISC)),
    "half transparent": drawn(((0, 0, 255, 100), DISC)),
    "crumb": drawn(("black", DISC), ("white", (150, 10, 151, 11))),
    "white card": on_a_white_card(),
}


@pytest.mark.parametrize("name", UNHARMED)
def test_a_mark_that_white_does_not_erase_is_put_on_white(name):
    assert np.array_equal(pixels(UNHARMED[name]), on_white(UNHARMED[name]))


@pytest.mark.parametrize("word", ["white", "#f4f4f4", "ivory", (255, 255, 255, 140)])
@pytest.mark.parametrize("device", ["white", "red", "black", "gray", "navy"])
def test_a_pale_word_and_the_device_beside_it_both_show(device, word):
    found = pixels(drawn((device, DISC), *((word, letter) for letter in WORD)))
    for x in (43, 100):
        assert np.abs(found[53, x] - found[0, 0]).max() > 60


def test_a_white_shape_with_dark_details_keeps_its_outline_and_its_details():
    found = pixels(drawn(("white", DISC), ("black", (30, 40, 50, 60))))
    assert np.abs(found[53, 21] - found[0, 0]).max() > 100
    assert np.abs(found[53, 21] - found[53, 43]).max() == 255


def test_a_white_mark_cut_tight_gets_a_rim_of_paper():
    (page,) = decode(encode(drawn(("white", DISC)).crop(DISC))).pages
    assert page.box == (-3, -3, 63, 63)
    assert page.pixels[:3].max() == page.pixels[:, -3:].max() == 0


def test_a_white_word_is_not_trimmed_off_a_big_image():
    (page,) = decode(encode(drawn(("red", DISC), ("white", WORD[2]), scale=6))).pages
    assert page.box[2] >= 6 * WORD[2][2]
