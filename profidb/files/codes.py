"""Nice classes and Vienna codes as people type them. What a spreadsheet mangled is refused, never guessed."""

import re

from profidb.errors import InvalidArgumentError

_LAST_NICE_CLASS = 45
_LAST_VIENNA_CATEGORY = 29
_NOTHING = {"", "-", "–", "—", "n/a", "na", "none", "null", "nan"}
_SEPARATORS = re.compile(r"""(?:[\s,;|+&\[\]{}"']|\band\b)+""")
_NICE_WORDS = re.compile(r"\b(?:nice|class(?:es)?|klassen?|cl|kl|ic)(?![a-z])[.:]?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}|\d[-. ]+[a-zä]{3}\b|\b[a-zä]{3}[-.] ?\d")
_VIENNA = re.compile(r"a?(\d\d?)(?:\.(\d\d?)(?:\.(\d{1,3}))?)?\.?|a?(\d\d)(\d\d)(\d\d)", re.ASCII)
_AS_TEXT = "format the column as text and type it again"


def nice_classes(cell: str) -> list[int]:
    """`9, 42`, `09;42` and `Classes 9 and 42` all give [9, 42]."""
    classes = []
    for word in _words(_NICE_WORDS.sub(" ", cell.lower()), "/"):
        whole = re.fullmatch(r"0*([0-9]{1,2})(?:\.0?)?", word)
        if whole is None or not 1 <= int(whole[1]) <= _LAST_NICE_CLASS:
            raise InvalidArgumentError(f"Nice classes {cell!r}: {_nice_fault(word, cell)}")
        classes.append(int(whole[1]))
    return list(dict.fromkeys(classes))


def _nice_fault(word: str, cell: str) -> str:
    if _DATE.search(cell.lower()):
        return f"a spreadsheet seems to have made a date of them; {_AS_TEXT}"
    if re.fullmatch(r"\d+\.\d+", word):
        return f"a spreadsheet seems to have made one decimal number of them; {_AS_TEXT}, as in 9, 42"
    return f"expected numbers from 1 to {_LAST_NICE_CLASS} between commas or semicolons, as in 9, 42"


def vienna_codes(cell: str) -> list[str]:
    """`26.1.1`, `26.01.01`, `A26.1.1` and `260101` all give ["26.01.01"]."""
    if _DATE.search(cell.lower()):
        raise InvalidArgumentError(
            f"Vienna codes {cell!r}: a spreadsheet seems to have made a date of them; {_AS_TEXT}"
        )
    codes: list[str] = []
    for word in _words(re.sub(r"\ba\s+(?=\d)", "", cell.lower())):
        found = _VIENNA.fullmatch(word)
        levels = [int(level) for level in found.groups() if level] if found else [0]
        # In `26.1.1, 4` the 4 may be a category or another section of 26.1.
        shortened = len(levels) == 1 and any("." in code for code in codes)
        if shortened or not 1 <= levels[0] <= _LAST_VIENNA_CATEGORY:
            raise InvalidArgumentError(f"Vienna codes {cell!r}: expected codes in full, as in 26.1.1, 26.4.2")
        codes.append(".".join(f"{level:02}" for level in levels))
    return list(dict.fromkeys(codes))


def _words(cell: str, also_between: str = " ") -> list[str]:
    if cell.strip() in _NOTHING:
        return []
    return [word for word in _SEPARATORS.split(cell.replace(also_between, " ")) if word]
