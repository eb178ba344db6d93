"""Fitting scores pairs of parts on arrays. It must give what the SQL gives."""

import json

import numpy as np

from benchmarks.fit import formula, weights
from benchmarks.fit.formula import Parts
from profidb.channels.drawing.describe import describe
from profidb.channels.drawing.vectors.distinctiveness import trait_weights
from profidb.decoding import decode
from tests import marks
from tests.drawing.support import device, framed, inked, worded

PICTURES = [
    *(marks.mark(seed) for seed in (1, 5, 6)),
    marks.mark(1, 300).rotate(90),
    inked(device(1)),
    framed(inked(device(1))),
    worded(inked(device(1)), "right"),
]


def test_the_formula_on_arrays_agrees_with_the_sql(sql):
    decoded = [decode(marks.encode(picture)) for picture in PICTURES]
    parts = [Parts.of(weights.measures_of(picture.pages[0])) for picture in decoded]
    # With equal signatures, the one term that the arrays leave out is zero.
    descriptions = [json.dumps(describe(picture) | {"signature": {"circle": 1}}) for picture in decoded]
    found, expected = [], []
    for ours, query in zip(parts, descriptions, strict=True):
        for theirs, stored in zip(parts, descriptions, strict=True):
            biases = (
                formula.biases(ours, trait_weights())[:, :, None]
                + formula.biases(theirs, trait_weights())[:, None]
            )
            found.append(formula.score((formula.closeness(ours, theirs) + biases).max()))
            expected += sql.execute("SELECT score FROM profidb.compare(%s, %s)", [query, stored]).fetchone()
    assert min(expected) < 0.1 < 0.9 < max(expected)
    np.testing.assert_allclose(found, expected, atol=0.015)
