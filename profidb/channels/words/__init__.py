"""The words of a mark: those stated for it, or else its lettering as OCR reads it.

They are matched in SQL alone, by schema/current/50_channels/words*.sql.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from profidb.description import Description
    from profidb.picture import Picture

VERSION = 1
INDEPENDENT = True
LONGEST = 1000  # characters that are matched, as in profidb._longest_words


def describe(picture: Picture, drawing: Description | None, words: str | None) -> dict[str, Any]:
    """`text` is what is matched. `read` is what OCR read, and is absent if the words were stated."""
    if words and words.strip():
        return from_text(words.strip()[:LONGEST])
    from profidb.channels.words.ocr import read

    text = read(picture)[:LONGEST]
    return {"text": text, "read": text}


def from_text(text: str) -> dict[str, Any]:
    return {"text": text}
