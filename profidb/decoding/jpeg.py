"""The pictures of a JPEG file."""

import io
import re
from functools import lru_cache
from typing import Any

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from profidb.decoding.bitmap import Bitmap, exif_orientation, square_size, upright
from profidb.decoding.formats import jpeg_segments
from profidb.decoding.limits import MAX_JPEG_SCANS
from profidb.decoding.sheet import check_pages, check_pixels
from profidb.errors import ImageError

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
# A scan's header: its components, its first and last coefficient, and which of their bits it holds.
_SCAN = re.compile(
    rb"\xff\xda\x00(?:\x08\x01(..)|\x0a\x02(.{4})|\x0c\x03(.{6})|\x0e\x04(.{8}))(...)", re.DOTALL
)


def without_metadata(data: bytes) -> bytes:
    """Pillow refuses a file for a faulty profile or Photoshop block, so they become comments."""
    found = [at for at, _ in jpeg_segments(data) if data.startswith((b"ICC_PROFILE", b"Photoshop"), at + 4)]
    changed = bytearray(data if found else b"")
    for at in found:
        changed[at + 1] = 0xFE
    return bytes(changed) or data


def picture_starts(image: Any) -> list[int]:
    """Where an MPO's pictures begin, without the previews and depth or gain maps that cameras add."""
    starts, size = [0], image.size
    check_pages(getattr(image, "n_frames", 1))
    for number in range(1, getattr(image, "n_frames", 1)):
        try:
            image.seek(number)
        except SyntaxError, ValueError:  # editors drop the other pictures and leave the index
            break
        preview = "Thumbnail" in image.mpinfo[0xB002][number]["Attribute"]["MPType"]
        if not preview and not (image.mode == "L" and image.size < size):
            starts.append(image.offset)
    return starts


def picture(data: bytes) -> Bitmap:
    header = JpegImageFile(io.BytesIO(data))
    check_pixels(*header.size)
    progressive = bool(header.info.get("progressive"))
    if progressive and sum(1 for _ in _SCAN.finditer(data)) > MAX_JPEG_SCANS:
        raise ImageError(f"the JPEG has more than the limit of {MAX_JPEG_SCANS} scans")
    if data.rfind(_END) < data.rfind(_START_OF_SCAN):
        data = _with_end_marker(data.removesuffix(b"\xff"), header)
    orientation = exif_orientation(header)

    @lru_cache(maxsize=1)
    def load(reduction: int) -> Image.Image:
        image = JpegImageFile(io.BytesIO(data))
        # libjpeg cannot scale a lossless JPEG, and Pillow would overrun its smaller buffer.
        if reduction > 1 and all(table in image.quantization for *_, table in image.layer):
            image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
        image.load()
        return upright(image, orientation)

    return Bitmap(square_size(header.size, None, orientation), lambda n: load(min(n, 8)))


def _with_end_marker(data: bytes, header: JpegImageFile) -> bytes:
    """Given an end marker, libjpeg invents any pixels that are missing, so first make sure that none are.

    The data is complete if it decodes to the same pixels whatever bytes are appended to it.
    """
    coefficients_read = {
        (component, coefficient)
        for *components, (first, last, bits) in {scan.groups(b"") for scan in _SCAN.finditer(data)}
        for component in b"".join(components)[::2]
        for coefficient in range(first, last + 1)
        if bits & 0x0F == 0
    }
    # A picture in one scan is read without the marker, and fails by itself if it is cut.
    end = _END if len(_SCAN.findall(data, header.fp.tell() - 16 if header.fp else 0)) > 1 else b""
    pixels = {hash(JpegImageFile(io.BytesIO(data + fill * 32 + end)).tobytes()) for fill in (b"\0", b"\xa5")}
    if len(pixels) > 1 or len(coefficients_read) < 64 * header.layers:
        raise ImageError("the JPEG file is truncated")
    return data + _END
