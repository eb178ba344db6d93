"""Spellings that no Western language has, which text from another code page is full of."""

import re

_SMALL, _CAPITAL = "ß-öø-ÿšžœ", "À-ÖØ-ÞŠŽŒŸ"
_ACCENTED = _SMALL + _CAPITAL
_LETTER = f"A-Za-z{_ACCENTED}"
_SIGN = "ƒ†‡ˆ‰˜¡¢£¤¥¦§¨¬¯±³¶¸¹¼½¾¿"
_GARBLED = re.compile(
    "|".join(
        [
            f"[{_ACCENTED}{_SIGN}ª«°²µº»×÷]{{4}}(?<![«»]...)(?<![«»])",  # other alphabets and CJK
            f"(?<![{_LETTER}])(?![Þþ][áóú]\\b)[{_ACCENTED}]{{2,}}(?![{_LETTER}])",  # their short words
            f"[{_ACCENTED}][¡¢£¤¥¦§¨¬¯±¶¸¼½¾¿]|[¢¤¦¨¬¯±¶¸¹³¼½¾][{_ACCENTED}]",
            f"[{_LETTER}][{_SIGN}‚„”][a-z]",  # Polish, DOS and Mac letters within a word
            f"[a-z][{_CAPITAL}](?![a-z]{{3}})|[a-z][ŠŽŸ]|Ÿ[a-z]",  # Mac small letters read as capitals
        ]
    )
)
_TURKISH = re.compile("[þÞýÝ]")  # its ş and ı, which read as Icelandic letters
_ICELANDIC = re.compile("[áéíóúæ]", re.IGNORECASE)


def garbled_at(text: str) -> int | None:
    """The position of the first such spelling."""
    found = _GARBLED.search(text) or (None if _ICELANDIC.search(text) else _TURKISH.search(text))
    return found.start() if found else None
