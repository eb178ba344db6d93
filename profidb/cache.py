"""Where downloads are kept: PostgreSQL's programs and the models."""

import os
from pathlib import Path

import platformdirs


def cache() -> Path:
    if chosen := os.environ.get("PROFIDB_CACHE"):
        return Path(chosen).expanduser().absolute()
    # Root's server runs under another account, which cannot enter root's home.
    return Path("/var/cache/profidb") if os.geteuid() == 0 else platformdirs.user_cache_path("profidb")


def make_public_folder(folder: Path) -> None:
    """Create a folder and its parents so that other accounts can read them, whatever the umask."""
    if not folder.is_dir():
        make_public_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
