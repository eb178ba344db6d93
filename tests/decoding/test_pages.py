import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

from profidb.channels.drawing.describe import describe
from profidb.decoding import decode, preview
from profidb.errors import InvalidArgumentError, NoShapesError
from tests.decoding.saved import SIDE, WHITE, Mark, frames
from tests.marks import encode

A, B = Mark(1), Mark(2)


def test_a_small_image_passes_as_it_is():
    (page,) = decode(encode(A.rgb)).pages
    assert page.box == (0, 0, SIDE, SIDE)
    assert np.array_equal(page.pixels, A.rgb)


@pytest.mark.parametrize(("format", "options"), [("JPEG", {}), ("TIFF", {"compression": "packbits"})])
def test_a_small_mark_on_a_dusty_tinted_scan_keeps_its_resolution(format, options):
    scan = A.page(paper=232, specks=400)
    ImageDraw.Draw(scan).rectangle((0, 0, 40, 7016), 20)  # the scanner's lid
    picture = decode(encode(scan, format, **options))
    ((left, top, right, bottom),) = [page.box for page in picture.pages]
    inked = A.coverage(2 * SIDE).getbbox()
    assert (picture.width, picture.height) == scan.size
    assert left <= 3100 + inked[0]
    assert top <= 900 + inked[1]
    assert right >= 3100 + inked[2]
    assert bottom >= 900 + inked[3]
    assert picture.pages[0].pixels.shape[1] >= 0.99 * (right - left)


def test_a_page_with_only_dust_is_blank():
    page = Image.new("L", (2480, 3508), 240)
    for n in range(40):
        ImageDraw.Draw(page).rectangle((61 * n, 83 * n, 61 * n + 2, 83 * n + 2), 0)
    with pytest.raises(NoShapesError):
        describe(decode(encode(page, "JPEG")))


def test_a_fine_stipple_is_not_dust():
    y, x = np.mgrid[:1536, :1536]
    assert decode(encode(Image.fromarray((x % 12 > 1) | (y % 12 > 1)))).pages[0].pixels.min() == 0


def test_small_far_dots_of_a_big_mark_are_kept():
    image = Image.new("L", (1500, 1500), 255)
    ImageDraw.Draw(image).ellipse((100, 100, 1000, 1000), 0)
    ImageDraw.Draw(image).ellipse((1400, 1400, 1415, 1415), 0)
    assert decode(encode(image)).pages[0].box[2] > 1415


@pytest.mark.parametrize("format", ["TIFF", "PDF", "MPO", "GIF", "PNG", "WEBP"])
def test_distinct_pages_lie_below_one_another(format):
    data = frames([WHITE, A.rgb, B.rgb, A.rgb], format, duration=100, lossless=True)
    picture = decode(data)
    assert (picture.width, picture.height) == (SIDE, 2 * SIDE)
    assert [page.box[1] // SIDE for page in picture.pages] == [0, 1]
    shown = np.asarray(preview(data, 2 * SIDE).convert("L"), float)
    assert np.abs(shown - np.vstack([A.grey, B.grey])).mean() < 3


def test_pages_that_are_all_blank_are_an_error():
    with pytest.raises(NoShapesError):
        decode(frames([WHITE, WHITE], "TIFF"))


def test_a_tiff_s_thumbnail_is_no_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(np.asarray(A.grey))
        writer.write(np.asarray(A.grey.reduce(2)), subfiletype=1)
    assert len(decode((tmp_path / "a.tif").read_bytes()).pages) == 1


def test_a_slide_show_keeps_every_slide_and_a_movement_a_few_frames():
    slides = [Mark(seed).grey for seed in range(12)]
    assert len(decode(frames(slides, "GIF", duration=500)).pages) == 12
    spin = [A.grey.rotate(6 * n, fillcolor=255) for n in range(40)]
    assert len(decode(frames(spin, "GIF", duration=40)).pages) == 8


def test_an_icon_gives_its_largest_size():
    assert decode(encode(A.transparent(), "ICO")).width == 128


def test_a_crop_is_in_the_picture_s_pixels():
    (page,) = decode(frames([A.rgb, B.rgb], "TIFF"), (10, SIDE + 20, 110, 9999)).pages
    assert page.box == (10, SIDE + 20, 110, 2 * SIDE)
    assert np.array_equal(page.pixels, B.rgb.crop((10, 20, 110, SIDE)))


@pytest.mark.parametrize("data", [A.svg(), A.pdf()], ids=["svg", "pdf"])
def test_a_crop_of_a_drawing_is_drawn_afresh(data):
    x, y = np.mean(A.polygons[0], axis=0)
    (page,) = decode(data, (x - 30, y - 30, x + 30, y + 30)).pages
    rows, columns, _ = page.pixels.shape
    assert min(rows, columns) > 250
    assert page.pixels[rows // 2, columns // 2].max() == 0


@pytest.mark.parametrize("crop", [(50, 0, 10, 10), (500, 0, 600, 10), (0, 0, 10), (0, 0, float("nan"), 5)])
def test_a_crop_that_holds_nothing_is_an_error(crop):
    with pytest.raises(InvalidArgumentError, match="crop"):
        decode(encode(A.rgb), crop)


def textures():
    y, x = np.mgrid[:1000, :1000]
    yield np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    yield np.hypot(x % 8 - 4, y % 8 - 4) > 5 * np.hypot(x - 500, y - 500) / 700
    yield np.hypot(x % 10 - 5, y % 10 - 5) > 3


@pytest.mark.parametrize("pixels", list(textures()), ids=["noise", "halftone", "10,000 dots"])
def test_a_texture_gives_a_description_of_ordinary_size(pixels):
    assert 1 <= len(describe(decode(encode(Image.fromarray(pixels), compress_level=1)))["objects"]) <= 64


STRIPS = [(0, 0, 40, 7016), (0, 0, 4961, 40), (4900, 0, 4961, 7016), (0, 6950, 4961, 7016)]


@pytest.mark.parametrize(("strips", "holes"), [(2, 0), (4, 0), (0, 2), (3, 2)])
def test_scanner_strips_and_punch_holes_are_not_ink(strips, holes):
    scan = A.page()
    for strip in STRIPS[:strips]:
        ImageDraw.Draw(scan).rectangle(strip, 20)
    for top in (2560, 4450)[:holes]:
        ImageDraw.Draw(scan).ellipse((210, top, 350, top + 140), 0)
    left, top, right, bottom = decode(encode(scan, "JPEG")).pages[0].box
    assert 3000 < left < right < 3200 + 2 * SIDE
    assert 800 < top < bottom < 1000 + 2 * SIDE


def test_a_scan_in_a_pdf_keeps_its_own_pixels():
    scan = A.page()
    (page,) = decode(encode(scan, "PDF", resolution=600)).pages
    scales = (scan.width / 595, scan.height / 842) * 2
    own = np.asarray(scan.crop([round(edge * scale) for edge, scale in zip(page.box, scales, strict=True)]))
    assert np.abs(page.pixels[..., 0] - own.astype(float)).mean() < 2
