"""Made-up marks that widen a register's gallery: general icons, plain and as filed, and scattered shapes."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from PIL import Image

from benchmarks.drawings import STYLE_WORDS, Drawing, Iconify
from benchmarks.retrieval.arrangements import arranged, arrangements, cluttered
from benchmarks.retrieval.filings import filing
from benchmarks.retrieval.lettering import DEFAULT_FONTS, Letterer
from benchmarks.retrieval.shapes import PIECES

ICONS, FILINGS, SCATTERINGS = 1800, 300, 300
# Benchmarks ask for drawings from these sets, so nothing is fitted on them.
_TESTED_SETS = ("openmoji", "fxemoji", "emojione")


def icons(rng: Random) -> Iterator[Image.Image]:
    """One drawing of each of many things; the last few on badges and beside made-up names."""
    iconify, letterer = Iconify(), Letterer(DEFAULT_FONTS, rng)
    sets = [name for name in iconify.general_sets() if not name.startswith(_TESTED_SETS) and "flag" not in name]
    things: dict[str, list[Drawing]] = {}
    for drawing in iconify.distinct(sets):
        words = [word for word in drawing.name.split("-") if not STYLE_WORDS.fullmatch(word)]
        if len(words) == 1 and "<animate" not in drawing.body:
            things.setdefault(words[0], []).append(drawing)
    commonest = sorted(things, key=lambda name: -len(things[name]))
    for name in commonest[:ICONS]:
        yield rng.choice(things[name]).on_paper()
    for name in rng.sample(commonest[:ICONS], FILINGS):
        yield filing(rng.choice(things[name]), rng, letterer).convert("RGB")


def scatterings(rng: Random) -> Iterator[Image.Image]:
    letterer = Letterer(DEFAULT_FONTS, rng)
    for places in islice(arrangements(rng), SCATTERINGS):
        pieces = rng.sample(list(PIECES), rng.randint(1, 2))
        image = cluttered(places, pieces, rng, letterer) if rng.random() < 0.4 else arranged(places, pieces, rng)
        yield image.convert("RGB")
