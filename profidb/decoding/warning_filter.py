"""Ignore a library's warnings in one thread.

`warnings.catch_warnings` swaps the filters of the whole process, so threads undo each other's. This adds
one filter for good, which matches nothing outside `ignoring`.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ignored: ContextVar[tuple[type[Warning], ...]] = ContextVar("ignored", default=())


class _MatchesIgnored(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return issubclass(category, _ignored.get())


class _IgnoredHere(Warning, metaclass=_MatchesIgnored):
    pass


@contextmanager
def ignoring(category: type[Warning]) -> Iterator[None]:
    if not warnings.filters or warnings.filters[0][2] is not _IgnoredHere:
        warnings.simplefilter("ignore", _IgnoredHere)
    token = _ignored.set((category,))
    try:
        yield
    finally:
        _ignored.reset(token)
