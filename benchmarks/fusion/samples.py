"""Made-up marks that widen a register's gallery. They come in groups, each of which shows one thing."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from random import Random

from PIL import Image, ImageOps

from benchmarks.drawings import STYLE_WORDS, Drawing, Iconify
from benchmarks.fit.samples import word
from benchmarks.retrieval.arrangements import arranged, arrangements, cluttered
from benchmarks.retrieval.filings import filing
from benchmarks.retrieval.layers import BLACK, WHITE, dark, flattened, joined, light
from benchmarks.retrieval.lettering import DEFAULT_FONTS, Letterer
from benchmarks.retrieval.shapes import PIECES

THINGS, NAMES, SCATTERINGS = 600, 150, 200
# Benchmarks ask for drawings from these sets, so nothing is fitted on them.
_TESTED_SETS = ("openmoji", "fxemoji", "emojione")

Group = tuple[str, str, list[Image.Image]]  # its kind, what it shows, and the pictures


def groups(rng: Random) -> Iterator[Group]:
    letterer, things = Letterer(DEFAULT_FONTS, rng), things_drawn()
    for name, (plain, coloured) in things.items():
        yield "thing", name, _drawings(plain, coloured, rng, letterer)
    for _ in range(NAMES):
        text, device = word(rng, rng.randint(3, 8)), rng.choice(rng.choice(list(things.values()))[0])
        yield "name", text, _letterings(text, device, rng, letterer)
    for places in islice(arrangements(rng), SCATTERINGS):
        pieces = rng.sample(list(PIECES), rng.randint(1, 2))
        crowded = rng.random() < 0.4
        yield (
            "scattering",
            "",
            [cluttered(places, pieces, rng, letterer) if crowded else arranged(places, pieces, rng)],
        )


def things_drawn() -> dict[str, tuple[list[Drawing], list[Drawing]]]:
    """The things that most designers have drawn, each with its one-colour and its coloured drawings."""
    iconify = Iconify()
    sets = [
        name for name in iconify.general_sets() if not name.startswith(_TESTED_SETS) and "flag" not in name
    ]
    things: dict[str, tuple[list[Drawing], list[Drawing]]] = defaultdict(lambda: ([], []))
    for drawing in iconify.distinct(sets):
        words = [word for word in drawing.name.split("-") if not STYLE_WORDS.fullmatch(word)]
        if len(words) == 1 and "<animate" not in drawing.body:
            things[words[0]][bool(iconify.sets[drawing.prefix].get("palette"))].append(drawing)
    ranked = sorted(
        things, key=lambda name: -min(len(things[name][0]), 12) * (1 + min(len(things[name][1]), 3))
    )
    return {name: things[name] for name in ranked[:THINGS]}


def _drawings(
    plain: list[Drawing], coloured: list[Drawing], rng: Random, letterer: Letterer
) -> list[Image.Image]:
    """By several designers; one of the drawings also light on dark, or as a filing beside a made-up name."""
    first, second = rng.choice(plain), rng.choice(plain)
    if rng.random() < 0.6:
        restyled = filing(first, rng, letterer)
    else:
        restyled = ImageOps.colorize(first.on_paper().convert("L"), light(rng), dark(rng))
    return [first.on_paper(), second.on_paper(), rng.choice(coloured or plain).on_paper(), restyled]


def _letterings(text: str, device: Drawing, rng: Random, letterer: Letterer) -> list[Image.Image]:
    """One name in three typefaces: plain, light on dark, and beside a device."""
    banner = ImageOps.colorize(
        flattened(letterer.line(text.upper(), 60, BLACK), 30).convert("L"), WHITE, dark(rng)
    )
    beside = joined(
        device.render(110), letterer.line(text, 70, dark(rng)), rng.choice(["right", "below"]), 15
    )
    return [flattened(letterer.line(text.title(), 60, dark(rng)), 10), banner, flattened(beside, 10)]
