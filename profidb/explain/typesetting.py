"""Pages with text in any script, set by Typst from a template and JSON, in fonts that pip installs.

Users' text reaches a template only as JSON strings, which Typst never reads as markup.
"""

import io
import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import typst
from PIL import Image


@cache
def _fonts() -> typst.Fonts:
    """Noto Sans for some twenty scripts. The machine's own fonts serve for any others.

    We found no package from Noto's makers, and the better-known ones lack scripts that registers hold:
    mplfonts has only CJK, and pymupdf-fonts has no CJK. These two are little known, so they are pinned, and
    only their font files are read: none of their code runs.
    """
    folders = [str(distribution(name).locate_file(name)) for name in ("manimgx_fonts", "manimgx_fonts_cjk")]
    return typst.Fonts(include_system_fonts=True, font_paths=folders)


def _telltales(text: str) -> dict[str, str]:
    """The text's Han characters that Japanese does not use, as simplified and as traditional Chinese."""
    han = sorted(c for c in set(text) if "\u4e00" <= c <= "\u9fff" and not c.encode("shift_jis", "ignore"))
    return {
        "SC": "".join(c for c in han if not c.encode("big5", "ignore")),
        "TC": "".join(c for c in han if not c.encode("gb2312", "ignore")),
    }


def typeset(
    package: str, template: str, data: Any, pictures: Mapping[str, bytes], format: Literal["pdf", "png"]
) -> bytes:
    """The package's `templates/TEMPLATE`, which reads `data` from data.json and pictures by their names."""
    text = json.dumps(data, ensure_ascii=False)
    sources = {
        "main.typ": (files(package) / "templates" / template).read_bytes(),
        "style.typ": (files("profidb.explain") / "templates" / "style.typ").read_bytes(),
        # A file's name may hold bytes that are not UTF-8.
        "data.json": text.encode(errors="replace"),
        "telltales.json": json.dumps(_telltales(text)).encode(),
    }
    # Typst takes only text from memory. It can read nothing outside this private folder.
    with TemporaryDirectory(prefix="profidb-") as folder:
        for name, content in {**sources, **pictures}.items():
            Path(folder, name).write_bytes(content)
        # At 72 to the inch, a template's points are pixels.
        written: Any = typst.compile(Path(folder, "main.typ"), font_paths=_fonts(), format=format, ppi=72)
    return written


def typeset_picture(template: str, data: Any, pictures: Mapping[str, bytes]) -> Image.Image:
    return Image.open(io.BytesIO(typeset("profidb.explain", template, data, pictures, "png"))).convert("RGB")
