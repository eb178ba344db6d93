"""Whether `like` and `unlike` raise other drawings of a subject: python -m benchmarks.fusion.refining"""

from random import Random
from statistics import fmean

import click
import numpy as np
from tqdm import tqdm

import profidb
from benchmarks.fusion import texts
from benchmarks.fusion.samples import things_drawn
from profidb.evaluation.measures import precisions
from profidb.evaluation.scratch import scratch_database

DRAWINGS, MARKED = 10, 3  # of a subject, each from another set


@click.command(context_settings={"show_default": True})
@click.option("--subjects", default=40, help="How many are stored, and searched for.")
def main(subjects: int) -> None:
    """Each search is by one drawing, and is measured on the marks that no refinement of it names."""
    rng, nameable = Random(0), {name.split()[-1] for name in texts.subjects()}
    by_set = {name: {each.prefix: each for each in plain} for name, (plain, _) in things_drawn().items()}
    names = rng.sample(sorted(n for n in by_set if n in nameable and len(by_set[n]) >= DRAWINGS), subjects)
    found: dict[str, list[float]] = {}
    with scratch_database() as url, profidb.connect(url) as db:
        for name in tqdm(names, "Adding"):
            for number, drawing in enumerate(rng.sample(list(by_set[name].values()), DRAWINGS)):
                db.add(drawing.on_paper(), key=f"{name}/{number}")
        for name in tqdm(names, "Searching"):
            query, *like = (f"{name}/{number}" for number in range(MARKED + 1))
            plain = [match.key for match in db.search(key=query, k=50)]
            unlike = [key for key in plain if not key.startswith(f"{name}/")][:MARKED]
            refinements = {
                "neither": ([], []),
                "like": (like, []),
                "unlike": ([], unlike),
                "both": (like, unlike),
            }
            for title, (liked, unliked) in refinements.items():
                matches = db.search(key=query, like=liked, unlike=unliked, k=subjects * DRAWINGS)
                right = [each.key.startswith(f"{name}/") for each in matches if each.key not in like + unlike]
                found.setdefault(title, []).append(precisions(np.array(right, float)).mean())
    click.echo("| Marked | Mean average precision | Searches that gain | That lose |\n|---|---|---|---|")
    for title, values in found.items():
        change = np.array(values) - found["neither"]
        click.echo(f"| {title} | {fmean(values):.2f} | {(change > 0).sum()} | {(change < 0).sum()} |")


if __name__ == "__main__":
    main()
