"""Writes a benchmark: gallery/, queries/TASK/ and truth.json, which names each query's one right answer."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from random import Random

from PIL import Image

from benchmarks.drawings import DEVICE_SETS, Drawing, Iconify
from benchmarks.retrieval.arrangements import arranged, arrangements, cluttered
from benchmarks.retrieval.filings import composite, filing, mask_of
from benchmarks.retrieval.layers import flattened
from benchmarks.retrieval.lettering import Letterer
from benchmarks.retrieval.pairs import Brands, is_device
from benchmarks.retrieval.reproduction import altered
from benchmarks.retrieval.shapes import PIECES

TASKS = (
    "redrawn",
    "colour",
    "lockup",
    "wild",
    "filed",
    "altered",
    "composite",
    "part",
    "layout",
    "cluttered",
)
# Of the gallery images that answer no query, the share that are filings, and likewise composites and
# arrangements. Without them, knowing a query's style would be enough to shorten the search.
DECOY_SHARE = 0.1


def build(
    out: Path, iconify: Iconify, *, gallery: int, queries: int, seed: int, fonts: Sequence[Path]
) -> None:
    """`gallery` images, and `queries` for each task. `out` must be empty, and stays so if this fails."""
    spare = gallery - len(TASKS) * queries
    if spare < 0:
        raise ValueError(f"the gallery needs at least {len(TASKS) * queries} images to answer every query")
    decoys = round(DECOY_SHARE * spare)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as draft:
        builder = _Builder(Path(draft), iconify, seed, fonts, gallery + len(TASKS) * queries)
        builder.real_pairs(queries)
        builder.restyled_marks(queries)
        builder.devices_in_the_gallery(queries, decoys)
        builder.layouts(queries, decoys)
        builder.plain_marks(spare - 3 * decoys)
        for name in ("gallery", "queries"):
            Path(draft, name).rename(out / name)
    (out / "truth.json").write_text(json.dumps({task: builder.truth[task] for task in TASKS}, indent=1))


def _take[T](items: Iterator[T], count: int, what: str) -> list[T]:
    taken = list(islice(items, count))
    if len(taken) < count:
        raise ValueError(f"there are only {len(taken)} {what} for the {count} needed; choose a smaller size")
    return taken


class _Builder:
    def __init__(self, out: Path, iconify: Iconify, seed: int, fonts: Sequence[Path], files: int) -> None:
        self.truth: dict[str, dict[str, str]] = defaultdict(dict)
        self._out, self._rng = out, Random(seed)
        self._brands = Brands(iconify, self._rng)
        self._letterer = Letterer(fonts, self._rng)
        figures = list(iconify.distinct(sorted(DEVICE_SETS)))
        self._rng.shuffle(figures)
        self._figures = filter(is_device, figures)
        # Names are random, so that breaking ties by name favours nothing.
        self._numbers = iter(self._rng.sample(range(10**6), files))

    def real_pairs(self, count: int) -> None:
        """The scarcest kind of pair picks its brands first."""
        for lockup, mark in _take(self._brands.lockups(), count, "lockups"):
            self._ask("lockup", flattened(lockup.render(512), 12), mark.on_paper())
        for task, pairs in (("redrawn", self._brands.redrawn), ("colour", self._brands.coloured)):
            for drawing, mark in _take(pairs(), count, f"{task} pairs"):
                self._ask(task, drawing.on_paper(self._rng.randint(200, 360)), mark.on_paper())

    def restyled_marks(self, count: int) -> None:
        rng, letterer, marks = self._rng, self._letterer, self._brands.devices()
        redrawn = _take(self._brands.redrawn(), count // 2, "redrawn pairs")
        same = [(mark, mark) for mark in _take(marks, count - len(redrawn), "brands")]
        for drawing, mark in redrawn + same:
            self._ask("wild", filing(drawing, rng, letterer), mark.on_paper())
        for mark in _take(marks, count, "brands"):
            self._ask("altered", altered(mask_of(mark, 300), rng), mark.on_paper())
        for mark in _take(marks, count, "brands"):
            self._ask("composite", self._composite(mark), mark.on_paper())

    def devices_in_the_gallery(self, count: int, decoys: int) -> None:
        """Half are brands and half figurative drawings; none is also in the gallery bare."""
        rng, letterer = self._rng, self._letterer
        devices = chain.from_iterable(zip(self._brands.devices(), self._figures, strict=False))
        for device in _take(devices, count, "devices"):
            self._ask("filed", filing(device, rng, letterer), filing(device, rng, letterer))
        for device in _take(devices, count, "devices"):
            self._ask("part", device.on_paper(), self._composite(device))
        for device in _take(devices, decoys, "devices"):
            self._save(filing(device, rng, letterer), "gallery")
        for device in _take(devices, decoys, "devices"):
            self._save(self._composite(device), "gallery")

    def layouts(self, count: int, decoys: int) -> None:
        rng = self._rng
        layouts = _take(arrangements(rng), 2 * count + decoys, "distinct arrangements")
        rng.shuffle(layouts)  # the simple ones are used up first
        for number, places in enumerate(layouts):
            pieces = rng.sample(list(PIECES), 4)
            stored, asked = arranged(places, pieces[: rng.randint(1, 2)], rng), pieces[rng.randint(2, 3) :]
            if number < count:
                self._ask("layout", arranged(places, asked, rng), stored)
            elif number < 2 * count:
                self._ask("cluttered", cluttered(places, asked, rng, self._letterer), stored)
            else:
                self._save(stored, "gallery")

    def plain_marks(self, count: int) -> None:
        for mark in _take(chain(self._brands.marks(), self._figures), count, "marks for the gallery"):
            self._save(mark.on_paper(), "gallery")

    def _composite(self, device: Drawing) -> Image.Image:
        [companion] = _take(self._figures, 1, "devices")
        return composite(device, companion, self._rng, self._letterer)

    def _ask(self, task: str, query: Image.Image, answer: Image.Image) -> None:
        self.truth[task][self._save(query, f"queries/{task}")] = self._save(answer, "gallery")

    def _save(self, image: Image.Image, folder: str) -> str:
        is_jpeg = image.format == "JPEG"
        path = self._out / folder / f"{next(self._numbers):06}.{'jpg' if is_jpeg else 'png'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, **({"quality": "keep"} if is_jpeg else {"compress_level": 3}))
        return path.name
