"""The SQL source: the files under schema/, in the order in which they are installed."""

from pathlib import Path

FILES = (
    "tables.sql",
    "descriptions.sql",
    "classes.sql",
    "store.sql",
    "queue.sql",
    "worker.sql",
    "reindex.sql",
    "indexes.sql",
    "status.sql",
    "paths.sql",
    "measures.sql",
    "terms.sql",
    "filter.sql",
    "query.sql",
    "score.sql",
    "vectors.sql",
    "evidence.sql",
    "candidates.sql",
    "search.sql",
    "watch.sql",
    "roles.sql",  # last: it covers whatever the others made
)


def shipped(folder: str) -> Path:
    """schema/ or migrations/: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def read(*names: str) -> str:
    return "\n".join((shipped("schema") / name).read_text(encoding="utf-8") for name in names)
