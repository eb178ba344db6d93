"""Pairs of real drawings of one brand, found by name.

Nobody has checked the pairs, so some are redesigns or namesakes. Only the proportions of the ink are
compared, to drop a word paired with a device; looking any closer would favour some method.
"""

import re
from collections.abc import Iterator
from functools import cache
from random import Random

from benchmarks.drawings import Drawing, Iconify

Pair = tuple[Drawing, Drawing]  # another drawing of a brand, and the brand's one-colour mark

# Set to a pattern whose first group is the brand.
REDRAWN = {
    "arcticons": r"(.+)",
    "bxl": r"(.+)",
    "entypo-social": r"(.+?)(-with-circle)?",
    "fa7-brands": r"(.+)",
    "gravity-ui": r"logo-(.+)",
    "ion": r"logo-(.+)",
    "ph": r"(.+)-logo(-bold|-fill)?",
    "streamline-logos": r"(.+)-logo(-block|-solid)?",
    "tabler": r"brand-(.+?)(-filled)?",
}
# Sets that name logos like any other icon. Only famous brands count there, or a "shell" would be one.
REDRAWN_IF_FAMOUS = {"hugeicons": r"(.+)", "mingcute": r"(.+)-(line|fill)", "ri": r"(.+)-(line|fill)"}
COLOURED = {
    "devicon": r"(.+)",
    "logos": r"(.+?)(-icon)?",
    "selfhst": r"(.+)",
    "skill-icons": r"(.+?)(-dark|-light)?",
    "vscode-icons": r"file-type-(.+)",
}
# Set to the names of a logo with its lettering and of its device alone.
LOCKUPS = {"logos": ("{}", "{}-icon"), "devicon": ("{}-wordmark", "{}")}

PROPORTION_TOLERANCE = 1.35
WORD_PROPORTION = 1.8  # ink any wider than this is usually a word


@cache
def proportion(drawing: Drawing) -> float:
    """Width over height of the ink; 0 if there is none."""
    left, top, right, bottom = drawing.render(64).getbbox() or (0, 0, 0, 1)
    return (right - left) / (bottom - top)


def is_device(drawing: Drawing) -> bool:
    return 1 / WORD_PROPORTION < proportion(drawing) < WORD_PROPORTION


def _agree(drawing: Drawing, mark: Drawing) -> bool:
    return 1 / PROPORTION_TOLERANCE < proportion(drawing) / proportion(mark) < PROPORTION_TOLERANCE


def _shows(drawing: Drawing) -> bool:
    """Some logos are drawn in white, for dark pages."""
    darkest, _ = drawing.on_paper(64).convert("L").getextrema()
    return darkest < 230


def _colours(drawing: Drawing) -> set[str]:
    return set(re.findall(r'(?:fill|color)="(#\w+)"', drawing.body))


class Brands:
    """Deals out brands in a seeded order, each at most once."""

    def __init__(self, iconify: Iconify, rng: Random) -> None:
        self._iconify, self._rng = iconify, rng
        marks = list(iconify.distinct(["simple-icons"], brands=True))
        rng.shuffle(marks)
        self._left = {mark.name: mark for mark in marks}

    def marks(self) -> Iterator[Drawing]:
        return (self._left.pop(name) for name in list(self._left) if name in self._left)

    def devices(self) -> Iterator[Drawing]:
        """Marks that are not just a word."""
        left = self._left
        return (left.pop(name) for name, mark in list(left.items()) if name in left and is_device(mark))

    def redrawn(self) -> Iterator[Pair]:
        famous = {name.replace("-", "") for name in self._iconify.drawings("fa7-brands")}
        offers = [self._named(prefix, pattern) for prefix, pattern in REDRAWN.items()]
        for prefix, pattern in REDRAWN_IF_FAMOUS.items():
            offers.append([offer for offer in self._named(prefix, pattern) if offer[0] in famous])
        return self._deal(offers)

    def coloured(self) -> Iterator[Pair]:
        offers = [self._named(prefix, pattern) for prefix, pattern in COLOURED.items()]
        return self._deal([[offer for offer in named if _colours(offer[1])] for named in offers])

    def lockups(self) -> Iterator[Pair]:
        offers = []
        for prefix, (whole_name, device_name) in LOCKUPS.items():
            drawings = self._iconify.drawings(prefix)
            named = []
            for brand, device in self._named(prefix, device_name.format("(.+)")):
                stem = device.name.removesuffix(device_name.format(""))
                whole = drawings.get(whole_name.format(stem))
                # A lockup that is shorter than its device, or lacks its colours, is only the word.
                holds = whole and len(whole.body) > len(device.body) and _colours(device) <= _colours(whole)
                if whole and holds and is_device(device) and _agree(device, self._left[brand]):
                    named.append((brand, whole))
            offers.append(named)
        return self._deal(offers, check=False)

    def _named(self, prefix: str, pattern: str) -> list[tuple[str, Drawing]]:
        """A set's drawings of the brands still left, shuffled."""
        named = []
        for drawing in self._iconify.drawings(prefix).values():
            if (found := re.fullmatch(pattern, drawing.name)) and found[1].replace("-", "") in self._left:
                named.append((found[1].replace("-", ""), drawing))
        self._rng.shuffle(named)
        return named

    def _deal(self, offers: list[list[tuple[str, Drawing]]], check: bool = True) -> Iterator[Pair]:
        """Takes from each set in turn, so that no one designer's style makes up a task."""
        while any(offers):
            for named in offers:
                while named:
                    brand, drawing = named.pop()
                    mark = self._left.get(brand)
                    if mark and (not check or _agree(drawing, mark)) and _shows(drawing):
                        yield drawing, self._left.pop(brand)
                        break
