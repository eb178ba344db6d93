"""Hit rates by task and method, as a Markdown table."""

from statistics import fmean

from benchmarks.retrieval.ranking import DEPTH, Benchmark, Ranking

HitRates = dict[str, dict[str, float]]  # task, or "mean", to "hit@1" and "hit@10"


def hit_rates(benchmark: Benchmark, ranking: Ranking) -> HitRates:
    """A query that the ranking leaves out is a miss. Tasks weigh the same in the mean."""
    depths = {f"hit@{depth}": depth for depth in (1, DEPTH)}
    rates = {
        task: {
            name: fmean(
                answer in ranking.get(f"{task}/{query}", [])[:depth] for query, answer in answers.items()
            )
            for name, depth in depths.items()
        }
        for task, answers in benchmark.truth.items()
    }
    return rates | {"mean": {name: fmean(rate[name] for rate in rates.values()) for name in depths}}


def markdown(benchmark: Benchmark, methods: dict[str, HitRates]) -> str:
    rows = [["Task", "Queries", *methods]]
    for task in [*benchmark.truth, "mean"]:
        cells = [" / ".join(f"{rate:.2f}" for rate in rates[task].values()) for rates in methods.values()]
        rows.append([task, str(len(benchmark.truth.get(task, ())) or ""), *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    return "\n".join([f"hit@1 / hit@{DEPTH} among {len(benchmark.gallery):,} gallery images", "", *lines])
