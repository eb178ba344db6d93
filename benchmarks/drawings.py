"""Real drawings from the npm package @iconify/json, for benchmarks and for fitting.

The drawings keep their authors' licences (listed in the package's collections.md) and the marks
belong to their owners, so they are fetched into a cache and never committed.
"""

import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import orjson
import platformdirs
import resvg_py
from PIL import Image

VERSION = "2.2.562"
FOLDER_VARIABLE = "PROFIDB_ICONIFY"

# Categories of sets that are mostly logos of companies, products and programming tools.
BRAND_CATEGORIES = {"Logos", "Programming"}
# Sets of logos that the package files under other categories.
OTHER_BRAND_SETS = {"academicons", "arcticons", "fa-brands", "fa6-brands"}
# Not logos, but benchmarks use them as devices, so nothing may be fitted on them.
DEVICE_SETS = {"game-icons"}

BRAND_WORDS = {"brand", "brands", "bxl", "logo", "logos", "social"}
STYLE_WORDS = re.compile(
    r"alt|baseline|bold|bulk|duotone|fill|filled|flat|light|line|linear|outlined?|regular|remix"
    r"|round|rounded|sharp|solid|thin|twotone|\d+"
)


@dataclass(frozen=True)
class Drawing:
    prefix: str  # names its set
    name: str
    body: str  # SVG elements
    box: tuple[float, float, float, float]  # left, top, width, height
    brand: bool  # is, or may well be, somebody's logo

    @property
    def id(self) -> str:
        return f"{self.prefix}:{self.name}"

    def svg(self, side: int) -> str:
        """A whole SVG document whose longer side is `side` pixels."""
        left, top, width, height = self.box
        across, down = (max(1, round(side * length / max(width, height))) for length in (width, height))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{across}" height="{down}" viewBox="{left} {top} {width} {height}">{self.body}</svg>'
        )

    def render(self, side: int = 256) -> Image.Image:
        """RGBA on transparent; one-colour drawings are black. A few (animations) come out blank."""
        png = resvg_py.svg_to_bytes(svg_string=self.svg(side), skip_system_fonts=True)
        return Image.open(io.BytesIO(bytes(png))).convert("RGBA")

    def on_paper(self, side: int = 256) -> Image.Image:
        """RGB, in the middle of a white square with a margin."""
        drawing = self.render(round(side * 0.88))
        page = Image.new("RGB", (side, side), "white")
        page.paste(drawing, ((side - drawing.width) // 2, (side - drawing.height) // 2), drawing)
        return page


def fetch() -> Path:
    """The unpacked package in the user's cache; the first call downloads 150 MB through npm."""
    cache = platformdirs.user_cache_path("profidb", ensure_exists=True)
    folder = cache / f"iconify-{VERSION}"
    if folder.exists():
        return folder
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit(f"Install npm, or set {FOLDER_VARIABLE} to an unpacked @iconify/json {VERSION}.")
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        command = [npm, "pack", "--loglevel=error", f"@iconify/json@{VERSION}"]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            archive.extractall(scratch, filter="data")
        # Renamed last, so that an interrupted download leaves nothing that looks complete.
        (Path(scratch) / "package").rename(folder)
    return folder


class Iconify:
    """The package in `folder`, else where PROFIDB_ICONIFY points, else fetched into the cache."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = Path(folder or os.environ.get(FOLDER_VARIABLE) or fetch())
        # Prefix to the package's facts on a set: "total", "category", "palette" (coloured), "license".
        self.sets: dict[str, dict] = orjson.loads((self.folder / "collections.json").read_bytes())

    def is_brand_set(self, prefix: str) -> bool:
        return prefix in OTHER_BRAND_SETS or self.sets[prefix].get("category") in BRAND_CATEGORIES

    def general_sets(self) -> list[str]:
        """Sets that may be fitted on or used as distractors, once their brand icons are left out."""
        return sorted(p for p in self.sets if not self.is_brand_set(p) and p not in DEVICE_SETS)

    def drawings(self, prefix: str) -> dict[str, Drawing]:
        """One set by name, without aliases and withdrawn icons."""
        content = self._read(prefix)
        listed_as_brands = {
            name
            for category, names in content.get("categories", {}).items()
            if re.search("Brand|Logo", category)
            for name in names
        }
        brand_set = self.is_brand_set(prefix)
        defaults = {"left": 0, "top": 0, "width": 16, "height": 16}
        found = {}
        for name, icon in content["icons"].items():
            if not icon.get("hidden"):
                left, top, width, height = (icon.get(k, content.get(k, v)) for k, v in defaults.items())
                brand = brand_set or name in listed_as_brands or self._names_a_brand(name)
                found[name] = Drawing(prefix, name, icon["body"], (left, top, width, height), brand)
        return found

    def distinct(self, prefixes: Iterable[str] | None = None, *, brands: bool = False) -> Iterator[Drawing]:
        """Drawings set by set, each SVG body once: by default the general sets without their brand icons."""
        seen: set[int] = set()
        for prefix in self.general_sets() if prefixes is None else prefixes:
            for drawing in self.drawings(prefix).values():
                if (brands or not drawing.brand) and hash(drawing.body) not in seen:
                    seen.add(hash(drawing.body))
                    yield drawing

    def _read(self, prefix: str) -> dict:
        return orjson.loads((self.folder / "json" / f"{prefix}.json").read_bytes())

    @cached_property
    def _known_brands(self) -> set[str]:
        return set(self._read("simple-icons")["icons"]) | self._famous_brands

    @cached_property
    def _famous_brands(self) -> set[str]:
        names = {name for prefix in ("bxl", "fa7-brands") for name in self._read(prefix)["icons"]}
        return names - {"less", "medium"}  # as words in longer names these are never the brand

    def _names_a_brand(self, name: str) -> bool:
        """Errs towards yes: losing an "apple" or a "target" is cheap, and fitting on a logo is not."""
        words = [word for word in name.split("-") if not STYLE_WORDS.fullmatch(word)]
        return "".join(words) in self._known_brands or any(
            word in BRAND_WORDS or word in self._famous_brands for word in words
        )
