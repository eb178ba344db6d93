"""Which headings of the Vienna Classification describe a picture, by the model alone."""

from functools import cache
from typing import Any

import numpy as np

from profidb.channels.subject.space import DATA, TYPED_SCALE, Array

_TEMPERATURE = 0.01  # of the cosines; about what the model was trained with
_NOTHING = 0.07  # the cosine of "none of these", so that a plain word gets no confident code


@cache
def _phrases() -> tuple[Array, Array]:
    """The code of each phrase in the headings, and its typed vector."""
    with np.load(DATA / "vienna.npz") as arrays:
        return arrays["codes"], arrays["typed"].astype(np.float32)


def scores(subject: dict[str, Any]) -> dict[str, float]:
    """Each code's score, 0 to 1, for the subject's part of a picture's description.

    A mark has several elements, so the scores do not sum to 1: each is measured against the best.
    """
    codes, typed = _phrases()
    vectors = np.array([page["vector"] for page in subject["pages"]], np.float32)
    odds = np.exp(((typed @ vectors.T).max(axis=1) / TYPED_SCALE - _NOTHING) / _TEMPERATURE)
    order = np.argsort(odds)  # so that a code's best phrase is written last
    return dict(zip(codes[order].tolist(), (odds[order] / (1 + odds.max())).tolist(), strict=True))
