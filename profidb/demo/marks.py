"""The sample marks. Their designs, names and owners are invented; the canvas runs from -200 to 200."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import resvg_py

from profidb.demo import shapes as s
from profidb.explain.fonts import FONT_FOLDER
from profidb.models import Mode

SIDE = 480


class Search(NamedTuple):
    caption: str  # what it shows
    mode: Mode
    key: str | None = None  # the query is a sample mark, or else typed words
    words: str | None = None

    @property
    def name(self) -> str:
        return self.key or self.words or ""


# None types a subject: that would download the model's text half, which nothing else here needs.
SEARCHES = (
    Search("A device inside bigger marks", "overall", "kestrel"),
    Search("The same arrangement in other shapes", "layout", "ascenda"),
    Search("Outline against solid", "overall", "vulpa-line"),
    Search("A typed name finds logos and word marks that sound like it", "words", words="Brewlin"),
    Search("A logo's lettering is read, and finds word marks", "overall", "nomiq"),
    Search("Other drawings of the same thing", "subject", "windlark"),
    Search("The same colours in other shapes", "colour", "tidewick"),
)
QUERIES = tuple(search.key for search in SEARCHES if search.key)

WORD_MARKS = {
    "BREWLINE": [30],
    "BRULIN COFFEE": [30, 43],
    "NOMIK": [9],
    "NOMIQUE GROUP": [35, 42],
    "FOXMORE": [32],
}

# Vienna classification of figurative elements.
STARS, SUN, DROPS, LIGHTNING, FOXES, BIRDS = (
    "01.01.05",
    "01.03.01",
    "01.15.15",
    "01.15.03",
    "03.01.08",
    "03.07.16",
)
LEAVES, MOUNTAINS, CUPS, BOATS, SHIELDS = "05.03.13", "06.01.02", "11.03.04", "18.03.02", "24.01.05"
CROWNS, CIRCLE, CIRCLES, TRIANGLES, SQUARE = "24.09.02", "26.01.01", "26.01.06", "26.03.04", "26.04.01"
SQUARES, POLYGONS, WAVES, LETTERS = "26.04.09", "26.05.08", "26.11.13", "27.05.01"


@dataclass(frozen=True)
class DemoMark:
    key: str
    metadata: dict[str, Any]
    svg: str

    def png(self) -> bytes:
        return resvg_py.svg_to_bytes(
            self.svg, background=s.WHITE, skip_system_fonts=True, font_dirs=[str(FONT_FOLDER)]
        )


def demo_marks() -> list[DemoMark]:
    return [*_arrangements(), *_kestrels(), *_foxes(), *_rings(), *_boats_and_peaks(), *_bystanders()]


def _mark(name: str, nice: list[int], vienna: list[str], *body: str) -> DemoMark:
    drawing = "".join(body)
    lettering = [LETTERS] if "<text" in drawing else []
    metadata = {"name": name, "owner": f"{name.split()[0]} Ltd", "nice": nice, "vienna": vienna + lettering}
    canvas = f'width="{SIDE}" height="{SIDE}" viewBox="-200 -200 400 400"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {canvas}>{drawing}</svg>'
    return DemoMark(name.lower().replace(" ", "-"), metadata, svg)


def _arrangements() -> list[DemoMark]:
    sweep = [(-138, 108, 19), (-72, 116, 24), (4, 96, 30), (74, 36, 37), (112, -74, 48), (-52, -44, 27)]
    rosette = [(0, 0, 46), *s.around(6, 116, 40)]
    stack = [(0, -100, 42), (-58, 0, 42), (58, 0, 42), (-116, 100, 42), (0, 100, 42), (116, 100, 42)]
    warm, cool = [s.GOLD, s.ORANGE, s.RED, s.ROSE, s.PLUM, s.NAVY], [s.SKY, s.BLUE, s.TEAL]
    return [
        _mark("Ascenda", [35, 36], [CIRCLES], s.arrange(s.disc, sweep, warm)),
        _mark("Stellivo", [41], [STARS], s.arrange(s.star, sweep, [s.NAVY] * 4 + [s.GOLD, s.BLUE])),
        _mark("Pixelorn", [9, 42], [SQUARES], s.place(s.arrange(s.tile, sweep, cool), flip=True)),
        _mark(
            "Hexmere", [1], [POLYGONS], s.place(s.arrange(s.hexagon, sweep, [s.LIME, s.GREEN]), 0, 0, 92, 60)
        ),
        _mark("Florabel", [31], [CIRCLES], s.arrange(s.disc, rosette, [s.GOLD] + [s.ROSE, s.PLUM] * 3)),
        _mark("Combwell", [30], [POLYGONS], s.arrange(s.hexagon, rosette, [s.BROWN] + [s.GOLD] * 6)),
        _mark("Septara", [39], [STARS], s.arrange(s.star, rosette, [s.RED] + [s.NAVY] * 6)),
        _mark(
            "Terrazon",
            [37],
            [TRIANGLES],
            s.arrange(s.triangle, stack, [s.GOLD] + [s.ORANGE] * 2 + [s.RED] * 3),
        ),
        _mark("Gemlyn", [14], [SQUARES], s.arrange(s.diamond, stack, cool)),
        _mark(
            "Vinaro",
            [33],
            [CIRCLES],
            s.place(s.arrange(s.disc, stack, [s.PLUM]), 0, -44, 76, 180),
            s.word("Vinaro", s.INK, 0, 146, 84, s.SERIF),
        ),
    ]


def _kestrels() -> list[DemoMark]:
    white = s.path(s.KESTREL, s.WHITE)
    return [
        _mark("Kestrel", [39], [BIRDS], s.place(s.path(s.KESTREL, s.TEAL), size=150)),
        _mark(
            "Aerolune Post",
            [38, 39],
            [BIRDS, CIRCLE],
            s.place(s.disc(s.NAVY), size=180),
            s.place(s.ring(s.GOLD, 4), size=114),
            s.curved_word("AEROLUNE", s.WHITE, 146, 38),
            s.curved_word("POST", s.GOLD, 146, 38, below=True),
            s.place(white, size=72),
        ),
        _mark(
            "Swiftano",
            [12, 39],
            [BIRDS],
            s.place(s.path(s.KESTREL, s.RED), 0, -50, 96, flip=True),
            s.word("SWIFTANO", s.NAVY, 0, 128, 54),
        ),
        _mark(
            "Pipwing",
            [9, 38],
            [BIRDS, SQUARE],
            s.place(s.tile(s.PLUM), size=184),
            s.place(white, 0, 0, 104, -25),
        ),
        _mark("Kestrel Line", [25], [BIRDS], s.place(s.line(s.KESTREL, s.ORANGE, 7), size=146)),
    ]


def _foxes() -> list[DemoMark]:
    return [
        _mark(
            "Vulpa Line",
            [25],
            [FOXES],
            s.place(s.line(s.FOX, s.INK, 7) + s.path(s.FOX_EYES, s.INK), size=144),
        ),
        _mark("Vulpa", [25, 28], [FOXES], s.place(s.fox(s.ORANGE), size=150)),
        _mark(
            "Renwick Rovers",
            [41],
            [FOXES, SHIELDS],
            s.place(s.shield(s.GREEN), size=176),
            s.word("RENWICK", s.GOLD, 0, -84, 42),
            s.place(s.fox(s.WHITE, s.GREEN), 0, 40, 84),
        ),
        _mark(
            "Foxmoor",
            [32],
            [FOXES],
            s.place(s.fox(s.RED), 0, -52, 92),
            s.word("Foxmoor", s.BROWN, 0, 132, 82, s.SERIF),
        ),
    ]


def _rings() -> list[DemoMark]:
    five, chain = s.around(5, 98, 70), [(-92, 52, 68), (0, 0, 68), (92, -52, 68)]
    bright = [s.RED, s.GOLD, s.LIME, s.SKY, s.PLUM]
    return [
        _mark("Quintal", [35, 41], [CIRCLES], s.place(s.arrange(s.ring, five, bright), y=8)),
        _mark("Pentalink", [6], [CIRCLES], s.place(s.arrange(s.ring, five, [s.INK]), y=-8, turn=36)),
        _mark(
            "Unisono",
            [36, 45],
            [CIRCLES],
            s.place(s.arrange(s.ring, five, [s.BLUE]), 0, -44, 68),
            s.word("UNISONO", s.NAVY, 0, 142, 58),
        ),
        _mark(
            "Orbelle",
            [3, 14],
            [CIRCLES, SQUARE],
            s.place(s.tile(s.ROSE), size=184),
            s.place(s.arrange(s.ring, five, [s.WHITE]), 0, 6, 72),
        ),
        _mark("Trivex Chain", [7], [CIRCLES], s.arrange(s.ring, chain, [s.TEAL, s.NAVY, s.ORANGE])),
    ]


def _boats_and_peaks() -> list[DemoMark]:
    return [
        _mark("Marivo", [12, 39], [BOATS], s.place(s.boat(s.BLUE, s.SKY, s.NAVY), size=148)),
        _mark(
            "Saltreach Yachts",
            [39, 41],
            [BOATS, CIRCLE],
            s.place(s.ring(s.RED, 6), size=174),
            s.curved_word("SALTREACH", s.NAVY, 134, 36),
            s.place(s.boat(s.RED, s.GOLD, s.NAVY), 0, 22, 90, flip=True),
        ),
        _mark("Windlark", [39], [BOATS, WAVES], s.place(s.schooner(s.BROWN, s.TEAL), size=160)),
        _mark("Alpenor", [25, 28], [MOUNTAINS, SUN], s.place(s.peaks(s.NAVY, s.ORANGE), y=10, size=156)),
        _mark(
            "Highfell Water",
            [32],
            [MOUNTAINS, SUN],
            s.place(s.peaks(s.TEAL, s.GOLD), 0, -34, 112),
            s.word("HIGHFELL", s.NAVY, 0, 112, 56),
        ),
    ]


def _bystanders() -> list[DemoMark]:
    bolt, leaf = s.place(s.path(s.BOLT, s.GOLD), size=116), s.path(s.LEAF, s.LIME)
    return [
        _mark("Sylvane", [3, 5], [LEAVES], s.place(leaf, size=146)),
        _mark(
            "Greenholt",
            [29, 31],
            [LEAVES],
            s.place(leaf, 0, -50, 86, 20),
            s.word("greenholt", s.GREEN, 0, 120, 60),
        ),
        _mark("Voltique", [9, 11], [LIGHTNING, POLYGONS], s.place(s.hexagon(s.INK), size=160), bolt),
        _mark("Aquenna", [11, 32], [DROPS], s.place(s.path(s.DROP, s.SKY), size=154)),
        _mark("Tidewick", [43], [WAVES], s.place(s.waves([s.SKY, s.BLUE, s.NAVY]), size=156)),
        _mark(
            "Brewlyn",
            [30, 43],
            [CUPS],
            s.place(s.cup(s.BROWN, s.ORANGE), 0, -44, 104),
            s.word("Brewlyn", s.BROWN, 0, 136, 80, s.SERIF),
        ),
        _mark(
            "Regalis",
            [14, 43],
            [CROWNS],
            s.place(s.path(s.CROWN, s.GOLD), 0, -42, 102),
            s.word("REGALIS", s.PLUM, 0, 122, 68, s.SERIF),
        ),
        _mark("Nomiq", [9, 42], [], s.word("nomiq", s.BLUE, 0, 28, 96)),
    ]
