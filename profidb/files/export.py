"""Writing images and a manifest that `walk` reads back without loss."""

import json
import os
import re
from pathlib import Path
from typing import Any, Self

from profidb.decoding import extension
from profidb.description import SuppliedObject
from profidb.errors import InvalidArgumentError

_FILES_A_FOLDER = 1000
_NAME_LENGTH = 80


class Export:
    """A context manager over a new or empty folder. The manifest appears only once everything is written."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.manifest = self.folder / "manifest.jsonl"
        self.count = 0
        self._partial = self.folder / "manifest.partial"

    def __enter__(self) -> Self:
        if self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            raise InvalidArgumentError(f"{self.folder} is not an empty folder; export to a new one")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lines = self._partial.open("w", encoding="utf-8", newline="\n")
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._lines.close()
        if failure is None:
            self._partial.rename(self.manifest)

    def write(
        self,
        key: str,
        metadata: dict[str, Any],
        content: bytes | None,
        objects: list[SuppliedObject] | None = None,
        size: tuple[int, int] | None = None,
    ) -> None:
        record: dict[str, Any] = {"key": key, "metadata": metadata}
        if content:
            # A key may be any text. The number keeps names apart, also where case is ignored.
            stem = os.path.splitext(key.rpartition("/")[2])[0]
            name = f"{self.count:07}-{re.sub(r'[^A-Za-z0-9]+', '_', stem)[:_NAME_LENGTH]}{extension(content)}"
            record["file"] = f"images/{self.count // _FILES_A_FOLDER:04}/{name}"
            path = self.folder / record["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if objects is not None:
            record |= {"objects": objects, "size": size}
        self._lines.write(json.dumps(record, ensure_ascii=False) + "\n")
        self.count += 1
