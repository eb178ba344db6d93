"""The towers in the cache: each is downloaded and built on its first use, by one process."""

import shutil
from pathlib import Path

from profidb.cache import cache, make_public_folder

_FOLDER = "siglip2-1"  # raise the number when graphs.py or the checkpoint changes


def tower(name: str) -> Path:
    """The folder of the "image" or "text" tower. Raises ExtractorError if it cannot be had."""
    folder = cache() / _FOLDER / name
    if not folder.exists():
        _make(folder)
    return folder


def _make(folder: Path) -> None:
    from filelock import FileLock

    from profidb.channels.subject import building, checkpoint

    downloads, unfinished = folder.with_suffix(".downloads"), folder.with_suffix(".unfinished")
    try:
        make_public_folder(folder.parent)
        with FileLock(folder.with_suffix(".lock")):
            if folder.exists():
                return
            make_public_folder(downloads)
            make_public_folder(unfinished)
            building.TOWERS[folder.name](downloads, unfinished)
            for file in unfinished.iterdir():
                file.chmod(0o644)
            # Renamed last, so that an interrupted build leaves nothing that looks complete.
            unfinished.rename(folder)
            shutil.rmtree(downloads)
    except OSError as error:  # requests' errors are among them
        raise checkpoint.unavailable(error) from error
