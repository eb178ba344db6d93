"""The drawings as files, rendered once into numbered shards that collections of every size share."""

import hashlib
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from benchmarks.drawings import Drawing, Iconify

SHARD = 1000
SPARE = 50  # drawings per shard that stand in for blank ones
SIDE = 256
JPEG_SIDE = 1600
JPEGS = 20  # per shard

# Each image's place in the collection, modulo these, is its metadata.
FILTER_FIELDS = {"tenth": 10, "hundredth": 100, "thousandth": 1000}


@dataclass(frozen=True)
class Collection:
    """`size` images to store, a multiple of SHARD, and one more shard that is never stored, for queries."""

    folder: Path
    size: int

    @property
    def shards(self) -> list[Path]:
        return [self._shard(number) for number in range(1, self.size // SHARD + 1)]

    def files(self) -> list[Path]:
        return [path for shard in self.shards for path in sorted(shard.iterdir())]

    def queries(self, count: int) -> list[Path]:
        return sorted(self._shard(0).iterdir())[:count]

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

    def render(self) -> None:
        missing = [number for number in range(self.size // SHARD + 1) if not self._shard(number).exists()]
        if not missing:
            return
        iconify = Iconify()
        coloured = {prefix for prefix, facts in iconify.sets.items() if facts.get("palette")}
        shuffled = sorted(
            iconify.distinct(), key=lambda drawing: hashlib.sha256(drawing.id.encode()).digest()
        )
        step = SHARD + SPARE
        if (missing[-1] + 1) * step > len(shuffled):
            raise SystemExit(f"There are drawings for only {(len(shuffled) // step - 1) * SHARD:,} images.")
        with ProcessPoolExecutor() as pool:
            jobs = [
                pool.submit(_render_shard, self._shard(n), shuffled[n * step : (n + 1) * step], coloured)
                for n in missing
            ]
            for job in tqdm(jobs, "Rendering", unit="shard", disable=None):
                job.result()

    def _shard(self, number: int) -> Path:
        return self.folder / f"{number:04}"

    def _key(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _render_shard(shard: Path, drawings: list[Drawing], coloured: set[str]) -> None:
    draft = shard.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    saved = jpegs = 0
    for drawing in drawings:
        large = drawing.prefix in coloured and jpegs < JPEGS and saved >= jpegs * SHARD // JPEGS
        picture = drawing.on_paper(JPEG_SIDE if large else SIDE)
        darkest, _ = picture.convert("L").getextrema()
        if darkest > 200:  # blank, or nearly white on white
            continue
        name = f"{saved:03}-{drawing.prefix}-{drawing.name}"
        if large:
            picture.save(draft / f"{name}.jpg", quality=85)
        else:
            picture.save(draft / f"{name}.png", compress_level=3)
        saved, jpegs = saved + 1, jpegs + large
        if saved == SHARD:
            draft.rename(shard)
            return
    raise RuntimeError(f"more than {SPARE} of the drawings for {shard} are blank")
