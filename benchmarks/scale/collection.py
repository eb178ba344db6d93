"""Marks as files, in numbered batches that collections of every size share.

The real marks come first, as they are. Each further one is a varied real mark, set beside or below an icon
or another varied real mark.
"""

import json
import random
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps
from tqdm import tqdm

from benchmarks.drawings import Drawing, Iconify
from benchmarks.peers import cropped

BATCH = 250
SIDE = 320

# Each image's place in the collection, modulo these, is its metadata.
FILTER_FIELDS = {"tenth": 10, "hundredth": 100, "thousandth": 1000}


@dataclass(frozen=True)
class Collection:
    """`size` marks to store, a multiple of BATCH. Two more batches are for queries and a later load."""

    folder: Path
    size: int

    @property
    def batches(self) -> list[Path]:
        return [self._batch(number) for number in range(2, self.size // BATCH + 2)]

    @property
    def later(self) -> Path:
        return self._batch(1)

    def files(self) -> list[Path]:
        return [path for batch in self.batches for path in sorted(batch.iterdir())]

    def queries(self, count: int) -> list[Path]:
        return sorted(self._batch(0).iterdir())[:count]

    def keys(self, count: int) -> list[str]:
        """Stored keys from all over the collection."""
        files = self.files()
        return [self._key(files[number * len(files) // count]) for number in range(count)]

    def write_manifest(self) -> Path:
        manifest = self.folder / f"manifest-{self.size}.jsonl"
        with manifest.open("w") as rows:
            for number, path in enumerate(self.files()):
                metadata = {field: number % period for field, period in FILTER_FIELDS.items()}
                key = self._key(path)
                print(json.dumps({"file": key, "key": key, "metadata": metadata}), file=rows)
        return manifest

    def fill(self, marks: Path) -> None:
        real = sorted(marks.iterdir())
        if len(real) < 3 * BATCH:
            raise SystemExit(f"{marks} needs at least {3 * BATCH} marks.")
        random.Random(0).shuffle(real)
        missing = [number for number in range(self.size // BATCH + 2) if not self._batch(number).exists()]
        icons = list(Iconify().distinct()) if missing and missing[-1] >= len(real) // BATCH else []
        with ProcessPoolExecutor() as pool:
            jobs = [
                pool.submit(
                    _fill, self._batch(n), n, real, random.Random(n).sample(icons, min(len(icons), BATCH))
                )
                for n in missing
            ]
            for job in tqdm(jobs, "Making marks", unit="batch", disable=None):
                job.result()

    def _batch(self, number: int) -> Path:
        return self.folder / f"{number:04}"

    def _key(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _fill(batch: Path, number: int, real: list[Path], icons: list[Drawing]) -> None:
    draft = batch.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    chance, stored = random.Random(number), real[2 * BATCH :]
    if number < len(real) // BATCH:
        for path in real[number * BATCH : (number + 1) * BATCH]:
            shutil.copyfile(path, draft / path.name)
    else:
        for place, icon in enumerate(icons):
            other = icon.on_paper(SIDE) if place % 2 else _varied(chance.choice(stored), chance)
            _joined(_varied(chance.choice(stored), chance), other, chance).save(draft / f"{place:03}.webp")
    draft.rename(batch)


def _varied(path: Path, chance: random.Random) -> Image.Image:
    """Most of a mark, stretched, perhaps mirrored, with its colours exchanged."""
    mark = cropped(path)
    left, right = chance.uniform(0, 0.25) * mark.width, chance.uniform(0.75, 1) * mark.width
    mark = mark.resize(
        (max(round((right - left) * chance.uniform(0.8, 1.25)), 1), mark.height),
        box=(left, 0, right, mark.height),
    )
    mark = Image.merge("RGB", chance.sample(mark.split(), 3))
    return ImageOps.mirror(mark) if chance.random() < 0.3 else mark


def _joined(first: Image.Image, second: Image.Image, chance: random.Random) -> Image.Image:
    page = Image.new("RGB", (2 * SIDE, 2 * SIDE), "white")
    first, second = (
        ImageOps.contain(mark, (chance.randint(SIDE // 2, SIDE - 10),) * 2) for mark in (first, second)
    )
    if first.width > first.height:
        page.paste(second, (SIDE - second.width // 2, SIDE - 5 - second.height))
        page.paste(first, (SIDE - first.width // 2, SIDE + 5))
    else:
        page.paste(first, (SIDE - 5 - first.width, SIDE - first.height // 2))
        page.paste(second, (SIDE + 5, SIDE - second.height // 2))
    return page
