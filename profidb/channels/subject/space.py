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
NEIGHBOURS = 20
KINDS = ("register", "thing", "name", "scattering")  # of the reference marks
_MOST_NAMES = 3
_NAMED_FROM = 0.075  # the least cosine, beyond the average mark's, at which a picture is said to show a thing
_NAME_MARGIN = 0.015  # how far below the best name another may be

Array = NDArray[Any]


@dataclass(frozen=True)
class Space:
    mean: Array  # of the model's embeddings
    whitening: Array  # (768, DIMENSIONS), with a random rotation so that every sign says as much
    carrying: (
        Array  # (768, DIMENSIONS): takes a text's embedding to where it can be multiplied with a picture's
    )
    reference: Array  # (marks, DIMENSIONS): only the signs of typical marks' vectors
    kinds: Array  # each reference mark's place in KINDS
    names: Array  # things that a reason may name
    named: Array  # their typed vectors
    trusting: Array  # the weights of `traits`

    def vectors(self, embeddings: Array) -> Array:
        """Whole numbers, which halfvec keeps exactly."""
        return np.rint((embeddings - self.mean) @ self.whitening)

    def typed(self, embeddings: Array) -> Array:
        return np.rint(embeddings @ self.carrying)

    def traits(self, vectors: Array) -> Array:
        """For each picture its crowding, and then what else tells how far a likeness to it can be trusted.

        Crowding is the cosine to the twentieth nearest reference mark: what a mark of its sort gets by chance.
        """
        lengths = np.linalg.norm(vectors, axis=1)
        # The signs of a random vector have a cosine of sqrt(2 / pi) to the vector itself.
        cosines = vectors @ self.reference.T / (lengths[:, None] * np.sqrt(2 / np.pi * DIMENSIONS))
        nearest = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        crowding = np.take_along_axis(cosines, nearest, 1).min(axis=1).clip(0, 0.9)
        shares = [(self.kinds[nearest] == number).mean(axis=1) for number in range(len(KINDS))]
        clearest = (vectors @ self.named.T).max(axis=1) / TYPED_SCALE
        return np.column_stack([crowding, *shares, np.log(lengths / 1000), 10 * clearest])

    def trust(self, traits: Array) -> Array:
        return 1 / (1 + np.exp(-traits @ self.trusting))

    def page(self, embedding: Array) -> dict[str, Any]:
        vector = self.vectors(embedding)
        traits = self.traits(vector[None])[0]
        return {
            "vector": vector.astype(int).tolist(),
            "crowding": round(float(traits[0]), 3),
            "trust": round(float(self.trust(traits)), 3),
            "shows": self.shows(vector),
        }

    def shows(self, vector: Array) -> list[str]:
        cosines = self.named @ vector / TYPED_SCALE
        best = np.argsort(-cosines)[:_MOST_NAMES]
        return self.names[best[cosines[best] >= max(_NAMED_FROM, cosines.max() - _NAME_MARGIN)]].tolist()


@cache
def shipped() -> Space:
    with np.load(DATA / "space.npz") as arrays:
        return Space(**{
            name: array.astype(np.float32) if array.dtype.kind in "fi" else array for name, array in arrays.items()
        })  # fmt: skip
