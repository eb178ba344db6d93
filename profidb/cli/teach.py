"""profidb teach"""

from collections.abc import Iterator
from dataclasses import asdict

import click

from profidb.cli.common import counted, db_option, echo_json, json_option, open_database, printable
from profidb.cli.queries import described
from profidb.description import Description
from profidb.errors import ImageError
from profidb.ingest.extraction import Job
from profidb.ingest.pool import Pool
from profidb.models import ObjectClass


@click.command("teach")
@click.argument("name", required=False)
@click.argument("examples", nargs=-1, metavar="[EXAMPLE]...")
@click.option("--replace", is_flag=True, help="Drop the class's earlier examples.")
@click.option("--forget", is_flag=True, help="Forget the class NAME.")
@click.option("--list", "listing", is_flag=True, help="List every class.")
@json_option
@db_option
def command(
    name: str | None,
    examples: tuple[str, ...],
    replace: bool,
    forget: bool,
    listing: bool,
    as_json: bool,
    url: str | None,
) -> None:
    """Teach the class NAME from examples; list or forget classes.

    Each EXAMPLE is an image of one shape, or a folder of them. Stored objects of that shape get the
    class at once, and so do those of later images and queries.
    """
    if listing and name is None and not (replace or forget):
        with open_database(url) as db:
            _print_classes(db.classes(), as_json)
        return
    if listing or name is None or forget == bool(examples) or (forget and replace):
        raise click.UsageError("Give NAME EXAMPLE..., or --forget NAME, or --list.")

    shapes = list(_describe(examples))
    with open_database(url, writes=True) as db:
        changed = db.forget(name) if forget else db.teach(name, shapes, replace=replace)
    if as_json:
        echo_json({"class": name, "examples": len(shapes), "relabelled": changed})
    else:
        done = f"Forgot {name!r}" if forget else f"Taught {name!r} from {counted(len(shapes), 'example')}"
        click.echo(f"{done}; relabelled objects in {counted(changed, 'stored image')}.")


def _describe(paths: tuple[str, ...]) -> Iterator[Description]:
    with Pool() as pool:
        for example in described(pool, paths, Job(b"")):
            if example.description is None:
                raise ImageError(f"{printable(example.name)}: {example.error}")
            yield example.description


def _print_classes(classes: list[ObjectClass], as_json: bool) -> None:
    if as_json:
        echo_json([asdict(item) for item in classes])
        return
    width = max(len(printable(item.name)) for item in classes)
    click.echo(f"{'class':<{width}}  origin     examples    objects")
    for item in classes:
        click.echo(
            f"{printable(item.name):<{width}}  {item.origin:<9}  {item.examples:>8,}  {item.objects:>9,}"
        )
