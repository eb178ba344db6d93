"""The texts whose embeddings are shipped, so that reasons and suggested codes need no text tower."""

import re
from pathlib import Path

from profidb.codes import headings

# Headings that name no thing: catch-alls, poses of "animals of series I", colours and offices' additions.
_VAGUE = re.compile(r"^(other|groups? of|parts? of)\b|\b(series|division|category|classified)\b", re.I)
_UNSEEN = ("26.99", "27.99", "29")
# What follows a comma may instead qualify the first thing: "Two triangles, one inside the other".
_ANOTHER_THING = re.compile(r"(?!(other|of|with|in|on|or|and|not|one|including|also)\b)(\S+ )?\S+s")
_LONGEST = 7  # words; longer headings draw distinctions that the model does not see
_PHRASES = 3  # of a heading that is a list


def subjects() -> list[str]:
    lines = Path(__file__).with_name("subjects.txt").read_text("utf-8").splitlines()
    return [name for line in lines if not line.startswith("#") for name in line.split(", ")]


def vienna_phrases() -> list[tuple[str, str]]:
    """(code, phrase) for each thing that a heading names: "Dogs, wolves, foxes" gives three."""
    found = []
    for code, heading in headings().items():
        plain = re.sub(r"\(.*?(\)|$)|[*.]|,[^,]*…|…", "", heading).lower()
        if "." in code and not code.startswith(_UNSEEN) and not _VAGUE.search(heading):
            phrases = [" ".join(phrase.split()) for phrase in plain.split(",")[:_PHRASES]]
            phrases[1:] = [phrase for phrase in phrases[1:] if _ANOTHER_THING.fullmatch(phrase)]
            found += [(code, phrase) for phrase in phrases if 0 < len(phrase.split()) <= _LONGEST]
    return found
