"""What a choice of weights gives in an exact scan, as Markdown tables."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmarks.fusion.weights import Pairs, Weights
from profidb.channels.subject.space import Array

BANDS = (0, 0.2, 0.5, 0.95, 1)
MINIMUMS = (0.15, 0.2, 0.25, 0.3, 0.5)


def hits(pairs: Pairs, weights: Weights) -> str:
    """hit@1 / hit@10 with all channels, and with some. Ties count against the answer."""
    rankings = {
        "All channels": pairs.overall(weights),
        "`drawing`": pairs.drawing,
        "`subject`": replace(pairs, drawing=0 * pairs.drawing).overall(weights._replace(read=0, distrust=0)),
        "Both, without `words`": pairs.overall(weights._replace(read=0)),
    }
    tasks = sorted(set(pairs.tasks))
    columns = []
    for scores in rankings.values():
        found = (scores >= pairs.right(scores)[:, None]).sum(axis=1)[:, None] <= (1, 10)
        rates = np.array([found[pairs.tasks == task].mean(axis=0) for task in tasks])
        columns.append(
            [f"{a:.2f} / {b:.2f}" for a, b in rates] + ["{:.3f} / {:.3f}".format(*rates.mean(axis=0))]
        )
    return _table(["Task", *rankings], list(zip([*tasks, "mean"], *columns, strict=True)))


def calibration(pairs: Pairs, weights: Weights, conflicts: Array) -> str:
    """How the right pairs among `conflicts`, and all the wrong pairs, fall into the bands of scores."""
    scores = pairs.overall(weights)
    right, wrong = pairs.right(scores)[conflicts], pairs.wrong(scores)
    counts = zip(pairwise(BANDS), np.histogram(right, BANDS)[0], np.histogram(wrong, BANDS)[0], strict=True)
    bands = [
        (f"{low} to {high}", f"{ours / len(right):.1%}", f"{1000 * others / len(wrong):.3f}")
        for (low, high), ours, others in counts
    ]
    minimums = [
        (str(at), f"{(right < at).mean():.1%}", f"{1000 * (wrong >= at).mean():.2f}") for at in MINIMUMS
    ]
    return "\n\n".join(
        [
            _table(["Score", "Right pairs", "Other pairs, per 1,000"], bands),
            _table(["Minimum", "Missed", "False alarms per 1,000 filings"], minimums),
        ]
    )


def _table(headings: list[str], rows: list[tuple[str, ...]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [headings, ["---"] * len(headings), *rows])
