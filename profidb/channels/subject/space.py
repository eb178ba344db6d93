"""From the model's embeddings to the numbers that are stored and compared.

To the model all logos are much alike: a few directions, such as "on white" or "in colour", hold most of the
variance. Whitening evens that out. `python -m benchmarks.fusion` fits the data.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).with_name("data")
DIMENSIONS = 512
TYPED_SCALE = 1e6  # a typed vector times a picture's gives millionths of the model's cosine
LENGTH = 1000  # of a typical vector
NEIGHBOURS = 20
KINDS = ("register", "thing", "name", "scattering")  # of the reference marks
CROWDING = 0.58  # these two are written by `python -m benchmarks.fusion`
DISTRUST = 0.85
_MOST_NAMES = 3
_NAMED_FROM = 0.065  # the least cosine, beyond the average mark's, at which a picture is said to show a thing
_NAME_MARGIN = 0.015  # how far below the best name another may be

Array = NDArray[Any]


@dataclass(frozen=True)
class Space:
    mean: Array  # of the model's embeddings
    whitening: Array  # (768, DIMENSIONS), with a random rotation so that every sign says as much
    carrying: Array  # (768, DIMENSIONS): makes a text's embedding fit to multiply with a picture's vector
    reference: Array  # (marks, DIMENSIONS): only the signs of typical marks' vectors
    kinds: Array  # each reference mark's place in KINDS
    names: Array  # things that a reason may name
    named: Array  # their typed vectors

    def vectors(self, embeddings: Array) -> Array:
        """Whole numbers, which halfvec keeps exactly."""
        return np.rint((embeddings - self.mean) @ self.whitening)

    def typed(self, embeddings: Array) -> Array:
        return np.rint(embeddings @ self.carrying)

    def surroundings(self, vectors: Array) -> Array:
        """For each picture, the cosine to its twentieth nearest real reference mark, and the share of
        scatterings of plain shapes among its twenty nearest of any kind."""
        lengths = np.linalg.norm(vectors, axis=1)
        # The signs of a random vector have a cosine of sqrt(2 / pi) to the vector itself.
        cosines = vectors @ self.reference.T / (lengths[:, None] * np.sqrt(2 / np.pi * DIMENSIONS))
        real = np.partition(cosines[:, self.kinds == KINDS.index("register")], -NEIGHBOURS)[:, -NEIGHBOURS]
        nearest = np.argpartition(cosines, -NEIGHBOURS)[:, -NEIGHBOURS:]
        return np.column_stack(
            [real.clip(0, 0.9), (self.kinds[nearest] == KINDS.index("scattering")).mean(1)]
        )

    def page(self, embedding: Array) -> dict[str, Any]:
        vector = self.vectors(embedding)
        neighbour, scattered = self.surroundings(vector[None])[0].tolist()
        return {
            "vector": vector.astype(int).tolist(),
            "crowding": round(CROWDING * neighbour, 3),  # the cosine that a mark of this sort gets by chance
            "trust": round((1 - DISTRUST * scattered) ** 2, 3),  # to the model all scatterings look alike
            "shows": self.shows(vector),
        }

    def shows(self, vector: Array) -> list[str]:
        cosines = self.named @ vector / TYPED_SCALE
        best = np.argsort(-cosines)[:_MOST_NAMES]
        return self.names[best[cosines[best] >= max(_NAMED_FROM, cosines.max() - _NAME_MARGIN)]].tolist()


@cache
def shipped() -> Space:
    with np.load(DATA / "space.npz") as arrays:
        return Space(**{name: a if name == "names" else a.astype(np.float32) for name, a in arrays.items()})
