"""An evaluation as a table and as a plot."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from profidb.evaluation.measures import RECALL_LEVELS
from profidb.evaluation.run import Evaluation

_HEADINGS = {"hit": "hit", "map": "mAP", "ndcg": "nDCG", "pc_mean": "mean PC", "pi_mean": "mean PI"}
_PANELS = {
    "hit": "Queries with a hit by this rank",
    "precision": "Interpolated precision",
    "cg": "Cumulated gain",
    "ndcg": "Normalised discounted cumulated gain",
}
_RANK_TICKS = (1, 2, 5, 10, 20, 50, 100)


def _heading(measure: str) -> str:
    name, at, cutoff = measure.partition("@")
    return _HEADINGS.get(name, name.upper()) + at + cutoff


def caption(evaluation: Evaluation) -> str:
    protocol = "leave-one-out" if evaluation.leave_one_out else "separate queries"
    return f"Gallery: {evaluation.gallery:,}. Queries: {len(evaluation.queries):,} ({protocol})."


def table(evaluation: Evaluation) -> str:
    """A row for each method."""
    measures = next(iter(evaluation.methods.values())).measures
    rows = [["method", *map(_heading, measures)]]
    for name, summary in evaluation.methods.items():
        rows.append([name, *(f"{value:.3f}" for value in summary.measures.values())])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=True)]) for name, *cells in rows
    )


def save_plot(evaluation: Evaluation, path: Path) -> None:
    """The suffix chooses the format."""
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    figure.suptitle(caption(evaluation))
    for axes, (curve, title) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
        for number, (name, summary) in enumerate(evaluation.methods.items()):
            values = summary.curves[curve]
            places = RECALL_LEVELS if curve == "precision" else range(1, len(values) + 1)
            style = "-" if number < 10 else "--"  # the palette has ten colours
            axes.plot(places, values, style, color=colormaps["tab10"](number % 10), label=name)
        axes.set(title=title, xlabel="recall" if curve == "precision" else "rank")
        axes.set_ylim(0, None if curve == "cg" else 1.02)
        axes.grid(alpha=0.3)
        if curve != "precision":
            axes.set_xscale("log")
            axes.set_xticks(_RANK_TICKS, map(str, _RANK_TICKS))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.set_xlim(1, max(2, min(evaluation.gallery, _RANK_TICKS[-1])))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=120)
