"""The SQL source: the files under schema/."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """schema/ or migrations/: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def read(name: str) -> str:
    return (shipped("schema") / name).read_text(encoding="utf-8")


def current() -> str:
    """Today's schema. Its files run in the order of their paths, which is why their names are numbered."""
    files = sorted((shipped("schema") / "current").rglob("*.sql"))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)
