"""profidb evaluate"""

import signal
import sys
from functools import partial
from pathlib import Path

import click

from profidb.cli.common import counted, echo_json, json_option, say, workers_option
from profidb.cli.options import output_option
from profidb.description import CHANNELS
from profidb.evaluation.names import METHOD_NAMES

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")

_EXISTING = click.Path(exists=True, path_type=Path)
# "\b" keeps click from rewrapping the list.
_EPILOG = "\b\nMethods:\n" + "\n".join(f"  {name:20}{summary}" for name, summary in METHOD_NAMES.items())


def _methods(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    choice = click.Choice([*METHOD_NAMES, "all"], case_sensitive=False)
    names = [choice.convert(name.strip(), param, ctx) for text in texts for name in text.split(",")]
    return list(METHOD_NAMES) if "all" in names else names


@click.command("evaluate", epilog=_EPILOG)
@click.argument("gallery", type=_EXISTING)
@click.option(
    "--queries", type=_EXISTING, help="Separate queries, labelled likewise. Default: leave-one-out."
)
@click.option("--label", "column", metavar="COLUMN", help="The table's column of labels. Default: label.")
@click.option(
    "--images",
    type=_EXISTING,
    multiple=True,
    help="A folder or zip archive that holds the table's files. Default: paths start at the table's folder.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["overall"],
    show_default=True,
    callback=_methods,
    metavar="NAME",
    help="What to run: names from below, or all. Repeatable, or separated by commas.",
)
@click.option(
    "--channel",
    "channels",
    type=click.Choice(CHANNELS),
    multiple=True,
    default=CHANNELS,
    help="A channel that `overall` ranks by, beside drawing. Repeatable. Default: all.",
)
@click.option(
    "-k",
    "cutoffs",
    type=click.IntRange(min=1),
    multiple=True,
    default=[1, 10],
    show_default=True,
    metavar="N",
    help="Ranks at which to report hits and gains. Repeatable.",
)
@output_option("--plot", f"Save the curves as {', '.join(PLOT_SUFFIXES)}.")
@workers_option
@json_option
def command(
    gallery: Path,
    queries: Path | None,
    column: str | None,
    images: tuple[Path, ...],
    methods: list[str],
    channels: tuple[str, ...],
    cutoffs: tuple[int, ...],
    plot: Path | None,
    workers: int | None,
    as_json: bool,
) -> None:
    """Measure retrieval on a labelled collection.

    GALLERY is a folder with a subfolder for each label, or a table (CSV, TSV, xlsx, JSON Lines) with the
    columns file and label. Images with one label should find each other; those with none are distractors.
    Ties count against the method. Your database is not used.
    """
    if (column or images) and gallery.is_dir() and (queries is None or queries.is_dir()):
        raise click.UsageError(f"--label and --images are for a table, and {gallery} is a folder")
    if plot is not None and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise click.BadParameter(
            f"the name must end in one of {', '.join(PLOT_SUFFIXES)}", param_hint="--plot"
        )

    from profidb.evaluation import display
    from profidb.evaluation.labels import read_labelled
    from profidb.evaluation.run import evaluate

    # These would otherwise end the process at once and leave the scratch server running.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        previous = signal.signal(ending, lambda number, frame: sys.exit(128 + number))
        click.get_current_context().call_on_close(partial(signal.signal, ending, previous))

    evaluation = evaluate(
        read_labelled(gallery, column, images),
        None if queries is None else read_labelled(queries, column, images),
        methods=methods,
        channels=channels,
        cutoffs=cutoffs,
        workers=workers,
        progress=True,
    )
    for failure in evaluation.failed:
        say(f"{failure.path}: {failure.reason} (counted as a miss)")
    if left_out := evaluation.unanswerable:
        which = f"{counted(len(left_out), 'image')}, such as {left_out[0]}"
        say(f"Not used as queries, since no other gallery image has their label: {which}")
    if as_json:
        echo_json(evaluation.to_json())
    else:
        click.echo(f"{display.caption(evaluation)}\n\n{display.table(evaluation)}")
    if plot is not None:
        display.save_plot(evaluation, plot)
        say(f"Saved {plot}")
    if evaluation.failed:
        raise SystemExit(1)
