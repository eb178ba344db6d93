"""The model's embeddings of all that the subject channel is fitted on. They take minutes, so are kept."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from benchmarks.fusion.samples import groups
from profidb.channels.subject.towers import embed_caption, embed_image
from profidb.decoding import decode

Arrays = dict[str, NDArray[Any]]


def kept(file: Path, make: Callable[[], Arrays]) -> Arrays:
    """The arrays in `file`, which `make` gives if it is missing."""
    if not file.exists():
        np.savez(file, allow_pickle=False, **make())
    with np.load(file) as arrays:
        return {name: each.astype("f4") if each.dtype.kind == "f" else each for name, each in arrays.items()}


def of_files(paths: Sequence[Path]) -> Arrays:
    vectors = [embed_image(decode(path.read_bytes()).pages[0].pixels) for path in tqdm(paths, "Files")]
    return {"names": np.array([path.name for path in paths]), "vectors": np.array(vectors, "f2")}


def of_samples() -> Arrays:
    rows = [
        (kind, shown, number, embed_image(np.asarray(picture.convert("RGB"))).astype("f2"))
        for number, (kind, shown, pictures) in enumerate(tqdm(groups(Random(0)), "Made-up marks"))
        for picture in pictures
    ]
    columns = map(np.array, zip(*rows, strict=True))
    return dict(zip(("kinds", "names", "groups", "vectors"), columns, strict=True))


def of_texts(texts: Sequence[str], embed: Callable[[str], NDArray[Any]] = embed_caption) -> Arrays:
    distinct = sorted(set(texts))
    vectors = [embed(text) for text in tqdm(distinct, "Texts")]
    return {"names": np.array(distinct), "vectors": np.array(vectors, "f2")}
