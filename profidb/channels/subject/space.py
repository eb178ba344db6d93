"""From the model's embeddings to the numbers that are stored and compared.

To the model all logos are much alike: a few directions, such as "on white" or "in colour", hold most of the
variance. Whitening evens that out. `python -m benchmarks.fusion` fits the data.
"""

import json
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
TRAITS = (
    "base",
    "real_neighbour",  # the cosine to the twentieth nearest of the reference's real marks
    "made_up_neighbour",  # how much nearer the twentieth is when the made-up marks count too
    *KINDS[1:],  # their shares of those twenty
    "length",  # of the vector, which is long for a picture unlike any mark
    "clearness",  # how surely it shows a thing that has a name
)
_MOST_NAMES = 3
_NAMED_FROM = 0.075  # the least cosine, beyond the average mark's, at which a picture is said to show a thing
_NAME_MARGIN = 0.015  # how far below the best name another may be

Array = NDArray[Any]


@dataclass(frozen=True)
class Space:
    mean: Array  # of the model's embeddings
    whitening: Array  # (768, DIMENSIONS), with a random rotation so that every sign says as much
    carrying: (
        Array  # (768, DIMENSIONS): makes a text's embedding fit to multiply with a picture's vector
    )
    reference: Array  # (marks, DIMENSIONS): only the signs of typical marks' vectors
    kinds: Array  # each reference mark's place in KINDS
    names: Array  # things that a reason may name
    named: Array  # their typed vectors

    def vectors(self, embeddings: Array) -> Array:
        """Whole numbers, which halfvec keeps exactly."""
        return np.rint((embeddings - self.mean) @ self.whitening)

    def typed(self, embeddings: Array) -> Array:
        return np.rint(embeddings @ self.carrying)

    def traits(self, vectors: Array) -> Array:
        """A row of TRAITS for each picture."""
        lengths = np.linalg.norm(vectors, axis=1)
        # The signs of a random vector have a cosine of sqrt(2 / pi) to the vector itself.
        cosines = vectors @ self.reference.T / (lengths[:, None] * np.sqrt(2 / np.pi * DIMENSIONS))
        real = np.partition(cosines[:, self.kinds == KINDS.index("register")], -NEIGHBOURS)[:, -NEIGHBOURS]
        nearest = np.argpartition(cosines, -NEIGHBOURS)[:, -NEIGHBOURS:]
        any_kind = np.take_along_axis(cosines, nearest, 1).min(axis=1)
        shares = [(self.kinds[nearest] == KINDS.index(kind)).mean(axis=1) for kind in KINDS[1:]]
        clearest = (vectors @ self.named.T).max(axis=1) / TYPED_SCALE
        return np.column_stack(
            [np.ones(len(vectors)), real, any_kind - real, *shares, np.log(lengths / LENGTH), 10 * clearest]
        )

    def page(self, embedding: Array) -> dict[str, Any]:
        vector = self.vectors(embedding)
        traits = self.traits(vector[None])[0]
        return {
            "vector": vector.astype(int).tolist(),
            "crowding": round(float(crowding(traits, fitted()["crowding"])), 3),
            "trust": round(float(trust(traits, fitted()["trust"])), 3),
            "shows": self.shows(vector),
        }

    def shows(self, vector: Array) -> list[str]:
        cosines = self.named @ vector / TYPED_SCALE
        best = np.argsort(-cosines)[:_MOST_NAMES]
        return self.names[best[cosines[best] >= max(_NAMED_FROM, cosines.max() - _NAME_MARGIN)]].tolist()


def crowding(traits: Array, weights: Array) -> Array:
    """The cosine that a mark of this sort gets by chance."""
    return (traits @ weights).clip(0, 0.9)


def trust(traits: Array, weights: Array) -> Array:
    """How much a likeness to this mark proves, 0 to 1. To the model all scatterings of shapes look alike."""
    return 1 / (1 + np.exp(-traits @ weights))


@cache
def shipped() -> Space:
    with np.load(DATA / "space.npz") as arrays:
        return Space(**{name: a if name == "names" else a.astype(np.float32) for name, a in arrays.items()})


@cache
def fitted() -> dict[str, Array]:
    """The weights of TRAITS in `crowding` and in `trust`."""
    listed = json.loads((DATA / "weights.json").read_bytes())
    return {name: np.array([weights[trait] for trait in TRAITS]) for name, weights in listed.items()}
