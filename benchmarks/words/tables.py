"""Rebuild the tables that the words channel ships: `python -m benchmarks.words.tables`.

They change what is stored for every mark, so a release that changes them must work out profidb.words again.
"""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from anyascii import anyascii

from profidb.channels import words

DATA = Path(words.__file__).with_name("data")
# Where anyascii follows the writing and not the sound: a pause, a long vowel, and letters that only
# modify their neighbour.
SILENT = "ッっーъьЪЬ"

USUAL_LENGTH = 5


def latin(letter: str) -> str:
    """A letter in a-z and 0-9. Anything that is no part of a word is a space."""
    if letter in SILENT:
        return ""
    if unicodedata.category(letter)[0] not in "LMN":
        return "" if unicodedata.category(letter) == "Cf" else " "
    return re.sub("[^a-z0-9]", "", anyascii(letter).lower())


def letters() -> str:
    """Each line has a spelling and the characters that have it.

    Left out is what SQL works out: the parts of a composed character, and that an unlisted one is a space.
    """
    spelled: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(0x80, 0x20000)):
        parts = unicodedata.normalize("NFD", letter)
        if unicodedata.normalize("NFKC", letter) != letter or latin(letter) == " ":
            continue
        unread = unicodedata.category(letter) == "Lo" and not anyascii(letter)
        if not unread and (parts == letter or latin(letter) != "".join(map(latin, parts))):
            spelled[latin(letter)] += letter
    return "".join(f"{spelling}\t{found}\n" for spelling, found in sorted(spelled.items()))


def common_words() -> str:
    """Each line has a word and its weight in percent.

    A long word is given less, since it has more letters to match and is no rarer for it.
    """
    weights: dict[str, int] = {}
    for line in Path(__file__).with_name("trade_words.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("="):
            weight = int(line[1:])
        elif not line.startswith("#"):
            for word in line.split():
                spelling = "".join(map(latin, word))
                weights.setdefault(spelling, round(weight * min(1, USUAL_LENGTH / len(spelling)) ** 0.3))
    return "".join(f"{word}\t{weight}\n" for word, weight in sorted(weights.items()))


if __name__ == "__main__":
    (DATA / "letters.tsv").write_text(letters(), encoding="utf-8")
    (DATA / "common.tsv").write_text(common_words(), encoding="utf-8")
