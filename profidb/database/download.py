"""Install PostgreSQL and pgvector: `python -m profidb.database.download PREFIX CHANNEL INSTALLED SPEC...`.

INSTALLED is a JSON object of versions. If the channel has nothing newer, PREFIX is not made.
It runs as a process of its own, so that rattler's threads and the umask stay out of the caller's.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

import rattler

PATIENCE = 30  # seconds


async def install(prefix: Path, channel: str, installed: dict[str, str], specs: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        solving = rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        # With a build to fall back on, a network that never answers is not worth waiting for.
        records = await asyncio.wait_for(solving, PATIENCE if installed else None)
        offered: dict[str, rattler.Version] = {record.name.normalized: record.version for record in records}
        present = [rattler.Version(version) for version in installed.values()]
        if installed and [offered[name] for name in installed] <= present:
            return
        await rattler.install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3]), sys.argv[4:]))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error) or "it does not answer")
