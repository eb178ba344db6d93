"""Reading XML elements by their local names, since namespaces and prefixes differ between versions."""

from collections.abc import Iterator
from functools import cache

from lxml.etree import _Element as Element

__all__ = ["Element", "attribute", "below", "every", "text", "text_of", "texts"]


@cache
def _steps(path: str) -> list[tuple[str, ...]]:
    return [tuple("{*}" + name for name in step.split("|")) for step in path.split("/")]


def every(element: Element, path: str) -> list[Element]:
    """The elements at a path of children, such as `A/B|C/D`.

    A path never strays into another mark that the record quotes, such as that of an opponent.
    """
    found = [element]
    for names in _steps(path):
        found = [child for parent in found for child in parent.iterchildren(*names)]
        if not found:
            break
    return found


def below(element: Element, path: str, name: str) -> Iterator[Element]:
    """The elements of a name at any depth under a path."""
    for parent in every(element, path):
        yield from parent.iterdescendants(*_steps(name)[0])


def text_of(element: Element) -> str:
    """All its text on one line."""
    whole = " ".join(element.itertext()) if len(element) else element.text
    return " ".join(whole.split()) if whole else ""


def texts(element: Element, path: str) -> list[str]:
    return [found for child in every(element, path) if (found := text_of(child))]


def text(element: Element, *paths: str) -> str:
    """The first text at any of the paths, or ""."""
    for path in paths:
        if found := texts(element, path):
            return found[0]
    return ""


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")
