"""Install PostgreSQL and pgvector: `python -m profidb.database.download PREFIX CHANNEL SPEC...`.

It runs as a process of its own, so that rattler's threads and the umask stay out of the caller's.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(prefix: Path, channel: str, specs: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error))
