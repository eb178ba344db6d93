"""python -m benchmarks.retrieval"""

import json
from importlib.util import find_spec
from pathlib import Path

import click
import platformdirs
from click.core import ParameterSource

from benchmarks.drawings import FOLDER_VARIABLE, Iconify
from benchmarks.peers import PEERS
from benchmarks.retrieval.build import build
from benchmarks.retrieval.lettering import DEFAULT_FONTS
from benchmarks.retrieval.ranking import Benchmark, rank_with_peer, rank_with_profidb
from benchmarks.retrieval.table import hit_rates, markdown
from profidb.models import MODES, Mode

BUILD_OPTIONS = ("seed", "gallery", "queries", "fonts")
PEER_MODULES = ("imagehash", "pdqhash", "torch", "transformers")


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option("--seed", default=0, help="Chooses the brands, words and distortions.")
@click.option("--gallery", type=click.IntRange(min=1), default=2500, help="Images to search among.")
@click.option("--queries", type=click.IntRange(min=1), default=150, help="Queries for each of the ten tasks.")
@click.option(
    "--font",
    "fonts",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A font file for the lettering. Repeatable. Default: eleven of matplotlib's.",
)
@click.option(
    "--iconify",
    type=click.Path(exists=True, file_okay=False),
    help=f"An unpacked @iconify/json. Default: {FOLDER_VARIABLE}, else fetched with npm.",
)
@click.option("--mode", "modes", type=click.Choice(MODES), multiple=True, default=MODES, help="Repeatable.")
@click.option("--peers/--no-peers", default=True, help="Also run pHash, PDQ, DINOv2-small and SigLIP2-base.")
@click.option("--build-only", is_flag=True, help="Write the images and stop.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a Markdown table.")
def main(
    folder: Path | None,
    seed: int,
    gallery: int,
    queries: int,
    fonts: tuple[Path, ...],
    iconify: str | None,
    modes: tuple[Mode, ...],
    peers: bool,
    build_only: bool,
    as_json: bool,
) -> None:
    """Score profidb and its peers on the benchmark in FOLDER, building it first if it is not there.

    FOLDER holds gallery/, queries/TASK/ and truth.json. The default is in the user's cache.
    """
    if peers and not build_only and not all(map(find_spec, PEER_MODULES)):
        raise click.UsageError("the peers need `pip install -e '.[peers]'`; or pass --no-peers")
    source = click.get_current_context().get_parameter_source
    if any(source(name) is not ParameterSource.DEFAULT for name in BUILD_OPTIONS) and (
        folder is None or (folder / "truth.json").exists()
    ):
        raise click.UsageError("--seed, --gallery, --queries and --font need a new FOLDER to build in")
    folder = folder or platformdirs.user_cache_path("profidb") / "retrieval"

    if not (folder / "truth.json").exists():
        if folder.exists() and any(folder.iterdir()):
            raise click.UsageError(f"{folder} has no truth.json, and is not empty to build in")
        click.echo(f"Building {folder}", err=True)
        try:
            build(
                folder,
                Iconify(iconify),
                gallery=gallery,
                queries=queries,
                seed=seed,
                fonts=fonts or DEFAULT_FONTS,
            )
        except ValueError as error:
            raise click.UsageError(str(error)) from None
    if build_only:
        return

    benchmark = Benchmark.read(folder)
    rankings = {f"profidb {mode}": ranking for mode, ranking in rank_with_profidb(benchmark, modes).items()}
    if peers:
        rankings |= {name: rank_with_peer(benchmark, name) for name in PEERS}
    methods = {name: hit_rates(benchmark, ranking) for name, ranking in rankings.items()}
    click.echo(json.dumps(methods) if as_json else markdown(benchmark, methods))


if __name__ == "__main__":
    main()
