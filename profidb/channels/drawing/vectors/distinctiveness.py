"""What a match of a part is worth, before anything is known of the other mark.

A plain disc, a frame or a row of letters is close to very many things, so being close to one says little.
Rarity is measured against a fixed reference, so that scores do not move with the collection.
"""

import json
import math
from functools import cache
from importlib.resources import files

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors.embedding import fitted
from profidb.channels.drawing.vectors.measures import Measures

KINDS = ("upright", "turned", "layout")
TRAITS = (
    "base",
    "trust",
    "share",
    "whole",
    "inside",
    "size",
    "lettering",
    "margin",
    "intricacy",
    "upright_rarity",
    "turned_rarity",
    "objects",
    "holes",
    "subgraph",
    "flat",
    "character",
)
NEIGHBOUR = 5  # rarity is the distance to the nearest reference part after skipping this many
NEVER_MATCHES = -50.0  # the shape bias of a subgraph, which is matched by its layout alone


def traits(measures: Measures) -> Numbers:
    """One row of TRAITS a part."""
    own = max(measures.sources) + 1
    rarities = [_rarity(getattr(measures, kind)[:own], fitted("reference")[kind]) for kind in KINDS[:2]]
    rows = []
    for index, (source, layout) in enumerate(zip(measures.sources, measures.layouts, strict=True)):
        region = measures.regions[source]
        rows.append(
            (
                1,
                math.log(region.trust),
                math.log(region.share),
                region.kind == "whole",
                region.kind == "inside",
                math.log(region.size / measures.regions[0].size),
                region.lettering,
                region.margin,
                min(max(math.log(region.length / region.size) - 2, -1), 1),
                rarities[0][source],
                rarities[1][source],
                math.log(layout.objects / 5) if layout else 0,
                layout.holes if layout else 0,
                index != source,
                region.flat,
                region.character,
            )
        )
    return np.array(rows, np.float32)


def biases(measures: Measures) -> Numbers:
    """One row a part, one column for each of KINDS."""
    found = traits(measures) @ trait_weights()
    found[max(measures.sources) + 1 :, :2] = NEVER_MATCHES
    return found


@cache
def trait_weights() -> Numbers:
    """TRAITS by KINDS. Chosen by `python -m benchmarks.fit weights`."""
    chosen = json.loads(files("profidb.channels.drawing").joinpath("data", "weights.json").read_bytes())
    return np.array([[chosen[kind].get(trait, 0) for kind in KINDS] for trait in TRAITS], np.float32)


def _rarity(vectors: Numbers, reference: Numbers) -> Numbers:
    closeness = np.partition(vectors @ reference, -NEIGHBOUR - 1, axis=1)[:, -NEIGHBOUR - 1]
    return np.log(np.maximum(2 - 2 * closeness, 0) + 0.1)
