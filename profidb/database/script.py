"""The SQL source: the files under schema/."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def shipped(folder: str) -> Path:
    """schema/ or migrations/: inside the package in a wheel, beside it in a checkout."""
    return _PACKAGE / folder if (_PACKAGE / folder).is_dir() else _PACKAGE.parent / folder


def read(name: str) -> str:
    return _text(shipped("schema") / name)


def read_folder(name: str) -> str:
    """A folder's scripts in the order of their paths, which is why their names are numbered."""
    return "\n".join(map(_text, sorted((shipped("schema") / name).rglob("*.sql"))))


def current() -> str:
    """Today's schema."""
    return read_folder("current")


def _text(file: Path) -> str:
    """:'PATH.tsv' stands for the text of that file in the package."""
    return re.sub(
        r":'([\w/]+\.tsv)'",
        lambda found: f"$tsv${(_PACKAGE / found[1]).read_text(encoding='utf-8')}$tsv$",
        file.read_text(encoding="utf-8"),
    )
