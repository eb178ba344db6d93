"""The files behind CREATE EXTENSION profidb."""

import subprocess
from pathlib import Path

from profidb.database.migrate import earlier_releases, script_for_any_database
from profidb.database.revision import REVISION
from profidb.database.script import read
from profidb.errors import ProfidbError


def extension_files() -> dict[str, str]:
    """One script serves to create and to update, since the tables can be there without the extension."""
    latest = _script(REVISION)
    files = {
        "profidb.control": f"{read('profidb.control')}default_version = '{REVISION}'\n",
        f"profidb--{REVISION}.sql": latest,
    }
    for earlier in earlier_releases():
        files |= {f"profidb--{earlier}.sql": _script(earlier), f"profidb--{earlier}--{REVISION}.sql": latest}
    return files


def _script(revision: str) -> str:
    heading = "-- Written by `profidb extension install`, for CREATE EXTENSION and ALTER EXTENSION UPDATE.\n"
    parts = read("install/restoring.sql"), script_for_any_database(revision), read("install/release.sql")
    return "\n".join([heading, *parts])


def extension_folder(pg_config: str) -> Path:
    try:
        share = subprocess.run([pg_config, "--sharedir"], capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise ProfidbError(
            f"cannot run {pg_config}: name the server's with --pg-config, or use --to"
        ) from error
    return Path(share.strip(), "extension")


def install_extension(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for name, text in extension_files().items():
        path = folder / name
        path.write_text(text, encoding="utf-8")
        path.chmod(0o644)  # the server reads it, whatever the installer's umask
        written.append(path)
    return written
