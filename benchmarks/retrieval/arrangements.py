"""Arrangements of plain shapes, where only the layout tells one mark from another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from benchmarks.retrieval.layers import BLACK, dark, flattened, joined, overlaid, resized, trimmed
from benchmarks.retrieval.lettering import Letterer
from benchmarks.retrieval.shapes import PIECES, drawn, framed

Places = NDArray[np.complex128]  # centres of the shapes as x + iy, within the unit circle

REACH = 200  # pixels from the middle of a drawing to its farthest shape
LEAST_SPACING = 0.27  # between centres; any closer and the shapes would be specks
LEAST_DIFFERENCE = 0.06  # RMS over sorted distances, or two arrangements would both be right answers


def _lattice(rng: Random) -> list[complex]:
    """Some cells of a square or triangular grid, half the time symmetric."""
    down = rng.choice([1j, 0.5 + 0.866j])
    cells = [x + y * down for x in range(-4, 5) for y in range(-2, 3) if abs(x + y * down) < 2.7]
    chosen = rng.sample(cells, rng.randint(3, 9))
    if rng.random() < 0.5:
        chosen = chosen[:6] + [-cell.conjugate() for cell in chosen[:6]]
    return list(dict.fromkeys(chosen))


def _wheel(rng: Random) -> list[complex]:
    """One to three shapes repeated about a centre, which may hold another."""
    arms = rng.randint(2, 5)
    arm = [rng.uniform(0.35, 1) * np.exp(1j * rng.uniform(0, 6.3)) for _ in range(rng.randint(1, 3))]
    return [place * np.exp(2j * np.pi * i / arms) for place in arm for i in range(arms)] + [0j] * rng.randint(
        0, 1
    )


def _trail(rng: Random) -> list[complex]:
    """Shapes along a path that curls, waves or zigzags."""
    heading, bend, sway, places = 0.0, rng.uniform(0, 0.8), rng.uniform(0, 1.5), [0j]
    for step in range(rng.randint(3, 8)):
        heading += bend + sway * (-1) ** step
        places.append(places[-1] + np.exp(1j * heading) * rng.uniform(1, 1.5))
    return places


def _constellation(rng: Random) -> list[complex]:
    return [complex(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(rng.randint(4, 10))]


def _distances(places: Places) -> NDArray[np.float64]:
    return np.sort(np.abs(places[:, None] - places)[np.triu_indices(len(places), 1)])


def arrangements(rng: Random) -> Iterator[Places]:
    """Arrangements of three to twelve places, no two alike under turning, mirroring and scaling."""
    earlier: dict[int, list[NDArray[np.float64]]] = defaultdict(list)
    refused = 0
    while refused < 10_000:
        refused += 1
        places = np.array(rng.choice([_lattice, _lattice, _wheel, _trail, _constellation])(rng))
        if not 3 <= len(places) <= 12:
            continue
        places = (places - places.mean()) / np.abs(places - places.mean()).max()
        distances, rivals = _distances(places), earlier[len(places)]
        if distances[0] > LEAST_SPACING and all(
            np.sqrt(np.mean((distances - rival) ** 2)) > LEAST_DIFFERENCE for rival in rivals
        ):
            rivals.append(distances)
            refused = 0
            yield places


def arranged(places: Places, pieces: Sequence[str], rng: Random) -> Image.Image:
    return _page(_layer(places, pieces, rng), rng)


def cluttered(places: Places, pieces: Sequence[str], rng: Random, letterer: Letterer) -> Image.Image:
    """The arrangement with one or two of: a shape missing, dust, a word, a frame."""
    kinds = ["dust", "word", "frame"] + ["missing"] * (len(places) > 6)
    clutter = rng.sample(kinds, rng.randint(1, 2))
    layer = _layer(places, pieces, rng, rng.randrange(len(places)) if "missing" in clutter else None)
    for _ in range(rng.randint(1, 3) if "dust" in clutter else 0):
        speck = (rng.randrange(layer.width), rng.randrange(layer.height))
        ImageDraw.Draw(layer).circle(speck, rng.uniform(2.5, 6), BLACK)
    if "frame" in clutter:
        layer = trimmed(framed(layer, rng, BLACK))
    if "word" in clutter:
        name = letterer.name(rng.uniform(70, 120), BLACK)
        layer = joined(layer, name, rng.choice(["below", "below", "above", "right"]), rng.uniform(25, 60))
    return _page(layer, rng)


def _layer(places: Places, pieces: Sequence[str], rng: Random, missing: int | None = None) -> Image.Image:
    radius = REACH * min(0.3, _distances(places)[0] * rng.uniform(0.33, 0.4))
    if rng.random() < 0.5:
        places = rng.choice([places, places.conj()]) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    colours = rng.choice([[BLACK], [dark(rng)], [dark(rng) for _ in range(3)]])
    line = radius / 5 if rng.random() < 0.1 else None
    layer = Image.new("RGBA", (3 * REACH, 3 * REACH))
    for number, place in enumerate(places * REACH):
        if number != missing:
            piece = drawn(PIECES[rng.choice(pieces)], radius, rng.choice(colours), line)
            layer = overlaid(layer, piece, place.real + rng.gauss(0, 2.5), place.imag + rng.gauss(0, 2.5))
    return trimmed(layer)


def _page(layer: Image.Image, rng: Random) -> Image.Image:
    return resized(flattened(layer, rng.randint(8, 50)), round(max(layer.size) * rng.uniform(0.5, 0.75)))
