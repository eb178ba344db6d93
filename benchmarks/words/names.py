"""As many invented word marks as are wanted, in the style of some real names."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pydoc_data.topics import topics

MEMORY = 2  # letters; with more, most invented words are real ones again
WORDS_IN_A_MARK = (1, 2, 3, 4), (50, 32, 12, 6)
REAL_WORDS = 0.35  # the share of words that are drawn from the names, as often as those use them


def english() -> list[str]:
    """The words of Python's own help, for a run with no file of names."""
    return sorted(set(re.findall("[a-z]{3,}", " ".join(topics.values()))))


def invented(names: list[str], count: int, seed: int) -> list[str]:
    return list(islice(_marks(names, random.Random(seed)), count))


def _marks(names: list[str], chance: random.Random) -> Iterator[str]:
    words = re.findall(r"[^\W_]+", " ".join(names).upper())
    following = defaultdict(list)
    for word in sorted(set(words)):
        padded = " " * MEMORY + word + " "
        for at in range(len(word) + 1):
            following[padded[at : at + MEMORY]].append(padded[at + MEMORY])

    def coined() -> str:
        word = " " * MEMORY
        while (letter := chance.choice(following[word[-MEMORY:]])) != " ":
            word += letter
        return word.strip() if 4 <= len(word) - MEMORY <= 12 else coined()

    while True:
        [length] = chance.choices(*WORDS_IN_A_MARK)
        real = REAL_WORDS if length > 1 else 0
        yield " ".join(chance.choice(words) if chance.random() < real else coined() for _ in range(length))
