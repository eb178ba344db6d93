"""A PNG without the chunks that are not its picture."""

import re
import zlib

_PICTURE = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"acTL", b"fcTL", b"fdAT"}
# The text chunks in which programs record how the picture is turned, up to their compressed part if any.
_ROTATION = re.compile(
    rb"zTXtRaw profile type exif\0\0|iTXtXML:com\.adobe\.xmp\0\x01\0\0\0"
    rb"|(tEXtRaw profile type exif\0|iTXtXML:com\.adobe\.xmp\0\0|eXIf)"
)
_MOST_TEXT = 2**20  # that Pillow unpacks


def without_metadata(data: bytes) -> bytes:
    """Pillow refuses a whole file for a colour profile or comment that is large or has a wrong checksum."""
    view, at = memoryview(data), 8
    kept = [view[:8]]
    while at + 12 <= len(data):
        end = at + 12 + int.from_bytes(view[at : at + 4])
        body, checksum = view[at + 4 : end - 4], int.from_bytes(view[end - 4 : end])
        if bytes(body[:4]) in _PICTURE or (zlib.crc32(body) == checksum and _places_pixels(body)):
            kept.append(view[at:end])
        at = len(data) if body[:4] == b"IEND" else end
    return b"".join(kept)


def _places_pixels(chunk: memoryview) -> bool:
    if chunk[:4] == b"pHYs":
        return len(chunk) == 13
    found = _ROTATION.match(chunk)
    if not found or found[1]:
        return bool(found)
    try:
        return len(zlib.decompressobj().decompress(chunk[found.end() :], _MOST_TEXT)) < _MOST_TEXT
    except zlib.error:
        return False
