"""SVG features that resvg draws wrongly without a word."""

import numpy as np
import pytest

from profidb.decoding import preview
from profidb.errors import ImageError

RING = '<circle cx="50" cy="50" r="30" fill="none" stroke="gold" stroke-width="4"/>'
GOLD = '<linearGradient id="Dégradé"><stop stop-color="gold"/></linearGradient>'


def drawn(body):
    disc = '<circle cx="50" cy="50" r="45" fill="navy"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{disc}{body}</svg>'
    return np.asarray(preview(svg.encode(), 100), float)


@pytest.mark.parametrize(
    "body",
    [
        '<g transform="scale(10)" stroke-width="4"><circle cx="5" cy="5" r="3" fill="none" stroke="gold" '
        'vector-effect="non-scaling-stroke"/></g>',
        '<circle transform="matrix(0 .1 -.1 0 50 50)" r="300" '
        'style="fill:none;stroke:gold;stroke-width:4px;vector-effect:non-scaling-stroke"/>',
        GOLD + RING.replace("gold", "url(#D%C3%A9grad%C3%A9)"),
        GOLD + '<style>[r="30"]{stroke:url("#D%C3%A9grad%C3%A9")}</style>' + RING.replace("gold", "red"),
        f'<defs><g id="é">{RING}</g></defs><use href="#%C3%A9"/>',
    ],
)
def test_it_is_drawn_as_its_plain_form(body):
    assert np.abs(drawn(body) - drawn(RING)).mean() < 0.5


@pytest.mark.parametrize(
    ("style", "named"), [("rotate:90deg", "property rotate"), ("stroke-width:calc(2px * 4)", "calc")]
)
def test_what_cannot_be_drawn_is_refused_by_name(style, named):
    with pytest.raises(ImageError, match=named):
        drawn(RING.replace("/>", f' style="{style}"/>'))
