"""Reading the records of an XML file of any size, in little memory.

The parser is fed one record at a time. If a record is not well-formed, a new parser gets the start of the
file and carries on with the next record.
"""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from lxml import etree

from profidb.errors import ImageError
from profidb.files import Failed, Item, Skipped, archives
from profidb.records import st66, st96, uspto
from profidb.records.elements import Element
from profidb.records.record import BadRecordError, Record

READERS: dict[str, Callable[[Element], Record]] = {module.TAG: module.read for module in (st66, st96, uspto)}

CHUNK_BYTES = 1 << 18  # the first record must begin within this
MAX_RECORD_BYTES = 16 << 20
# A record is read only when this many more have been parsed, since its owners may come after it.
RECORDS_AHEAD = 32

_NAME = rb"((?:[\w.-]+:)?(%s))" % "|".join(READERS).encode()
_START = re.compile(rb"<!--.*?(?:-->|$)|<" + _NAME + rb"[\s/>]", re.DOTALL)
_NUMBER = re.compile(rb"(?:serial-number|ApplicationNumber(?:Text)?)>\s*([\w/.-]{1,40})\s*<")
_RUNAWAY = "its entities expand without bound, so the rest of the file is not read"
_NO_RECORDS = "it holds no trademark records in ST.66, ST.96 or the USPTO's format"


@dataclass(frozen=True, slots=True)
class Found:
    """A record, and where it is."""

    record: Record
    file: Item
    line: int

    @property
    def place(self) -> str:
        return f"{self.file.path}:{self.line}"


def read_file(file: Item, advance: Callable[[int], object]) -> Iterator[Found | Failed | Skipped]:
    """Each record or its fault, in order. `advance` is told of the bytes that are read."""

    def counted() -> Iterator[bytes]:
        for chunk in _chunks(file):
            advance(len(chunk))
            yield chunk

    try:
        yield from _read(file, counted())
    except ImageError as error:
        yield Failed(file.path, str(error))
    except OSError as error:
        yield Failed(file.path, f"cannot be read: {error.strerror}")


def _chunks(file: Item) -> Iterator[bytes]:
    assert file.location is not None
    if file.members:
        yield from archives.stream_member(file.location, file.members, CHUNK_BYTES)
        return
    with open(file.location, "rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk


def _read(file: Item, rest: Iterator[bytes]) -> Iterator[Found | Failed | Skipped]:
    head, encoding = next(rest, b""), None
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        rest = (text.encode() for text in codecs.iterdecode(chain([head], rest), "utf-16", "replace"))
        head, encoding = next(rest, b""), "utf-8"
    is_xml = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    first = next((found for found in _START.finditer(head) if found[1]), None) if is_xml else None
    if first is None:
        yield _without_records(file, head, is_xml, encoding)
        return
    document = _Document(file, head[: first.start()], first[2].decode(), encoding)
    end = re.compile(b"</" + re.escape(first[1]) + rb"\s*>")
    try:
        yield from document.read(_pieces(chain([head[first.start() :]], rest), end))
    except ImageError, OSError:
        yield from document.release(0)  # the records before the damage are sound
        raise


def _parser(tag: str, encoding: str | None) -> etree.XMLPullParser:
    """libxml2 refuses a runaway expansion of entities itself, as long as `huge_tree` is off."""
    return etree.XMLPullParser(
        tag="{*}" + tag,
        encoding=encoding,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        huge_tree=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )


def _without_records(file: Item, head: bytes, is_xml: bool, encoding: str | None) -> Failed | Skipped:
    """A file that is named as XML and is broken may be a download that went wrong, so it fails."""
    if not file.path.lower().endswith(".xml"):
        return Skipped(file.path, _NO_RECORDS if is_xml else "neither a record nor a picture")
    if not head:
        return Failed(file.path, "the file is empty")
    if re.fullmatch(rb"(<\?xml[^>]*>)?\s*<!DOCTYPE[^\[]*\[.*\]\s*>\s*", head, re.DOTALL):
        return Skipped(file.path, "a document type definition, with no records")
    parser = _parser(uspto.TAG, encoding)
    try:
        parser.feed(head)
        if len(head) < CHUNK_BYTES and not encoding:
            parser.close()
    except etree.XMLSyntaxError as error:
        return Failed(file.path, _fault(error))
    return Skipped(file.path, _NO_RECORDS)


def _fault(error: etree.XMLSyntaxError) -> str:
    """Without the parser's own line numbers, which are off once it has been restarted."""
    cause = re.sub(r",? line \d+(, column \d+)?|,? see xmlCtxt\w+\.?", "", error.msg or "").strip()
    if "amplification" in cause or "entity reference loop" in cause:
        return _RUNAWAY
    return f"not well-formed XML: {cause}"


def _pieces(chunks: Iterator[bytes], end: re.Pattern[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The bytes, cut after the end tag of each record, and whether each piece has such an end."""
    held = b""
    for chunk in chunks:
        start, searched = 0, max(0, len(held) - 256)
        held += chunk
        for found in end.finditer(held, searched):
            yield held[start : found.end()], True
            start = found.end()
        held = held[start:]
        if len(held) > MAX_RECORD_BYTES:
            yield held[:-256], False
            held = held[-256:]
    yield held, False


class _Document:
    def __init__(self, file: Item, start: bytes, tag: str, encoding: str | None) -> None:
        self._file = file
        self._start = start  # all that comes before the first record
        self._tag = tag
        self._encoding = encoding
        self._opening = re.compile(rb"<(?:[\w.-]+:)?%s[\s/>]" % tag.encode())
        self._parsed: deque[tuple[Element, int]] = deque()

    def read(self, pieces: Iterator[tuple[bytes, bool]]) -> Iterator[Found | Failed]:
        try:
            parser = self._restart()
        except etree.XMLSyntaxError as error:
            yield Failed(self._file.path, _fault(error))
            return
        line = self._start.count(b"\n") + 1
        skipping = False  # the rest of a record that is too large
        for piece, whole in pieces:
            opening = self._opening.search(piece)
            here = line + piece.count(b"\n", 0, opening.start() if opening else 0)
            line += piece.count(b"\n")
            if skipping:
                skipping = not whole
                continue
            if fault := self._feed(parser, piece, whole, here):
                yield from self.release(0)
                number = _NUMBER.search(piece)
                named = f"record {number[1].decode()}: " if number else ""
                yield Failed(f"{self._file.path}:{here}", named + fault)
                if fault.startswith(_RUNAWAY):
                    return
                parser, skipping = self._restart(), not whole
            yield from self.release(RECORDS_AHEAD if whole and len(piece) < CHUNK_BYTES else int(whole))

    def _restart(self) -> etree.XMLPullParser:
        parser = _parser(self._tag, self._encoding)
        parser.feed(self._start)
        return parser

    def _feed(self, parser: etree.XMLPullParser, piece: bytes, whole: bool, line: int) -> str | None:
        """Parse a piece, and give its fault if it has one."""
        if not whole and len(piece) >= MAX_RECORD_BYTES - 256:
            return f"it is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB"
        try:
            parser.feed(piece)
            ended = [element for _, element in parser.read_events()]
            if not (whole and ended):  # it may be waiting for the end of a comment or of an entity's name
                parser.close()
        except etree.XMLSyntaxError as error:
            return _fault(error) + ("" if whole else " (is the file cut short?)")
        self._parsed += ((element, line) for element in ended)
        if any(next(element.iterancestors(element.tag), None) is not None for element in ended):
            return "not well-formed XML: it has no end tag"
        return None

    def release(self, keep: int) -> Iterator[Found | Failed]:
        while len(self._parsed) > keep:
            element, line = self._parsed.popleft()
            try:
                yield Found(READERS[self._tag](element), self._file, line)
            except BadRecordError as error:
                yield Failed(f"{self._file.path}:{line}", str(error))
            _discard(element)


def _discard(element: Element) -> None:
    """Free a record, and the earlier records and wrappers beside it. The file's header stays."""
    element.clear()
    for node in (element, *element.iterancestors()):
        for earlier in list(node.itersiblings(node.tag, preceding=True)):
            node.getparent().remove(earlier)
