"""The published files of SigLIP2, from the Hugging Face hub or from a folder, checked against digests.

The two towers lie in one file. Each is a run of bytes, so either can be fetched without the other.
"""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import requests
from numpy.typing import NDArray
from tqdm import tqdm

from profidb.errors import ExtractorError

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_CHUNK = 1 << 20
_TIMEOUT = 60  # seconds without a byte

Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Piece:
    """A run of bytes in one of the repository's files."""

    name: str
    file: str
    start: int
    end: int
    sha256: str

    @property
    def size(self) -> int:
        return self.end - self.start


HEADER = Piece(
    "header", "model.safetensors", 0, 49_024,
    "167617e55db5fb474d2078c2644c8cf53bc326a7a79b738054dd1f6acdd00777",
)  # fmt: skip
TEXT = Piece(
    "text tower", "model.safetensors", 49_032, 1_129_264_008,
    "3603bc231e76de98d0788015815ef63dc1e893dea80c742c1b8e5e7565a5ff5a",
)  # fmt: skip
IMAGE = Piece(
    "image tower", "model.safetensors", 1_129_264_008, 1_500_800_904,
    "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
)  # fmt: skip
TOKENIZER = Piece(
    "tokenizer", "tokenizer.model", 0, 4_241_003,
    "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
)  # fmt: skip


def unavailable(cause: object) -> ExtractorError:
    return ExtractorError(
        f"the subject channel's model, {REPOSITORY}, cannot be had: {cause}\n"
        "Check the network, HTTPS_PROXY and REQUESTS_CA_BUNDLE, and that PROFIDB_CACHE names a folder with "
        "2 GB free that you may write to; or set HF_ENDPOINT to a mirror of the Hugging Face hub; "
        "or set PROFIDB_MODELS to a folder that holds the model's model.safetensors and tokenizer.model; "
        "or do without it: `profidb channels disable subject`."
    )


def tensors(tower: Piece, downloads: Path) -> Tensors:
    """A tower's weights, mapped from disk, by their names without the tower's."""
    listed = json.loads(read(HEADER, downloads)[8:].tobytes())
    del listed["__metadata__"]
    content, found = read(tower, downloads), {}
    for name, entry in listed.items():
        start, end = (HEADER.end + offset - tower.start for offset in entry["data_offsets"])
        if start >= 0 and end <= tower.size:
            found[name.partition(".")[2]] = content[start:end].view("<f4").reshape(entry["shape"])
    return found


def read(piece: Piece, downloads: Path) -> NDArray[np.uint8]:
    """A piece's bytes: from PROFIDB_MODELS if that is set, else fetched into `downloads`."""
    if folder := os.environ.get("PROFIDB_MODELS"):
        path = Path(folder).expanduser() / piece.file
        content = _checked(path, piece.start, piece)
        if content is None:
            raise unavailable(f"{path} is damaged, or is not that of revision {REVISION}")
        return content
    path = downloads / piece.name
    _download(piece, path)
    content = _checked(path, 0, piece)
    if content is None:
        path.unlink()
        raise unavailable(f"its {piece.name}, as downloaded, does not have the expected digest")
    return content


def _checked(path: Path, offset: int, piece: Piece) -> NDArray[np.uint8] | None:
    if path.stat().st_size < offset + piece.size:
        return None
    content = np.asarray(np.memmap(path, np.uint8, "r", offset, piece.size))
    return content if hashlib.sha256(content.data).hexdigest() == piece.sha256 else None


def _download(piece: Piece, path: Path) -> None:
    """Goes on from where an interrupted download stopped."""
    have = path.stat().st_size if path.exists() else 0
    if have >= piece.size:
        return
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{hub}/{REPOSITORY}/resolve/{REVISION}/{piece.file}"
    wanted = {"Range": f"bytes={piece.start + have}-{piece.end - 1}", "Accept-Encoding": "identity"}
    with requests.get(url, headers=wanted, stream=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        # A mirror that ignores ranges sends the file from its start.
        skip = 0 if response.status_code == requests.codes.partial_content else piece.start + have
        title = f"Downloading SigLIP2's {piece.name} ({piece.size / 1e6:,.0f} MB, once)"
        bar = tqdm(
            desc=title, initial=have, total=piece.size, unit="B", unit_scale=True, disable=piece is HEADER
        )
        with path.open("ab") as file, bar:
            for chunk in response.iter_content(_CHUNK):
                written = file.write(chunk[skip : skip + piece.size - have])
                skip, have = max(skip - len(chunk), 0), have + written
                bar.update(written)
                if have == piece.size:
                    return
    raise unavailable(f"the download of its {piece.name} stopped short; the next try goes on from there")
