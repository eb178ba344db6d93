"""The drawing's ranking formula on arrays, since fitting tries it on millions of pairs.

schema/current/45_drawing/2_score.sql is the source: the constants are read from it, and a test holds the two
to the same scores. Only the signature's small term, which no weight of a part affects, is left out.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors import distinctiveness
from profidb.channels.drawing.vectors.measures import Measures

_SQL = Path(__file__).parents[2] / "schema" / "current" / "45_drawing" / "2_score.sql"
CONSTANTS: dict[str, float] = json.loads(re.findall(r"'(\{[^']*\})'::jsonb", _SQL.read_text())[0])
NOTHING = -99.0  # log-odds of a pair that cannot be compared


@dataclass(frozen=True)
class Parts:
    """The parts of one or more marks, a row each."""

    upright: Numbers
    turned: Numbers
    layout: Numbers  # its squared distance is the layout's, and it is zero where there is none
    traits: Numbers

    @classmethod
    def of(cls, measures: Measures) -> Parts:
        layout = np.zeros((len(measures.layouts), 79), np.float32)
        for row, found in enumerate(measures.layouts):
            if found:
                pcv, sizing = found.pcv * CONSTANTS["pcv"] ** 0.5, found.sizing * CONSTANTS["sizing"] ** 0.5
                layout[row] = np.concatenate([found.spectrum, pcv, sizing])
        return cls(measures.upright, measures.turned, layout, distinctiveness.traits(measures))

    @classmethod
    def joined(cls, marks: Sequence[Parts]) -> Parts:
        return cls(*(np.concatenate([getattr(mark, field.name) for mark in marks]) for field in fields(cls)))

    def having(self, trait: str) -> Numbers:
        return self.traits[:, distinctiveness.TRAITS.index(trait)] > 0

    def __len__(self) -> int:
        return len(self.traits)


def closeness(ours: Parts, theirs: Parts) -> Numbers:
    """Log-odds before the biases: (upright, turned, layout, copy), our parts, their parts."""
    c = CONSTANTS
    upright, turned = _squared(ours.upright, theirs.upright), _squared(ours.turned, theirs.turned)
    found = np.full((4, len(ours), len(theirs)), NOTHING, np.float32)
    found[0] = -c["upright"] * np.log(upright + c["upright_floor"])
    found[1] = -c["turned"] * np.log(turned + c["turned_floor"])

    laid_out = ours.layout.any(axis=1), theirs.layout.any(axis=1)
    layout = _squared(ours.layout[laid_out[0]], theirs.layout[laid_out[1]])
    both = np.ix_(*laid_out)
    found[2][both] = c["layout_support"] * (1 - turned[both]) - c["layout"] * np.log(
        layout + c["layout_floor"]
    )

    subgraphs = ours.having("subgraph"), theirs.having("subgraph")
    found[:2, subgraphs[0]] = found[:2, :, subgraphs[1]] = found[2][np.ix_(*subgraphs)] = NOTHING
    wholes = np.ix_(*(p.having("whole") & ~p.having("subgraph") & ~p.having("flat") for p in (ours, theirs)))
    found[3][wholes] = c["copy"] * (1 - upright[wholes] / c["copy_reach"])
    return found


def biases(parts: Parts, weights: Numbers) -> Numbers:
    """One row for each kind of `closeness`. A copy needs no bias."""
    return np.vstack([(parts.traits @ weights).T, np.zeros((1, len(parts)), np.float32)])


def score(evidence: Numbers) -> Numbers:
    return 1 / (1 + np.exp(-evidence / CONSTANTS["temperature"]))


def _squared(ours: Numbers, theirs: Numbers) -> Numbers:
    return np.maximum((ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T, 0)
