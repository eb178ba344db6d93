"""Telling a file's format from its first bytes."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

HEAD_BYTES = 8192  # enough for the licence comment and entities that editors put before <svg>


class Format(NamedTuple):
    name: str  # as Pillow spells it, for those that Pillow reads
    pattern: bytes
    extensions: tuple[str, ...]
    media_type: str | None = None  # None for an image format that is recognised only to be refused by name


_XML_PROLOG = rb"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_SVG = rb"(?:\xef\xbb\xbf)?" + _XML_PROLOG + rb"<(?:[\w.-]+:)?svg[\s>/]"
_ZIP = rb"PK\x03\x04.{26}"  # up to the name of the first member
_COREL = rb"(?:mimetype.{0,64}?application/x-vnd\.corel|content/(?:riffData\.cdr|root\.dat))"

FORMATS = (
    Format("Apple CgBI (iPhone-optimised PNG)", rb"\x89PNG\r\n\x1a\n....CgBI", (".png",)),
    Format("PNG", rb"\x89PNG\r\n\x1a\n", (".png", ".apng"), "image/png"),
    Format("JPEG", rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), "image/jpeg"),
    Format("TIFF", rb"II[*+]\x00|MM\x00[*+]", (".tif", ".tiff"), "image/tiff"),
    Format("GIF", rb"GIF8[79]a", (".gif",), "image/gif"),
    Format("WEBP", rb"RIFF....WEBP", (".webp",), "image/webp"),
    Format("AVIF", rb"....ftyp(?:....){0,8}?avi[fs]", (".avif", ".avifs"), "image/avif"),
    Format("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00", (".bmp", ".dib"), "image/bmp"),
    Format("ICO", rb"\x00\x00\x01\x00[^\x00]\x00.{4}[\x00\x01]\x00", (".ico",), "image/x-icon"),
    Format("JPEG2000", rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51", (".jp2", ".j2k", ".jpx"), "image/jp2"),
    Format("PPM", rb"P[1-6]\s+(?:#[^\n]*\n\s*)*+\d+\s+\d", (".pnm", ".pbm", ".pgm", ".ppm"), "image/x-pnm"),
    Format("SVG", _SVG, (".svg", ".svgz"), "image/svg+xml"),
    Format("HEIC", rb"....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)", (".heic", ".heif"), "image/heic"),
    Format("JPEG XL", rb"\xff\x0a|\x00\x00\x00\x0cJXL ", (".jxl",)),
    Format("Photoshop", rb"8BPS", (".psd", ".psb")),
    Format("PostScript", rb"%!PS|\xc5\xd0\xd3\xc6", (".eps", ".ps")),
    Format(
        "Windows Metafile (WMF)", rb"\xd7\xcd\xc6\x9a|[\x01\x02]\x00\x09\x00\x00[\x01\x03]", (".wmf", ".wmz")
    ),
    Format("Windows Metafile (EMF)", rb"\x01\x00\x00\x00.{36} EMF", (".emf", ".emz")),
    Format("CorelDRAW", rb"RIF[FX]....(?:CDR|cdr|CMX)|" + _ZIP + _COREL, (".cdr", ".cmx")),
    Format("Sketch", _ZIP + rb"document\.json", (".sketch",)),
    Format("Figma", rb"fig-kiwi|" + _ZIP + rb"canvas\.fig", (".fig",)),
    Format(
        "Krita or OpenRaster", _ZIP + rb"mimetype(?:application/x-krita|image/openraster)", (".kra", ".ora")
    ),
    Format("Affinity", rb"\x00\xffKA", (".afdesign", ".afphoto")),
    Format("InDesign", rb"\x06\x06\xed\xf5\xd8\x1d\x46\xe5", (".indd",)),
    Format("JPEG XR", rb"II\xbc[\x00\x01]", (".jxr", ".wdp")),
    Format("OpenEXR", rb"v/1\x01", (".exr",)),
    Format("QOI", rb"qoif\x00", (".qoi",)),
    Format("DirectDraw", rb"DDS \x7c\x00", (".dds",)),
    Format("GIMP", rb"gimp xcf", (".xcf",)),
    Format("Apple icon", rb"icns\x00", (".icns",)),
    Format("PCX", rb"\x0a[\x00-\x05]\x01[\x01\x02\x04\x08]", (".pcx",)),
    Format("Targa", rb"(?!)", (".tga",)),  # it has no signature
    # Last, since readers accept stray lines before the header.
    Format(
        "PDF", rb"(?:(?!PK\x03\x04).{0,1000}?\s|\xef\xbb\xbf)?%PDF-\d", (".pdf", ".ai"), "application/pdf"
    ),
)
GZIP = b"\x1f\x8b"
IMAGE_EXTENSIONS = frozenset(extension for known in FORMATS for extension in known.extensions)


def identify(data: bytes) -> Format | None:
    """The format that these bytes, or the first HEAD_BYTES of them, are in."""
    if data.startswith(GZIP):
        try:
            inner = zlib.decompressobj(wbits=31).decompress(data[:HEAD_BYTES], 8 * HEAD_BYTES)
        except zlib.error:
            return None
        found = None if inner.startswith(GZIP) else identify(inner)
        return found if found and found.name.startswith(("SVG", "Windows Metafile")) else None
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data[: 8 * HEAD_BYTES].decode("utf-16", "replace").encode()
    return next((known for known in FORMATS if re.match(known.pattern, data, re.DOTALL)), None)


def media_type(data: bytes) -> str | None:
    """The media type of an image that profidb reads, by its content."""
    found = identify(data)
    return found.media_type if found else None


def extension(data: bytes) -> str:
    """The usual file name ending for these bytes, with its dot."""
    found = identify(data)
    if found is None:
        return ".bin"
    return found.extensions[-1 if data.startswith(GZIP) else 0]


def why_unreadable(data: bytes, error: Exception | None = None) -> str:
    """The cause to tell a user, given what the codec raised if it came to that."""
    found = identify(data)
    if not data:
        return "the file is empty"
    if found is None:
        if re.match(rb"\s*<(!doctype html|html|head|body)", data[:100], re.IGNORECASE):
            return "it is a web page, not an image"
        if data.startswith(b"version https://git-lfs"):
            return "it is a Git LFS pointer, not the image; run `git lfs pull`"
        return "not an image in a supported format"
    if found.media_type is None:
        return f"{found.name} images are not supported; save it as PNG, SVG or PDF"
    if found.name == "JPEG" and (variant := _rare_jpeg(data)):
        return f"{variant} are not supported"
    return f"the {found.name} file is damaged or truncated ({error})"


def jpeg_segments(data: bytes) -> Iterator[tuple[int, int]]:
    """The position and marker of each segment before the pixels."""
    at = 2
    while at + 9 < len(data) and data[at] == 0xFF and data[at + 1] != 0xDA:
        yield at, data[at + 1]
        at += 2 + int.from_bytes(data[at + 2 : at + 4])


def _rare_jpeg(data: bytes) -> str | None:
    """Valid kinds of JPEG that the codec cannot read, by their frame header."""
    for at, marker in jpeg_segments(data):
        if (0xC0 <= marker <= 0xCF and marker not in (0xC4, 0xC8, 0xCC)) or marker == 0xF7:
            if data[at + 4] != 8:
                return f"{data[at + 4]}-bit JPEGs"
            if data[at + 5 : at + 7] == b"\0\0":
                return "JPEGs that give their height after the pixels (DNL)"
            return None if marker <= 0xC2 else "lossless, hierarchical or arithmetic JPEGs of this kind"
    return None
