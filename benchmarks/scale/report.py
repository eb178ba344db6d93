"""The results as Markdown tables and a plot. Whatever has not been measured is left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Results = dict[str, Any]
Row = Sequence[str]

COLOURS = {"profidb": "#1f5fbf", "DINOv2-small + pgvector": "#b9bec7"}


def markdown(results: Results) -> str:
    tables = [_table(("Measure", *COLOURS, "Comparison"), list(_rows(results)))]
    if rates := results.get("throughput"):
        header = ("Clients", "By file", "Peer by file", "By key", "Peer's bare query")
        rows = [(clients, *(f"{rate:,.0f}/s" for rate in row.values())) for clients, row in rates.items()]
        tables.append(_table(header, rows))
    return "\n\n".join([f"{results['size']:,} images. {results['machine']}.", *tables])


def _table(header: Row, rows: Sequence[Row]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _times(ratio: float, more: str, less: str) -> str:
    return f"{ratio:.1f}× {more}" if ratio >= 1 else f"{1 / ratio:.1f}× {less}"


def _rows(results: Results) -> Iterator[Row]:
    if "add" in results and "peer_add" in results:
        small, full, peer = results["add"]["small"], results["add"]["full"], results["peer_add"]
        a, b = full["images_per_second"], peer["images_per_second"]
        yield "Adding, indexes included", f"{a:.0f}/s", f"{b:.0f}/s", _times(a / b, "faster", "slower")
        yield "Files that failed", f"{full['failed']:,}", "", ""
        a, b = sum(full["bytes_per_image"].values()) / 1000, peer["bytes_per_image"] / 1000
        yield "Storage beyond the original", f"{a:.1f} KB", f"{b:.1f} KB", _times(a / b, "larger", "smaller")
        for load in small, full:
            yield f"Largest process, adding {load['added']:,}", f"{load['peak_mb']:.0f} MB", "", ""
    for step, name in ("by_file", "Search by file"), ("by_key", "Search by key (peer: bare top 100)"):
        if times := results.get(step):
            for statistic in "median", "p95":
                a, b = (times[side][f"{statistic}_ms"] for side in ("full", "peer"))
                yield f"{name}, {statistic}", f"{a:.1f} ms", f"{b:.1f} ms", _times(b / a, "faster", "slower")
            a, b = times["small"]["median_ms"], times["full"]["median_ms"]
            yield "The same median on a tenth of the images", f"{a:.1f} ms", "", f"grows {b / a:.2f}×"
    for share, overlap in results.get("overlap", {}).items():
        yield f"Top-ten overlap with `exact`, {share} eligible", f"{overlap:.3f}", "", ""
    if command := results.get("command"):
        ours, peer = command["ours"], command["peer"]
        a, b = ours["seconds"], peer["seconds"]
        yield "Search as a whole process", f"{a:.2f} s", f"{b:.2f} s", _times(b / a, "faster", "slower")
        yield "Its memory", f"{ours['peak_mb']:.0f} MB", f"{peer['peak_mb']:.0f} MB", ""
        yield (
            "Numerical libraries that `--help` imports",
            ", ".join(command["help_imports"]) or "none",
            "",
            "",
        )
    if distractors := results.get("distractors"):
        for depth in "hit@1", "hit@10":
            a, b = (distractors[run]["rates"]["mean"][depth] for run in ("alone", "among"))
            yield (
                f"Mean {depth}, alone and among the drawings",
                f"{a:.3f}, {b:.3f}",
                "",
                f"falls by {a - b:.3f}",
            )
        yield (
            "Adding the gallery to built indexes",
            f"{distractors['among']['images_per_second']:.0f}/s",
            "",
            "",
        )


def _panels(results: Results) -> Iterator[tuple[str, dict[str, tuple[float, float]]]]:
    """A title, and for each group of bars our figure and the peer's."""
    if "add" in results and "peer_add" in results:
        rates = results["add"]["full"]["images_per_second"], results["peer_add"]["images_per_second"]
        yield "Adding\nimages a second, more is better", {"first load": rates}
    for step, title in ("by_file", "Search by file"), ("by_key", "Search by key; peer's bare query"):
        if times := results.get(step):
            bars = {
                name: (times["full"][f"{name}_ms"], times["peer"][f"{name}_ms"]) for name in ("median", "p95")
            }
            yield f"{title}\nmilliseconds, less is better", bars
    if rates := results.get("throughput"):
        bars = {f"{clients} at once": (row["by_file"], row["peer_by_file"]) for clients, row in rates.items()}
        yield "Throughput by file\nsearches a second, more is better", bars


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = list(_panels(results))
    if not panels:
        return
    figure = Figure(figsize=(2.9 * len(panels), 3.4), layout="constrained")
    for axes, (title, bars) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for side, (name, colour) in enumerate(COLOURS.items()):
            places = [group + 0.4 * (side - 0.5) for group in range(len(bars))]
            drawn = axes.bar(places, [pair[side] for pair in bars.values()], 0.38, color=colour, label=name)
            axes.bar_label(drawn, fmt=lambda value: f"{value:.{int(value < 20)}f}", fontsize=9)
        axes.set_xticks(range(len(bars)), list(bars))
        axes.set_title(title, fontsize=10)
        axes.set_yticks([])
        axes.margins(x=0.1, y=0.1)
        axes.spines[["left", "top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle(f"{results['size']:,} drawings")
    figure.savefig(path, dpi=130)
