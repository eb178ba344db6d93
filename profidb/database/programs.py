"""PostgreSQL's programs, downloaded once for each user and shared by all of that user's homes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from profidb.errors import ConnectionFailedError

# A data folder opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8")


def cache() -> Path:
    if chosen := os.environ.get("PROFIDB_CACHE"):
        return Path(chosen).expanduser().absolute()
    # Root's server runs under another account, which cannot enter root's home.
    return Path("/var/cache/profidb") if os.geteuid() == 0 else platformdirs.user_cache_path("profidb")


def program(name: str) -> Path:
    """The path of one of PostgreSQL's programs, after downloading them if this is their first use."""
    prefix = cache() / f"postgresql-{POSTGRES_MAJOR}"
    complete = prefix / ".complete"
    if not complete.exists():
        _make_public_folder(prefix.parent)
        with FileLock(prefix.parent / "download.lock"):
            if not complete.exists():
                _download(prefix)
                complete.touch()
    return prefix / "bin" / name


def _make_public_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_public_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _download(prefix: Path) -> None:
    channel = os.environ.get("PROFIDB_CHANNEL") or "conda-forge"
    print(f"Downloading PostgreSQL {POSTGRES_MAJOR} and pgvector into {prefix} (once)", file=sys.stderr)
    if prefix.exists():  # left by an interrupted download
        shutil.rmtree(prefix)
    done = subprocess.run(
        [sys.executable, "-P", "-m", "profidb.database.download", prefix, channel, *PACKAGES],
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
