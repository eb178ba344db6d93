"""Grouping by count and by size, so that memory stays flat whatever the files weigh."""

import math
import time
from collections.abc import Callable, Iterable, Iterator


def batches[T](
    items: Iterable[T],
    count: int,
    size: float = math.inf,
    size_of: Callable[[T], int] = lambda _: 0,
    seconds: float = math.inf,
) -> Iterator[list[T]]:
    """Cut `items` into lists, each ending once it has `count` items, weighs `size` or is `seconds` old."""
    batch: list[T] = []
    weight, deadline = 0, time.monotonic() + seconds
    for item in items:
        batch.append(item)
        weight += size_of(item)
        if len(batch) >= count or weight >= size or time.monotonic() >= deadline:
            yield batch
            batch, weight, deadline = [], 0, time.monotonic() + seconds
    if batch:
        yield batch
