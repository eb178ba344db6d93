"""The results as a Markdown table. Whatever has not been measured is left out."""

from collections.abc import Iterator
from typing import Any

Results = dict[str, Any]


def markdown(results: Results) -> str:
    rows = [("Measure", "profidb", results["peer"], "Comparison"), ("---",) * 4, *_rows(results)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{results['size']:,} marks. {results['machine']}.\n\n{table}"


def _times(ratio: float, more: str, less: str) -> str:
    return f"{ratio:.1f}× {more}" if ratio >= 1 else f"{1 / ratio:.1f}× {less}"


def _rows(results: Results) -> Iterator[tuple[str, str, str, str]]:
    if (ours := results.get("add")) and (peer := results.get("peer_add")):
        a, b = ours["images_per_second"], peer["images_per_second"]
        yield "Adding, indexes included", f"{a:.1f}/s", f"{b:.1f}/s", _times(a / b, "faster", "slower")
        if later := results.get("add_later"):
            b = later["images_per_second"]
            yield "Adding into built indexes", f"{b:.1f}/s", "", f"{b / a:.2f} of the first load's rate"
        yield "Files that failed", f"{ours['failed']:,}", "", ""
        yield "Largest process while adding", f"{ours['peak_mb']:.0f} MB", "", ""
        a, b = sum(ours["bytes_per_image"].values()) / 1000, peer["bytes_per_image"] / 1000
        yield "Storage beyond the original", f"{a:.1f} KB", f"{b:.1f} KB", _times(a / b, "larger", "smaller")
    for step, name in ("by_file", "Search by file"), ("by_key", "Search by key (peer: bare top 100)"):
        if times := results.get(step):
            for statistic in "median", "p95":
                a, b = (times[side][f"{statistic}_ms"] for side in ("ours", "peer"))
                yield f"{name}, {statistic}", f"{a:.1f} ms", f"{b:.1f} ms", _times(b / a, "faster", "slower")
    if times := results.get("by_key"):
        yield "Search by key in `objects` mode, median", f"{times['objects']['median_ms']:.1f} ms", "", ""
    for share, overlap in results.get("overlap", {}).items():
        yield f"Top-ten overlap with `exact`, {share} eligible", f"{overlap:.3f}", "", ""
    if command := results.get("command"):
        yield (
            "`profidb search` as a whole process",
            f"{command['seconds']:.2f} s, {command['peak_mb']:.0f} MB",
            "",
            "",
        )
