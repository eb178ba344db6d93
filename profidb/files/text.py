"""A manifest's bytes as text, in an encoding that is stated or certain."""

import codecs
import io
import logging
import re
from collections.abc import Iterator

from profidb.errors import InvalidArgumentError

_MARKS = {
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    codecs.BOM_UTF8: "utf-8-sig",
}
# charset-normalizer misread 9 of 18 one-row manifests with a Western, Central European or Turkish name. So
# text counts as Windows-1252 only if each character is the same in the other Latin code pages, or stands
# where a Western language puts it: the byte for è is č in cp1250, so `Liège` passes and `Kovaè` does not.
_WESTERN = re.compile(
    r"""[áäéíóôöúüßšžå€‚„…†‡‰‹›‘’“”•–—™§©®°±´µ·«»×÷\xa0\xad]
    | â(?=t[eir]|[gmn]e|nc|mara) | ç(?=[aouãõ]) | (?<=[aeiou])ë | (?<=[ao])î | \bî(?=le)
    | \bà\b | (?<=[jlt])à\b | (?<=ff)è\b | (?<![aeo])è(?=s\b|(?:[cglmnqrstvz]|[bcgtv][hlnr]|qu)es?\b)
    | (?<![aeiou])ê(?=(?:[lmnptv]|ch|tr)es?\b|ncia|s\b|t\b) | ã(?=o|es?\b) | õ(?=es\b) | ñ(?=[aeiouáéíóú])
    | (?<![aeiouyáéíěý])[øæ](?=[b-df-hj-np-tvy]) | (?<=[oa])û | (?<=a)ï | (?<=\bo)ù\b | œ(?=u)
    | (?<=\bn)º | (?<=\d)[ºª] | (?<=\bm)[²³] | (?<!\w)[£¥½¼¾](?![^\W\d]) | (?<!\w)[¡¿](?=(?-i:[A-Z]))""",
    re.IGNORECASE | re.VERBOSE,
)


def text_lines(data: bytes, name: str, encoding: str | None) -> Iterator[str]:
    """Line by line. A byte-order mark outranks `encoding`."""
    chosen = next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), encoding)
    try:
        yield from io.TextIOWrapper(io.BytesIO(data), chosen)
    except LookupError:
        raise InvalidArgumentError(f"{encoding!r} is not an encoding; try one such as cp1250") from None
    except UnicodeError as error:
        raise InvalidArgumentError(f"{name} is not {chosen} text: {error}") from None


def unstated_encoding(data: bytes, name: str) -> str:
    """UTF-8, or Windows-1252 for text that is safely Western. Anything else is an error."""
    if data.startswith(tuple(_MARKS)):
        return "utf-8"
    try:
        for line in io.BytesIO(data):
            line.decode()
        return "utf-8"
    except UnicodeError:
        pass
    for number, text in enumerate(io.TextIOWrapper(io.BytesIO(data), "cp1252", "replace"), 1):
        if text.isascii():
            continue
        doubtful = re.search(r"[^\0-\x7f]", _WESTERN.sub("a", text)) or re.search(r"[^\0-\x7f\xa0]{4}", text)
        if doubtful:
            near = text[max(0, doubtful.start() - 12) : doubtful.end() + 12].strip()
            raise InvalidArgumentError(
                f"{name} is not UTF-8, and line {number} ({near!r}) may be in any of several code pages; "
                "save it as CSV UTF-8, or name its own with --encoding: cp1252 (Western), "
                "cp1250 (Central European), cp1254 (Turkish), cp1251 (Cyrillic) and so on"
            )
    logging.getLogger(__name__).info("%s is not UTF-8; reading it as Windows-1252", name)
    return "cp1252"
