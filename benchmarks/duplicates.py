"""The copies that `profidb duplicates` finds: python -m benchmarks.duplicates FOLDER"""

import io
from collections.abc import Callable
from pathlib import Path

import click
from PIL import Image, ImageOps

from profidb.decoding import likeness, preview

LONGEST_SIDE = 1024


def saved(
    picture: Image.Image, format: str, scale: float = 1, method: str = "LANCZOS", **options: int
) -> bytes:
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    buffer = io.BytesIO()
    picture.resize(size, Image.Resampling[method]).save(buffer, format, **options)
    return buffer.getvalue()


COPIES: dict[str, Callable[[Image.Image], bytes]] = {
    "JPEG of quality 30": lambda picture: saved(picture, "JPEG", quality=30),
    "Half size": lambda picture: saved(picture, "PNG", 0.5),
    "A third, as JPEG": lambda picture: saved(picture, "JPEG", 1 / 3),
    "1.7 times, as JPEG": lambda picture: saved(picture, "JPEG", 1.7, "BICUBIC"),
    "Three quarters, unsmoothed, as GIF": lambda picture: saved(picture, "GIF", 0.75, "NEAREST"),
    "Other margins, and resized": lambda picture: saved(
        ImageOps.expand(picture, 25, picture.getpixel((0, 0))), "PNG", 0.8
    ),
}


def copies_among(contents: list[bytes], sketches: list[likeness.Sketch]) -> list[tuple[int, int]]:
    pairs = likeness.likely_pairs(sketches)
    return [(a, b) for a, b in pairs if likeness.are_copies(contents[a], [contents[b]])[0]]


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--copied", type=click.IntRange(min=1), default=200, help="How many of its pictures get copies."
)
def main(folder: Path, copied: int) -> None:
    """Make copies of pictures in FOLDER, and look for each among all of them.

    It also lists the folder's own pairs that count as copies, for you to look at.
    """
    paths = sorted(folder.iterdir())
    contents = [path.read_bytes() for path in paths]
    sketches = likeness.sketches(contents)
    pictures = [preview(content, LONGEST_SIDE) for content in contents[:copied]]
    click.echo(f"| Copy | Found, of {len(pictures):,} among {len(paths):,} |\n|---|---|")
    for name, copy in COPIES.items():
        made = [copy(picture) for picture in pictures]
        pairs = copies_among(contents + made, sketches + likeness.sketches(made))
        click.echo(f"| {name} | {sum(b - a == len(paths) for a, b in pairs) / len(made):.1%} |")
    click.echo()
    for a, b in copies_among(contents, sketches):
        click.echo(f"{paths[a].name} = {paths[b].name}")


if __name__ == "__main__":
    main()
