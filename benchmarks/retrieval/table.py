"""Hit rates by task and method, as a Markdown table."""

from statistics import fmean

from benchmarks.retrieval.ranking import DEPTH, Benchmark, Ranking

HitRates = dict[str, dict[str, float]]  # task, or "mean", to "hit@1" and "hit@10"


def hit_rates(benchmark: Benchmark, ranking: Ranking) -> HitRates:
    """A query that the ranking leaves out is a miss. The mean is over the tasks with pictures."""
    depths = {f"hit@{depth}": depth for depth in (1, DEPTH)}

    def rate(task: str, answers: dict[str, str]) -> dict[str, float]:
        found = [(answer, ranking.get(f"{task}/{query}", [])) for query, answer in answers.items()]
        return {
            name: fmean(answer in keys[:depth] for answer, keys in found) for name, depth in depths.items()
        }

    rates = {task: rate(task, answers) for task, answers in benchmark.truth.items()}
    rates["mean"] = {name: fmean(each[name] for each in rates.values()) for name in depths}
    return rates | {
        task: rate(task, answers)
        for task, answers in _typed(benchmark).items()
        if any(query.startswith(f"{task}/") for query in ranking)
    }


def _typed(benchmark: Benchmark) -> dict[str, dict[str, str]]:
    return {f"typed {kind}": answers for kind, answers in benchmark.typed.items()}


def markdown(benchmark: Benchmark, methods: dict[str, HitRates]) -> str:
    rows = [["Task", "Queries", *methods]]
    for task, answers in (benchmark.truth | {"mean": {}} | _typed(benchmark)).items():
        cells = [
            " / ".join(f"{rate:.2f}" for rate in rates.get(task, {}).values()) for rates in methods.values()
        ]
        rows.append([task, str(len(answers) or ""), *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows]
    return "\n".join([f"hit@1 / hit@{DEPTH} among {len(benchmark.gallery):,} gallery images", "", *lines])
