"""python -m benchmarks.fusion"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.fusion import report, scores, space, texts, weights
from benchmarks.fusion.embeddings import kept, of_files, of_samples, of_texts
from benchmarks.retrieval.ranking import Benchmark
from profidb.channels.subject.space import Array, Space, shipped
from profidb.channels.subject.towers import CAPTION, embed_text

FOLDS = 5
UNFITTED = "subject"  # the task that asks for the same thing, not the same mark: nothing is fitted on it
GENERATED = 0.6  # what each further benchmark counts beside the real marks

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("folders", type=_FOLDER, nargs=-1, required=True)
@click.option("--cache", type=_FOLDER, required=True, help="Keeps embeddings and scores between runs.")
@click.option("--fit", type=click.Choice(["weights", "all"]), help="Refit, and write to the source tree.")
def main(folders: tuple[Path, ...], cache: Path, fit: str | None) -> None:
    """Measure or fit the subject channel and the fusion, on FOLDERS laid out for benchmarks.retrieval.

    The first holds real marks. Each of them is scored in a space fitted without it, as a user's marks are.
    Empty the cache when a channel changes. After --fit, raise the subject channel's version.
    """
    real, *others = benchmarks = [Benchmark.read(folder) for folder in folders]
    samples = kept(cache / "samples.npz", of_samples)
    subjects = kept(cache / "subjects.npz", partial(of_texts, texts.subjects()))
    gallery, _ = _embeddings(real, cache)
    usable = ~np.isin([path.name for path in real.gallery], list(real.truth.get(UNFITTED, {}).values()))
    if fit == "all":
        space.save(space.fit(gallery[usable], samples, subjects))
        phrases = texts.vienna_phrases()
        embed = partial(
            of_texts, [phrase for _, phrase in phrases], lambda text: embed_text(CAPTION.format(text))
        )
        space.save_vienna(shipped(), phrases, kept(cache / "vienna.npz", embed))

    spaces = [
        space.fit(gallery[usable & (np.arange(len(gallery)) % FOLDS != fold)], samples, subjects)
        for fold in range(FOLDS)
    ]
    pairs = [_pairs(real, spaces, cache), *(_pairs(each, [shipped()], cache) for each in others)]
    chosen = weights.shipped()
    if fit:
        shortlists = [each.shortlisted(each.tasks != UNFITTED) for each in pairs]
        chosen = weights.fit(shortlists, [1] + [GENERATED] * len(others))
        weights.save(chosen)
        if chosen.read != 1:  # the cached weights of words are those from before
            for benchmark in benchmarks:
                _scores_file(benchmark, cache).unlink()
    click.echo(f"{chosen}\n\n{report.calibration(pairs[0], chosen, pairs[0].tasks != UNFITTED)}")
    for folder, each in zip(folders, pairs, strict=True):
        click.echo(f"\n{folder}\n\n{report.hits(each, chosen)}")


def _embeddings(benchmark: Benchmark, cache: Path) -> list[Array]:
    """Of the gallery, and of the queries."""
    paths = [*benchmark.gallery, *benchmark.queries.values()]
    vectors = kept(cache / f"{benchmark.folder.resolve().name}-subject.npz", partial(of_files, paths))[
        "vectors"
    ]
    return np.split(vectors, [len(benchmark.gallery)])


def _scores_file(benchmark: Benchmark, cache: Path) -> Path:
    return cache / f"{benchmark.folder.resolve().name}-scores.npz"


def _pairs(benchmark: Benchmark, spaces: list[Space], cache: Path) -> weights.Pairs:
    gallery, queries = _embeddings(benchmark, cache)
    columns = {path.name: number for number, path in enumerate(benchmark.gallery)}
    cases = [
        (task, columns[answer]) for task, answers in benchmark.truth.items() for answer in answers.values()
    ]
    return weights.Pairs(
        tasks=np.array([task for task, _ in cases]),
        answers=np.array([column for _, column in cases]),
        gallery=len(gallery),
        **kept(_scores_file(benchmark, cache), partial(scores.weights_by_channel, benchmark)),
        **weights.compared(spaces, np.arange(len(gallery)) % len(spaces), queries, gallery),
    )


if __name__ == "__main__":
    main()
