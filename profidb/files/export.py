"""The folder that `profidb export` writes: originals, their manifest, and the rest of the work."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from profidb.decoding import extension
from profidb.description import SuppliedObject
from profidb.errors import InvalidArgumentError
from profidb.files.entries import Item

Record = dict[str, Any]

# Each is a file of JSON lines. Their pictures are inside them, or `add FOLDER` would store those as marks.
WORK = ("classes", "queue", "watches", "matters", "records", "waiting")

_FILES_A_FOLDER = 1000
_NAME_LENGTH = 80


def _line(record: Record) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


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
        record: Record = {"key": key, "metadata": metadata}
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
        elif not content:
            record["picture"] = False
        self._lines.write(_line(record))
        self.count += 1

    def write_work(self, kind: str, records: Iterable[Record]) -> None:
        with (self.folder / f"{kind}.jsonl").open("w", encoding="utf-8", newline="\n") as lines:
            lines.writelines(map(_line, records))


class Exported:
    """An export to read back."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        missing = [kind for kind in ("manifest", *WORK) if not (self.folder / f"{kind}.jsonl").is_file()]
        self._marks_only = missing == list(WORK)  # as release 0.1.0 wrote it
        if missing and not self._marks_only:
            raise InvalidArgumentError(f"{folder} is not a whole export: it has no {missing[0]}.jsonl")

    def marks(self) -> Iterator[Item]:
        for where, record in self._records("manifest"):
            key, metadata, file = (record.get(field) for field in ("key", "metadata", "file"))
            if not (isinstance(key, str) and isinstance(metadata, dict) and isinstance(file, str | None)):
                raise InvalidArgumentError(f"{where} is not a mark as `profidb export` writes it")
            path = None if file is None else (self.folder / file).resolve()
            if path is not None and self.folder not in path.parents:
                raise InvalidArgumentError(f"{where} names a file outside the export")
            size = tuple(record["size"]) if isinstance(record.get("size"), list) else None
            location = None if path is None else str(path)
            yield Item(key, location or where, location, (), metadata, record.get("objects"), size)

    def work(self, kind: str) -> Iterator[tuple[str, Record]]:
        """The records of one of WORK, each with its place for messages."""
        return iter(()) if self._marks_only else self._records(kind)

    def _records(self, kind: str) -> Iterator[tuple[str, Record]]:
        with (self.folder / f"{kind}.jsonl").open("rb") as lines:
            for number, line in enumerate(lines, 1):
                where = f"{kind}.jsonl line {number}"
                try:
                    record = json.loads(line)
                except ValueError:
                    record = None
                if not isinstance(record, dict):
                    raise InvalidArgumentError(f"{where} is damaged: it is not a JSON object")
                yield where, record
