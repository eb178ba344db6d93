"""PostgreSQL's programs, downloaded once for each user and shared by all of that user's homes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from profidb.cache import cache, make_public_folder
from profidb.database.revision import PGVECTOR_ADVISED, numbers
from profidb.errors import ConnectionFailedError

# A data folder opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = ("pgvector >=0.8", f"postgresql {POSTGRES_MAJOR}.*")  # the solver favours the first
WEEK = 7 * 24 * 3600
_COMPLETE = ".complete"
_CHECKED = ".checked"  # touched at each look for a newer build


def program(name: str) -> Path:
    """The path of one of PostgreSQL's programs, after downloading them if this is their first use."""
    if not _builds():
        with _lock():
            if not _builds():
                print(
                    f"Downloading PostgreSQL {POSTGRES_MAJOR} and pgvector into {cache()} (once)",
                    file=sys.stderr,
                )
                _download()
    return _builds()[-1] / "bin" / name


def versions() -> dict[str, str]:
    """Of PostgreSQL and pgvector, in the build that the next start will use."""
    records = program("postgres").parents[1] / "conda-meta"
    return {
        name: next(records.glob(f"{name}-[0-9]*.json")).name.split("-")[1]
        for name in ("pgvector", "postgresql")
    }


def refresh() -> bool:
    """Download the channel's newest build, and say whether that is newer than the one in use."""
    installed = versions()
    with _lock():
        (_builds()[-1] / _CHECKED).touch()
        return _download(newer_than=installed)


def refresh_if_due() -> None:
    """`refresh` once a week while pgvector lacks fixes that matter. With no network, the old build serves."""
    if not _builds() or numbers(versions()["pgvector"]) >= numbers(PGVECTOR_ADVISED):
        return
    checked = _builds()[-1] / _CHECKED
    if not checked.exists() or time.time() - checked.stat().st_mtime > WEEK:
        with suppress(ConnectionFailedError, OSError):  # OSError: the cache is read-only
            if refresh():
                print(f"The embedded server now has pgvector {versions()['pgvector']}", file=sys.stderr)


def _prefix(number: int) -> Path:
    """Each build has a folder of its own, since other homes' servers may be running from the old one."""
    return cache() / (f"postgresql-{POSTGRES_MAJOR}" + (f"-{number}" if number else ""))


def _builds() -> list[Path]:
    """The complete ones, oldest first."""
    return sorted((mark.parent for mark in cache().glob(f"{_prefix(0).name}*/{_COMPLETE}")), key=_number)


def _number(prefix: Path) -> int:
    return int(prefix.name.removeprefix(_prefix(0).name).lstrip("-") or 0)


def _lock() -> BaseFileLock:
    make_public_folder(cache())
    return FileLock(cache() / "download.lock")


def _download(newer_than: dict[str, str] | None = None) -> bool:
    channel = os.environ.get("PROFIDB_CHANNEL") or "conda-forge"
    prefix = _prefix(_number(_builds()[-1]) + 1 if _builds() else 0)
    if prefix.exists():  # left by an interrupted download
        shutil.rmtree(prefix)
    arguments = [str(prefix), channel, json.dumps(newer_than or {}), *PACKAGES]
    done = subprocess.run(
        [sys.executable, "-P", "-m", "profidb.database.download", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        umask=0o022,
    )
    if done.returncode:
        raise ConnectionFailedError(
            f"could not download PostgreSQL from {channel}: {done.stderr.strip()}\n"
            "Check the network, HTTPS_PROXY and SSL_CERT_FILE, and run the command again, "
            "set PROFIDB_CHANNEL to a mirror of conda-forge, "
            "or set PROFIDB_URL to a PostgreSQL server that has pgvector."
        )
    if not prefix.exists():
        return False
    (prefix / _CHECKED).touch()
    (prefix / _COMPLETE).touch()
    return True
