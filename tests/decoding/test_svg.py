import base64
import gzip
from functools import partial

import numpy as np
import pytest
import resvg_py

from profidb.decoding import decode
from profidb.errors import ImageError
from tests.decoding.saved import Mark
from tests.marks import encode

DISC = '<circle cx="50" cy="50" r="40"/>'


def svg(body, root='viewBox="0 0 100 100"', before=""):
    return f'{before}<svg xmlns="http://www.w3.org/2000/svg" {root}>{body}</svg>'.encode()


def pixels(data):
    return decode(data).pages[0].pixels


def embedded(data):
    return f'<image width="100" height="100" href="data:;base64,{base64.b64encode(data).decode()}"/>'


@pytest.fixture
def no_fonts(monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))


SAME_DISC = {
    "from a web page": f'\n <svg viewBox="0 0 100 100" a:b="c"><defs><g id="d">{DISC}</g></defs>'
    '<use xlink:href="#d"/></svg>'.encode(),
    "utf-16": svg(DISC).decode().encode("utf-16"),
    "shift jis": svg(f"<title>商標</title>{DISC}", before='<?xml version="1.0" encoding="Shift_JIS"?>')
    .decode()
    .encode("shift_jis"),
    "entities": svg('<circle cx="&c;" cy="&c;" r="40"/>', before='<!DOCTYPE svg [<!ENTITY c "50">]>'),
    "long comment": svg(DISC, before=f"<!-- {'licence ' * 20_000} -->"),
    "percentages": svg(
        '<circle cx="50%" cy="50%" r="40"/>', 'width="100%" height="100%" viewBox="0 0 100 100"'
    ),
    "css variable": svg(f'<g fill="red" style="--ink: #000; fill: var(--ink, blue)">{DISC}</g>'),
    "web font": svg(f'<style>@import url("fonts.css");</style>{DISC}'),
    "hidden template": svg(f'<g display="none"><image href="sketch.png"/></g>{DISC}'),
    "nested to the limit": svg("<g>" * 195 + DISC + "</g>" * 195),
}


@pytest.mark.parametrize("name", SAME_DISC)
def test_other_spellings_draw_the_same(name):
    assert np.array_equal(pixels(SAME_DISC[name]), pixels(svg(DISC)))


def test_units_give_the_picture_s_size():
    picture = decode(svg(DISC, 'width="2in" height="72pt" viewBox="0 0 200 100"'))
    assert (picture.width, picture.height) == (192, 96)


@pytest.mark.parametrize(("x", "radius"), [(-300, 40), (3, 2), (9000, 2000)])
def test_a_drawing_without_a_size_is_found_whole(x, radius):
    dark = pixels(svg(f'<circle cx="{x}" cy="{x}" r="{radius}"/>', ""))[..., 0] < 128
    width, height = dark.any(axis=0).sum(), dark.any(axis=1).sum()
    assert min(width, height) > 250
    assert dark.sum() / (width * height) == pytest.approx(np.pi / 4, abs=0.01)


@pytest.mark.parametrize("font", ["", 'font-family="No Such Font"', 'style="font: bold 30px Missing"'])
def test_text_is_drawn_on_a_machine_with_no_fonts(no_fonts, font):
    assert (pixels(svg(f'<text y="50" font-size="30" {font}>Acmé</text>')) < 128).mean() > 0.05


def test_text_that_no_font_covers_is_refused(no_fonts):
    with pytest.raises(ImageError, match="no installed font"):
        decode(svg('<text y="50">商標</text>'))


@pytest.mark.parametrize("inner", [encode(Mark(1).rgb), Mark(1).svg()], ids=["png", "svg"])
def test_embedded_images_are_drawn(inner):
    assert pixels(svg(embedded(inner))).min() == 0


def test_a_damaged_embedded_image_is_an_error():
    with pytest.raises(ImageError, match="truncated"):
        decode(svg(DISC + embedded(encode(Mark(1).rgb)[:300])))


@pytest.mark.parametrize(
    "link",
    [
        '<image href="{}" width="99" height="99"/>',
        '<image xmlns:x="http://www.w3.org/1999/xlink" x:href="file://{}" width="99" height="99"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="9" height="9" filter="url(#f)"/>',
        '<use href="{}#a"/>',
        '<style>@import "{}";</style>',
    ],
)
@pytest.mark.parametrize("wrap", [svg, lambda body: svg(embedded(svg(body)))], ids=["direct", "embedded"])
def test_other_files_are_never_read(tmp_path, link, wrap):
    Mark(1).rgb.save(tmp_path / "private.png")
    with pytest.raises(ImageError, match="never read"):
        decode(wrap(link.format(tmp_path / "private.png")))


@pytest.mark.parametrize(
    "body",
    [
        '<image id="a" href="#a" width="99" height="99"/>',
        '<filter id="f"><feImage href="#a"/></filter><rect width="99" height="99" filter="url(#f)"/>',
        '<image style="display:none" href="./#a" width="99" height="99"/>',
    ],
)
def test_a_link_that_is_let_through_cannot_name_a_file(tmp_path, monkeypatch, body):
    Mark(1).rgb.save(tmp_path / "#a", "PNG")
    monkeypatch.chdir(tmp_path)
    assert pixels(svg(body)).min() == 255


def doubling(pattern):
    return "".join(pattern.format(n=n, m=n - 1) for n in range(1, 40))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (svg("<g>" * 100_000 + "</g>" * 100_000), "nested deeper"),
        (svg("".join(f'<use id="u{n}" href="#u{n - 1}"/>' for n in range(300))), "nested deeper"),
        (
            svg('<g id="g0"/>' + doubling('<g id="g{n}"><use href="#g{m}"/><use href="#g{m}"/></g>')),
            "elements",
        ),
        (
            svg(
                "&e39;",
                before=f"""<!DOCTYPE svg [<!ENTITY e0 "a">{doubling('<!ENTITY e{n} "&e{m};&e{m};">')}]>""",
            ),
            "expands",
        ),
        (svg("&e;", before='<!DOCTYPE svg [<!ENTITY e SYSTEM "other.txt">]>'), "never read"),
        (gzip.compress(svg(" " * 2**25), 1), "expands"),
        (
            svg('<pattern id="p" width="9000" height="9000"/><rect width="99" height="99" fill="url(#p)"/>'),
            "pattern",
        ),
        (svg(DISC)[:-10], "damaged or truncated"),
    ],
    ids=["groups", "use chain", "use doubling", "entities", "external entity", "svgz", "pattern", "cut"],
)
def test_past_a_limit_it_is_refused(data, reason):
    with pytest.raises(ImageError, match=reason):
        decode(data)
