"""python -m benchmarks.fit"""

import random
from pathlib import Path

import click
import numpy as np

from benchmarks.drawings import Iconify
from benchmarks.fit import projections, reference, samples, weights
from profidb.channels.drawing.arrays import Numbers

FAMILIES = 26_000
FOLDERS = click.Path(exists=True, file_okay=False, path_type=Path)
# What `ablate` leaves out in turn, by its names in weights.evidence.
EVIDENCE = {
    "Nothing": set(),
    "Parts": {"parts"},
    "Upright shape": {"upright"},
    "Turned shape": {"turned"},
    "Rarity": {"upright_rarity", "turned_rarity"},
    "Layout": {"layout"},
    "PCV": {"pcv"},
    "Sizing": {"sizing"},
    "Subgraphs": {"subgraphs"},
    "Shape's support of a layout": {"layout_support"},
}


@click.group()
def main() -> None:
    """Refit what profidb ships. Each step needs the later ones run again: projections, reference, weights.

    Afterwards raise EXTRACTOR_VERSION, since stored descriptions no longer compare with new ones.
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
def fit_reference() -> None:
    """Draw the made-up marks against which a part's rarity is measured."""
    families = samples.families(Iconify(), FAMILIES, random.Random(0))
    with weights.processes() as pool:
        _save("reference", reference.build(families, samples.fonts(), pool))


@main.command("weights")
@click.argument("folders", type=FOLDERS, nargs=-1, required=True)
def fit_weights(folders: tuple[Path, ...]) -> None:
    """Choose the ranking's weights on retrieval benchmarks, and write them to the data and the schema."""
    benches = [weights.load(folder) for folder in folders]
    fitted = weights.fit(benches, weights.shipped(), set())
    weights.save(fitted)
    for folder, bench in zip(folders, benches, strict=True):
        click.echo(f"{folder}: {weights.hits(bench, weights.scan(bench, fitted, set()))}")


@main.command()
@click.argument("folder", type=FOLDERS)
def ablate(folder: Path) -> None:
    """Print hit@1 / hit@10 of an exact scan with each kind of evidence left out in turn."""
    bench = weights.load(folder)
    for number, (name, without) in enumerate(EVIDENCE.items()):
        table = weights.hits(bench, weights.scan(bench, weights.shipped(), without))
        del table["held out"]
        if not number:
            click.echo(f"| Left out | {' | '.join(table)} |\n{'|---' * (len(table) + 1)}|")
        click.echo(f"| {name} | {' | '.join(f'{first:.2f} / {ten:.2f}' for first, ten in table.values())} |")


def _save(name: str, arrays: dict[str, Numbers]) -> None:
    np.savez_compressed(weights.DATA / f"{name}.npz", **{k: v.astype(np.float16) for k, v in arrays.items()})


if __name__ == "__main__":
    main()
