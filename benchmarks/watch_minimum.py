"""Misses and false alarms of a watch, for each minimum: python -m benchmarks.watch_minimum FOLDER

Each query becomes a watch, and then the gallery is filed. A score depends only on the two marks, so a
query's other hits are just what it would get if its match had never been filed: every query is measured
both with its match present and with it absent.
"""

import json
import os
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import click
import psycopg
from tqdm import tqdm

import profidb
from benchmarks.retrieval.ranking import Benchmark
from profidb.errors import ImageError
from profidb.evaluation.scratch import scratch_database

MINIMUMS = (0.15, 0.2, 0.3, 0.4, 0.5, 0.7)


@dataclass(frozen=True)
class Outcome:
    """What one watch listed at the lowest minimum."""

    task: str
    answer: float | None  # its match's score: 0 if not listed, None if the gallery holds no match
    others: list[float]
    unrelated: int  # how many other images were filed


def run(
    benchmark: Benchmark, per_task: int, seed: int, minimums: Sequence[float]
) -> tuple[list[Outcome], float]:
    """The outcomes, and the database's default minimum."""
    chance, paths, gallery = random.Random(seed), benchmark.queries, {path.name for path in benchmark.gallery}
    chosen = [
        (task, f"{task}/{query}", answers[query])
        for task, answers in benchmark.truth.items()
        for query in chance.sample(sorted(answers), min(per_task, len(answers)))
    ]
    with scratch_database() as url, profidb.connect(url) as db:
        with psycopg.connect(url) as connection:
            [(default,)] = connection.execute("SELECT profidb.default_watch_minimum()")
        for _, name, _ in chosen:
            try:
                db.watch(name, paths[name], minimum=min(default, *minimums))
            except ImageError as error:
                print(error, file=sys.stderr)  # it lists nothing, and so counts as a miss
        for failure in db.add_many(benchmark.gallery, progress=sys.stderr.isatty()).failed:
            print(f"{failure.path}: {failure.reason}", file=sys.stderr)
        watched = {watch.name for watch in db.watches()}

        def check(task: str, name: str, answer: str | None) -> Outcome:
            scores = {hit.key: hit.score for hit in db.hits(name)} if name in watched else {}
            score = scores.pop(answer, 0.0) if answer in gallery else None
            return Outcome(task, score, list(scores.values()), len(gallery - {answer}))

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            outcomes = threads.map(lambda query: check(*query), chosen)
            return list(tqdm(outcomes, "Watches", len(chosen), disable=None)), default


def rates(outcomes: Sequence[Outcome], minimum: float) -> dict[str, float | None]:
    answers = [outcome.answer for outcome in outcomes if outcome.answer is not None]
    alarms = [sum(score >= minimum for score in outcome.others) for outcome in outcomes]
    per_thousand = [1000 * count / outcome.unrelated for count, outcome in zip(alarms, outcomes, strict=True)]
    return {
        "missed": mean(score < minimum for score in answers) if answers else None,
        "false_alarms_mean": mean(per_thousand),
        "false_alarms_median": median(per_thousand),
        "alarmed_without_match": mean(count > 0 for count in alarms),
    }


def table(heading: str, rows: dict[str, dict[str, float | None]]) -> str:
    lines = [
        f"| {heading} | Matches missed | False alarms per 1,000 filings, mean | Median "
        "| Watches with no match that raise any alarm |",
        "|---|---|---|---|---|",
    ]
    for name, row in rows.items():
        missed = "" if row["missed"] is None else f"{row['missed']:.1%}"
        alarms = f"{row['false_alarms_mean']:.2f} | {row['false_alarms_median']:.2f}"
        lines.append(f"| {name} | {missed} | {alarms} | {row['alarmed_without_match']:.0%} |")
    return "\n".join(lines)


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--queries", type=click.IntRange(min=1), default=40, help="Watches for each task, drawn at random."
)
@click.option("--seed", default=0, help="Chooses the queries.")
@click.option(
    "--minimum", "minimums", type=click.FloatRange(0, 1), multiple=True, default=MINIMUMS, help="Repeatable."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of Markdown tables.")
def main(folder: Path, queries: int, seed: int, minimums: tuple[float, ...], as_json: bool) -> None:
    """Measure watches on FOLDER, which holds gallery/, queries/TASK/ and truth.json."""
    benchmark = Benchmark.read(folder)
    outcomes, default = run(benchmark, queries, seed, minimums)
    by_minimum = {f"{minimum:g}": rates(outcomes, minimum) for minimum in sorted({default, *minimums})}
    by_task = {
        task: rates([outcome for outcome in outcomes if outcome.task == task], default)
        for task in benchmark.truth
    }
    if as_json:
        click.echo(json.dumps({"default": default, "by_minimum": by_minimum, "by_task": by_task}))
        return
    click.echo(f"{len(outcomes):,} watches and {len(benchmark.gallery):,} filings.\n")
    click.echo(table("Minimum", by_minimum) + "\n")
    click.echo(table(f"Task, at the default of {default:g}", by_task))


if __name__ == "__main__":
    main()
