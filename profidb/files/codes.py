"""Nice classes and Vienna codes as people type them. What a spreadsheet mangled is refused, never guessed."""

import re
import unicodedata

from profidb.errors import InvalidArgumentError

_LAST_NICE_CLASS = 45
_LAST_VIENNA_CATEGORY = 29
_NOTHING = {"", "-", "–", "—", "n/a", "na", "none", "null", "nan"}
_SEPARATORS = re.compile(r"""(?:[\s,;|+&\[\]{}"']|\band\b)+""")
_NICE_WORDS = re.compile(r"\b(?:nice|class(?:es?)?|klassen?|clases?|n?cl|kl|ic)(?![a-z])[.:]?|[第類类제류]")
_PUNCTUATION = str.maketrans(
    dict.fromkeys("、،・", ",") | dict.fromkeys("—〜~", "–") | dict.fromkeys("‐−", "-")
)
_NICE_LIST = re.compile(r"(?<![\d.-])\d\d?([.-])\d\d?(?:\1\d\d?)+(?![\d.-])")
_LOOSE_NUMBERS = re.compile(r"(?<![\d.])\d\d?[, ]+\d\d?(?![\d.])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}|\d[-. ]+[a-zä]{3}\b|\b[a-zä]{3}[-.] ?\d")
_VIENNA = re.compile(r"a?(\d\d?)(?:\.(\d\d?)(?:\.(\d{1,3}))?)?\.?|a?(\d\d)(\d\d)(\d\d)", re.ASCII)
_AS_TEXT = "format the column as text and type it again"


def nice_classes(cell: str) -> list[int]:
    """`9, 42`, `09;42` and `Classes 9 and 42` all give [9, 42], and `35-37` gives three classes."""
    text = re.sub(r"(?<=\d) *([-–]) *(?=\d)", r"\1", _NICE_WORDS.sub(" ", _plain(cell)))
    if _may_be_date(text.strip()):
        raise InvalidArgumentError(
            f"Nice classes {cell!r}: this may be a date that a spreadsheet made; "
            f"list numbers from 1 to {_LAST_NICE_CLASS} between commas, as in 9, 10, 11"
        )
    classes: list[int] = []
    for word in _words(_NICE_LIST.sub(lambda found: found[0].replace(found[1], " "), text), "/"):
        span = re.fullmatch(r"0*([0-9]{1,2})(?:\.0?|[-–]([0-9]{1,2}))?", word)
        if span is None or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= _LAST_NICE_CLASS:
            raise InvalidArgumentError(f"Nice classes {cell!r}: {_nice_fault(word, cell)}")
        classes += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(classes))


def _may_be_date(text: str) -> bool:
    """`9-12` and `09.12.25` may be, and `35-37` and `09.35.42` cannot."""
    found = re.fullmatch(r"(\d\d?)-(\d\d?)|(\d\d?)[.-](\d\d?)[.-]\d\d", text)
    numbers = [int(number) for number in found.groups() if number] if found else []
    return bool(numbers) and min(numbers) <= 12 and max(numbers) <= 31


def _plain(cell: str) -> str:
    """In lower case, with the digits and punctuation of other scripts in ASCII."""
    text = unicodedata.normalize("NFKC", cell).lower().translate(_PUNCTUATION)
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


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
    text = re.sub(r"\b(?:a|cfe|vcl)\s+(?=\d)", "", _plain(cell))
    if _LOOSE_NUMBERS.search(text):
        raise InvalidArgumentError(
            f"Vienna codes {cell!r}: this may be one code or several categories; "
            "write a code with dots, as in 26.1.1, and categories between semicolons"
        )
    codes: list[str] = []
    for word in _words(text):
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
