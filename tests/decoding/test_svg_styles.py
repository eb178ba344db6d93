"""CSS and elements that design programs write, and that resvg alone would draw wrongly or not at all."""

import numpy as np
import pytest

from profidb.decoding import decode
from profidb.errors import ImageError

BOX = 'width="60" height="60"'
HTML = '<div xmlns="http://www.w3.org/1999/xhtml" style="{}">{}</div>'


def drawn(body):
    return decode(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 60">{body}</svg>'.encode())


def middle(body):
    pixels = drawn(body).pages[0].pixels
    return pixels[len(pixels) // 2, len(pixels) // 2].tolist()


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        ("rgb(0 128 0 / 50%)", (127, 191, 127)),
        ("rgb(0%, 50%, 0%)", (0, 128, 0)),
        ("hsl(0.3333turn 100% 25%)", (0, 128, 0)),
        ("hwb(120 0% 50%)", (0, 128, 0)),
        ("lab(46.28% -47.55 48.59)", (0, 128, 0)),
        ("oklch(0.5198 0.1769 142.5deg)", (0, 128, 0)),
        ("color(display-p3 0.216 0.494 0.131)", (0, 128, 0)),
        ("color(srgb none 0.5 none)", (0, 128, 0)),
        ("light-dark(green, var(--dark, white))", (0, 128, 0)),
        ("color-mix(in srgb, lime, black)", (0, 128, 0)),
        ("color-mix(in srgb, 25% currentColor, rgb(0 0 0))", (64, 0, 0)),
        ("color-mix(in hsl longer hue, red, blue)", (0, 255, 0)),
        ("rgb(from red g calc((r + 1) / 2) b)", (0, 128, 0)),
        ("hsl(from red calc(h + 240) s l)", (0, 0, 255)),
        ("device-cmyk(1 0 100% 0.5)", (0, 128, 0)),
        ("#008000 icc-color(press, 1, 0, 1, 0.5)", (0, 128, 0)),
        ("url(#missing) oklab(0.5198 -0.1403 0.1077)", (0, 128, 0)),
        ("RebeccaPurple", (102, 51, 153)),
        ("currentcolor", (255, 0, 0)),
        ("LinkText", (0, 0, 255)),
    ],
)
def test_every_colour_syntax(colour, expected):
    assert middle(f'<g color="red"><rect {BOX} fill="{colour}"/></g>') == pytest.approx(expected, abs=2)


GREEN = {
    "fallback declaration": f'<rect {BOX} style="fill:green;fill:future(1 2 3)"/>',
    "fallback attribute": f'<rect {BOX} fill="green" style="fill:future(1 2 3)"/>',
    "no colour at all": f'<g fill="green"><rect {BOX} fill="undefined"/></g>',
    "gradient stop": '<linearGradient id="g"><stop style="stop-color:hwb(120 0% 50%)"/></linearGradient>'
    f"<rect {BOX} fill=\"url('#g')\"/>",
    "scope": f'<rect {BOX} style="--c:red;fill:var(--c)"/><rect {BOX} style="--c:green;fill:var(--c)"/>',
    "inherited variable": "<style>:root{--a:red} g{--a:0 128 0;--b:rgb(var(--a))} rect{--a:red}</style>"
    f'<g><rect {BOX} fill="var(--b)"/></g>',
    "circular variable": f'<rect {BOX} style="--a:var(--b);--b:var(--a);fill:var(--a,green)"/>',
    "variable of a use": f'<symbol id="s"><rect {BOX} fill="var(--c,blue)"/></symbol>'
    '<use href="#s" style="--c:red"/><use href="#s" style="--c:green"/>',
    "specificity": f'<style>#a{{fill:green}} .b{{fill:red}}</style><rect id="a" class="b" {BOX}/>',
    "important": f'<style>rect{{fill:green!important}}</style><rect {BOX} style="fill:red"/>',
    "light mode": "<style>@media (prefers-color-scheme: light){rect{fill:green}}"
    f"@media (prefers-color-scheme: dark){{rect{{fill:red}}}}</style><rect {BOX}/>",
    "nested rules": f"<style>@layer a{{g{{rect:not(.b){{fill:green}}}}}}</style><g><rect {BOX}/></g>",
    "geometry": '<circle fill="green" style="cx:30px;cy:30px;r:20px"/>',
    "transform": '<rect width="9" height="9" fill="green" style="transform:translate(26px,26px)"/>',
    "fades in": "<style>@keyframes in{to{opacity:1}} rect{opacity:0;animation:in 1s forwards}</style>"
    f'<rect {BOX} fill="green"/>',
    "grows": '<circle cx="30" cy="30" fill="green">'
    '<animate attributeName="r" to="9" fill="freeze"/></circle>',
    "switch": f"<switch><foreignObject>{HTML.format('', 'A')}</foreignObject>"
    f'<rect {BOX} fill="green"/></switch>',
    "one language": f'<switch><rect systemLanguage="de" {BOX} fill="green"/></switch>',
    "nothing is lost": f'<rect {BOX} fill="green"/><flowRoot><flowPara/></flowRoot>'
    f"<foreignObject>{HTML.format('backdrop-filter:blur(2px)', '')}</foreignObject>"
    '<style>.off{display:none}</style><textArea class="off">A</textArea><defs><video/></defs>',
}


@pytest.mark.parametrize("name", GREEN)
def test_the_cascade(name):
    assert middle(GREEN[name]) == pytest.approx((0, 128, 0), abs=1)


def test_a_white_shape_on_a_disc_stays_white():
    disc = '<circle cx="30" cy="30" r="28" style="fill:{}"/><path d="M20 20h20L30 45z" style="fill:{}"/>'
    modern = drawn(disc.format("color(srgb 0 0 1)", "light-dark(#fff,#000)"))
    assert np.array_equal(modern.pages[0].pixels, drawn(disc.format("blue", "white")).pages[0].pixels)


DOUBLING = "".join(f"--v{n}:var(--v{n - 1}) var(--v{n - 1});" for n in range(1, 60))
REFUSED = {
    "<foreignObject>": f"<foreignObject>{HTML.format('', 'ACME')}</foreignObject>",
    "<foreignObject> element": f"<foreignObject>{HTML.format('background:conic-gradient(red,blue)', '')}"
    "</foreignObject>",
    "<flowRoot>": '<defs><flowRoot id="f"><flowPara>ACME</flowPara></flowRoot></defs><use href="#f"/>',
    "<font>": '<font><font-face font-family="Brand"/><glyph unicode="A" d="M0 0h9v9z"/></font>'
    '<g style="font-family:Brand"><text>A</text></g>',
    "<meshgradient>": f'<meshgradient id="m"/><rect {BOX} style="fill:url(#m)"/>',
    "never read": f'<rect {BOX} fill="url(other.svg#g)"/>',
    "clip-path: circle": f'<rect {BOX} style="clip-path:circle(40%)"/>',
    "not a known colour": f'<rect {BOX} fill="color(--press 1 0 0 0)"/>',
    "more work than the limit": f'<rect {BOX} style="--v0:red;{DOUBLING}fill:var(--v59)"/>',
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_drawn_is_named(reason):
    with pytest.raises(ImageError, match=reason):
        drawn(REFUSED[reason])
