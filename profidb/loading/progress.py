"""Progress on stderr."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm

LOG_SECONDS = 10.0  # between updates where stderr is a file or a pipe


def progress_bar(
    title: str, total: int | None, unit: str, shown: bool, items: Iterable[object] | None = None
) -> tqdm:
    from tqdm import tqdm  # here, so that a search does not wait for it

    interval = 0.2 if shown and sys.stderr.isatty() else LOG_SECONDS
    return tqdm(
        items,
        desc=title,
        total=total,
        unit=f" {unit}",
        disable=not shown,
        mininterval=interval,
        miniters=1,
        smoothing=0.05,  # results come in bursts, a batch apart
    )


@contextmanager
def phase(bar: tqdm, name: str) -> Iterator[None]:
    """Say what goes on while the count stands still."""
    bar.set_postfix_str(name)
    yield
    bar.set_postfix_str("", refresh=False)
