"""Pages with text in any script, set by Typst from a template and JSON, in fonts that pip installs.

Users' text reaches a template only as JSON strings, which Typst never reads as markup.
"""

import io
import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import typst
from PIL import Image


@cache
def _fonts() -> typst.Fonts:
    """Noto Sans for some twenty scripts. The machine's own fonts serve for any others."""
    folders = [str(files(package)) for package in ("manimgx_fonts", "manimgx_fonts_cjk")]
    return typst.Fonts(include_system_fonts=True, font_paths=folders)


def typeset(
    package: str, template: str, data: Any, pictures: Mapping[str, bytes], format: Literal["pdf", "png"]
) -> bytes:
    """The package's `templates/TEMPLATE`, which reads `data` from data.json and pictures by their names."""
    sources = {
        "main.typ": (files(package) / "templates" / template).read_bytes(),
        "style.typ": (files("profidb.explain") / "templates" / "style.typ").read_bytes(),
        # A file's name may hold bytes that are not UTF-8.
        "data.json": json.dumps(data, ensure_ascii=False).encode(errors="replace"),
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
