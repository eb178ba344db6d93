"""python -m benchmarks.fit"""

import random
from pathlib import Path

import click
import numpy as np

from benchmarks.drawings import Iconify
from benchmarks.fit import projections, reference, samples, weights
from profidb.channels.drawing.arrays import Numbers
from profidb.channels.drawing.vectors import distinctiveness

FAMILIES = 26_000
FOLDERS = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def main() -> None:
    """Refit what profidb ships. Each step needs the later ones run again: projections, reference, weights.

    Afterwards raise EXTRACTOR_VERSION. New projections make stored descriptions incomparable.
    """


@main.command("projections")
def fit_projections() -> None:
    """Fit the shape vectors on general icons and lettering."""
    families = samples.families(Iconify(), FAMILIES, random.Random(0))
    with weights.processes() as pool:
        measured = pool.map(samples.measure, list(enumerate(families)), 50)
    kept = [(*found, family.subject) for found, family in zip(measured, families, strict=True) if found]
    fields, stretches, subjects = (np.array(column) for column in zip(*kept, strict=True))
    pairs = projections.Pairs(fields, stretches, subjects)
    fitted = projections.fit(pairs, projections.Upright) | projections.fit(pairs, projections.Turned)
    _save(
        "projections", projections.strongest_first(fitted, fields[:, 0].astype(np.float32), stretches[:, 0])
    )


@main.command("reference")
@click.argument("real", type=FOLDERS)
def fit_reference(real: Path) -> None:
    """Gather the parts against which rarity is measured, from made-up marks and a folder of real ones."""
    families = samples.families(Iconify(), FAMILIES, random.Random(0))
    with weights.processes() as pool:
        _save("reference", reference.build(families, samples.fonts(), sorted(real.iterdir()), pool))


@main.command("weights")
@click.argument("folders", type=FOLDERS, nargs=-1, required=True)
def fit_weights(folders: tuple[Path, ...]) -> None:
    """Choose the weights of the parts' traits on retrieval benchmarks, and write them to the data."""
    benches = [weights.load(folder) for folder in folders]
    fitted = weights.fit(benches, distinctiveness.trait_weights())
    weights.save(fitted)
    for folder, bench in zip(folders, benches, strict=True):
        click.echo(f"{folder}: {weights.Contest(bench, fitted).hits(fitted)}")


def _save(name: str, arrays: dict[str, Numbers]) -> None:
    np.savez_compressed(weights.DATA / f"{name}.npz", **{k: v.astype(np.float16) for k, v in arrays.items()})


if __name__ == "__main__":
    main()
