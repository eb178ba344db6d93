"""The files behind CREATE EXTENSION profidb."""

import subprocess
from pathlib import Path

from profidb.database.migrate import upgrade_scripts
from profidb.database.revision import REVISION, REVISION_TABLE
from profidb.database.script import read
from profidb.errors import ProfidbError

_WRAPPER = """\
-- Written by `profidb extension install`. Load it with CREATE EXTENSION profidb CASCADE.

{checks}
DO $extension$
BEGIN
    -- The tables may be there already, from `profidb migrate` or from before a DROP EXTENSION. And a dump,
    -- known by two settings in its preamble, names the extension and then creates the tables itself.
    IF to_regclass('profidb.{revision_table}') IS NULL
        AND (SELECT count(*) FROM pg_settings
             WHERE name IN ('row_security', 'xmloption') AND source = 'session') < 2
    THEN
        EXECUTE $script$
{steps}
        $script$;
    END IF;
END
$extension$;
"""


def extension_files() -> dict[str, str]:
    checks, steps = upgrade_scripts()
    script = _WRAPPER.format(
        revision_table=REVISION_TABLE, checks=checks, steps=steps + read("install/release.sql")
    )
    return {
        "profidb.control": f"{read('profidb.control')}default_version = '{REVISION}'\n",
        f"profidb--{REVISION}.sql": script,
    }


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
