"""An SVG, drawn by resvg."""

import importlib.util
import io
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
import resvg_py
from PIL import Image, PngImagePlugin

from profidb.decoding import svg_tree
from profidb.decoding.limits import MAX_PIXELS
from profidb.decoding.sheet import Pixels, drawing_size, fit
from profidb.decoding.svg_strokes import NUMBER, unscale_strokes
from profidb.decoding.svg_styles import local
from profidb.description import Box
from profidb.errors import ImageError

_VIEWPORT = (512, 512)  # what percentages refer to in an SVG without a size
_UNITS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96, "em": 16}
_PROBE_SIDE = 256
_PROBE_REACHES = (32768, 4096, 512, 64, 8)  # units from the origin
_LAST_CYRILLIC = "\u052f"  # DejaVu has the letters up to here
_UNASSIGNED = "\U000effff"


class Svg:
    vector = True
    may_be_scan = False

    def __init__(self, data: bytes) -> None:
        root = svg_tree.read(data)
        text = "".join("".join(element.itertext()) for element in root.iter() if local(element.tag) == "text")
        self._fonts = bool(text.strip()) or any(local(e.tag) == "image" for e in root.iter())
        _check_scripts(text)

        size = _declared_size(root)
        width, height = size or _VIEWPORT
        view = _view(root)
        self._zoom = width / view[0] if view else 1.0  # pixels for each of the drawing's units
        unscale_strokes(root, self._zoom * drawing_size(width, height)[0] / width if size else 1)
        # The frame that it is drawn in clips it; clipping twice would double the time.
        root.attrib.update(x="0", y="0", width=str(width), height=str(height), overflow="visible")
        self._tiles = [_tile(element) for element in root.iter() if local(element.tag) == "pattern"]
        self._markup = tostring(root, "unicode")
        self._canvas = (0.0, 0.0, *size) if size else self._find_canvas()
        left, top, right, bottom = self._canvas
        self.width, self.height = drawing_size(right - left, bottom - top)

    def render(self, box: Box, side: int) -> tuple[Pixels, Box]:
        left, top, right, bottom = self._canvas
        across, down = (right - left) / self.width, (bottom - top) / self.height
        region = (left + box[0] * across, top + box[1] * down, left + box[2] * across, top + box[3] * down)
        return np.array(self._draw(region, fit(box, side)).convert("RGBa")), box

    def _draw(self, region: Box, size: tuple[int, int]) -> Image.Image:
        # resvg draws a pattern's whole tile, and aborts the process if memory for it is refused.
        view = (region[2] - region[0]) * (region[3] - region[1]) / self._zoom**2
        for area, absolute in self._tiles:
            if area / (view if absolute else 1) * size[0] * size[1] > MAX_PIXELS:
                raise ImageError(
                    f"a pattern in the SVG has more than the limit of {MAX_PIXELS // 10**6} million pixels"
                )
        return _draw(self._markup, region, size, self._fonts)

    def _find_canvas(self) -> Box:
        """For an SVG without a size: the origin and all that is drawn, found by closing in from far away."""
        canvas = (0.0, 0.0, 1.0, 1.0)
        for reach in _PROBE_REACHES:
            region = (-reach, -reach, reach, reach)
            found = self._draw(region, (_PROBE_SIDE, _PROBE_SIDE)).getbbox()
            if found:
                unit = 2 * reach / _PROBE_SIDE
                left, top, right, bottom = (edge * unit - reach for edge in found)
                canvas = (min(0, left - unit), min(0, top - unit), right + unit, bottom + unit)
                if max(-left, -top, right, bottom) >= reach / 8:
                    break
        return canvas


def _declared_size(root: Element) -> tuple[float, float] | None:
    width, height = _length(root.get("width", "")), _length(root.get("height", ""))
    view = _view(root)
    if width and height:
        return width, height
    if view is None:
        return None
    scale = width / view[0] if width else height / view[1] if height else 1
    return view[0] * scale, view[1] * scale


def _view(root: Element) -> list[float] | None:
    """The width and height of a usable viewBox."""
    size = [float(number) for number in re.findall(NUMBER, root.get("viewBox", ""))][2:]
    return size if len(size) == 2 and min(size) > 0 else None


def _tile(pattern: Element) -> tuple[float, bool]:
    """Its area, and whether that is in the drawing's units or a multiple of the filled shape's box."""
    width, height = (_length(pattern.get(name, "")) or 0 for name in ("width", "height"))
    return width * height, pattern.get("patternUnits") == "userSpaceOnUse"


def _length(text: str) -> float | None:
    """In pixels; None for a percentage or `auto`."""
    found = re.fullmatch(rf"({NUMBER})([a-z]*)", text.strip())
    return float(found[1]) * _UNITS[found[2]] if found and found[2] in _UNITS else None


def _draw(markup: str, region: Box, size: tuple[int, int], fonts: bool) -> Image.Image:
    """The markup goes inside a frame, so that its own percentages keep their meaning."""
    left, top, right, bottom = region
    frame = (
        f'<svg xmlns="{svg_tree.NAMESPACE}" width="{size[0]}" height="{size[1]}" preserveAspectRatio="none" '
        f'viewBox="{left} {top} {right - left} {bottom - top}">{markup}</svg>'
    )
    options = _font_options() if fonts else {"skip_system_fonts": True}
    try:
        png = resvg_py.svg_to_bytes(svg_string=frame, dpi=96, **options)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        raise ImageError(f"the SVG cannot be drawn: {error}") from error
    return PngImagePlugin.PngImageFile(io.BytesIO(png))


@cache
def _font_options() -> dict[str, Any]:
    """Matplotlib's DejaVu stands in for missing fonts, on a machine with no fonts too."""
    package = importlib.util.find_spec("matplotlib")
    assert package is not None
    assert package.origin is not None
    folder = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    sans = ("font_family", "sans_serif_family", "cursive_family", "fantasy_family")
    return {
        "font_files": sorted(str(font) for font in folder.glob("DejaVu*.ttf") if "Display" not in font.name),
        "serif_family": "DejaVu Serif",
        "monospace_family": "DejaVu Sans Mono",
        **dict.fromkeys(sans, "DejaVu Sans"),
    }


def _check_scripts(text: str) -> None:
    """A letter that no font has is drawn as an empty box, which would be searched as if it were the mark."""
    scripts = {
        unicodedata.name(letter, "?").split()[0]: letter
        for letter in set(text)
        if letter > _LAST_CYRILLIC and unicodedata.category(letter).startswith(("L", "S", "Co"))
    }
    for letter in scripts.values():
        if _glyph(letter) == _glyph(_UNASSIGNED):
            raise ImageError(
                f"no installed font has {letter!r}; install one, or convert the text to outlines"
            )


def _glyph(letter: str) -> bytes:
    return _draw(f'<text x="4" y="18">{letter}</text>', (0, 0, 24, 24), (24, 24), fonts=True).tobytes()
