"""What a user would otherwise search with: pHash, PDQ, DINOv2-small and SigLIP2-base.

They need the `peers` extra. Each gets every image cropped to its ink, the cheapest thing that helps it.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageOps

INK_CONTRAST = 32  # grey levels from the paper; above JPEG noise

Source = Path | str | Image.Image


def cropped(source: Source) -> Image.Image:
    """An RGB image on white, cut to whatever differs from the colour of its corners."""
    image = source if isinstance(source, Image.Image) else Image.open(source)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    difference = ImageChops.difference(image, Image.new("RGB", image.size, _paper(image))).convert("L")
    return image.crop(difference.point(lambda level: 255 * (level > INK_CONTRAST)).getbbox())


def _paper(image: Image.Image) -> tuple[int, ...]:
    corners = [image.getpixel((x, y)) for x in (0, image.width - 1) for y in (0, image.height - 1)]
    return tuple(int(level) for level in np.median(np.array(corners), axis=0))


class Peer(Protocol):
    def embed(self, sources: Iterable[Source]) -> NDArray[np.float32]:
        """One row per image."""

    def similarities(self, queries: NDArray[np.float32], gallery: NDArray[np.float32]) -> NDArray[np.float32]:
        """(queries, gallery) by exact scan; higher is closer."""


class PHash:
    """64 bits, kept as ±1 so that a dot product orders by Hamming distance."""

    def embed(self, sources: Iterable[Source]) -> NDArray[np.float32]:
        import imagehash

        bits = [imagehash.phash(cropped(source)).hash.ravel() for source in sources]
        return np.array(bits, np.float32) * 2 - 1

    def similarities(self, queries: NDArray[np.float32], gallery: NDArray[np.float32]) -> NDArray[np.float32]:
        return queries @ gallery.T


class Pdq:
    """256 bits as ±1 for each of the eight flips and turns, the upright one first. The best one counts."""

    def embed(self, sources: Iterable[Source]) -> NDArray[np.float32]:
        import pdqhash

        bits = [pdqhash.compute_dihedral(np.array(cropped(source)))[0] for source in sources]
        return np.array(bits, np.float32) * 2 - 1

    def similarities(self, queries: NDArray[np.float32], gallery: NDArray[np.float32]) -> NDArray[np.float32]:
        return (queries @ gallery[:, 0].T).max(axis=1)


class Network:
    """A network's pooled output at unit length, by PyTorch on the CPU.

    `precision` is "float32" or "bfloat16"; by default a short trial picks the faster one here.
    """

    MODEL: str
    DIMENSIONS: int
    MEAN: NDArray[np.float32]
    DEVIATION: NDArray[np.float32]
    SIDE = 224
    BATCH = 16

    def __init__(self, precision: str | None = None, threads: int | None = None) -> None:
        import torch

        if threads:
            torch.set_num_threads(threads)
        names = [precision] if precision else ["float32", "bfloat16"]
        self._models = {name: self._load(getattr(torch, name)) for name in names}
        self.precision = precision or min(names, key=self._trial_seconds)

    def embed(self, sources: Iterable[Source]) -> NDArray[np.float32]:
        batches = _batches((self._pixels(source) for source in sources), self.BATCH)
        vectors = np.concatenate([self._forward(np.stack(batch), self.precision) for batch in batches])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def similarities(self, queries: NDArray[np.float32], gallery: NDArray[np.float32]) -> NDArray[np.float32]:
        return queries @ gallery.T

    def _load(self, dtype: Any) -> Any:
        from transformers import AutoModel

        return AutoModel.from_pretrained(self.MODEL, dtype=dtype)

    def _pixels(self, source: Source) -> NDArray[np.float32]:
        # Padded to a square, since the model's own centre crop would cut the ends off a wide mark.
        image = cropped(source)
        square = ImageOps.pad(image, (self.SIDE, self.SIDE), Image.Resampling.BICUBIC, _paper(image))
        return ((np.asarray(square, np.float32) / 255 - self.MEAN) / self.DEVIATION).transpose(2, 0, 1)

    def _forward(self, pixels: NDArray[np.float32], precision: str) -> NDArray[np.float32]:
        import torch

        model = self._models[precision]
        with torch.inference_mode():
            return model(pixel_values=torch.from_numpy(pixels).to(model.dtype)).pooler_output.float().numpy()

    def _trial_seconds(self, precision: str) -> float:
        pixels = np.zeros((4, 3, self.SIDE, self.SIDE), np.float32)
        self._forward(pixels, precision)  # the first pass also prepares kernels
        start = time.process_time()
        self._forward(pixels, precision)
        return time.process_time() - start


class Dinov2(Network):
    MODEL = "facebook/dinov2-small"
    DIMENSIONS = 384
    MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Siglip2(Network):
    MODEL = "google/siglip2-base-patch16-224"
    DIMENSIONS = 768
    MEAN = DEVIATION = np.full(3, 0.5, np.float32)

    def _load(self, dtype: Any) -> Any:
        return super()._load(dtype).vision_model


def _batches(items: Iterator[NDArray[np.float32]], size: int) -> Iterator[list[NDArray[np.float32]]]:
    while batch := list(islice(items, size)):
        yield batch


PEERS: dict[str, type[Peer]] = {"pHash": PHash, "PDQ": Pdq, "DINOv2-small": Dinov2, "SigLIP2-base": Siglip2}
