import gzip
import io
import random
import struct
import subprocess
import sys
import warnings
import zlib
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from profidb.decoding import MAX_BYTES, decode, extension, media_type, to_bytes
from profidb.errors import ImageError, InvalidArgumentError
from tests.decoding.saved import ENCODINGS, WHITE, Mark, frames
from tests.files.support import zipped
from tests.marks import encode

MARK = Mark(1)
FORMATS = [
    "png",
    "jpeg",
    "tiff lzw",
    "tiff 16-bit",
    "tiff 16-bit planes",
    "gif",
    "webp",
    "avif",
    "bmp",
    "ico",
]
FORMATS += ["svg", "svgz", "pdf"]


def claiming(width, height):
    """A PNG whose header states a size that its data does not have."""
    data = encode(MARK.bilevel)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"BMW is a mark, but this is text", "not an image"),
        (b"<!DOCTYPE html><html><svg></svg></html>", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\4CgBI", "CgBI"),
        (gzip.compress(b"\1\0\0\0" + bytes(36) + b" EMF"), "EMF"),
        (b"\1\0\x09\0\0\3" + bytes(18), "WMF"),
        (zipped({"mimetype": b"application/x-vnd.corel.zcf.draw.document+zip"}), "CorelDRAW"),
        (zipped({"content/riffData.cdr": b""}), "CorelDRAW"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "PostScript images are not supported"),
        (encode(MARK.grey, "JPEG").replace(b"\xff\xc0\0\x0b\x08", b"\xff\xc1\0\x0b\x0c"), "12-bit JPEGs"),
        (claiming(13_000, 13_000), "limit of 160 million"),
        (claiming(10**6, 10**6), "limit of 160 million"),
        (frames([WHITE.reduce(8)] * 33, "TIFF"), "limit of 32 pages"),
        (frames([WHITE.reduce(8)] * 33, "PDF"), "limit of 32 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, reason):
    with pytest.raises(ImageError, match=reason):
        decode(data)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_refused(name):
    data = ENCODINGS[name](MARK)
    with pytest.raises(ImageError, match="truncated"):
        decode(data[: len(data) * 3 // 4])


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", FORMATS)
def test_a_corrupt_file_raises_only_image_errors(name):
    chance, data = random.Random(name), ENCODINGS[name](MARK)
    for _ in range(8):
        broken = bytearray(data)
        broken[chance.randrange(min(len(data), 400))] = chance.randrange(256)
        with suppress(ImageError):
            assert decode(bytes(broken)).pages


def test_a4_at_1200_dpi_loads_with_pillow_s_settings_untouched():
    page, limit = Image.new("1", (9921, 14031), 1), Image.MAX_IMAGE_PIXELS
    page.paste(MARK.bilevel, (5000, 9000))
    data = encode(page, "TIFF", compression="group4")
    with warnings.catch_warnings(action="error"):
        (found,) = decode(data).pages
    assert (found.pixels[..., 0] == 0).sum() == (~np.asarray(MARK.bilevel)).sum()
    assert limit == Image.MAX_IMAGE_PIXELS


def test_a_file_past_the_byte_limit_is_not_read(tmp_path):
    with open(tmp_path / "huge.png", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ImageError, match="larger than the limit"):
        to_bytes(tmp_path / "huge.png")


def test_the_type_goes_by_content():
    names = ("jpeg", "avif", "svgz", "pdf")
    assert [extension(ENCODINGS[name](MARK)) for name in names] == [".jpg", ".avif", ".svgz", ".pdf"]
    assert [media_type(data) for data in (encode(WHITE), b"text")] == ["image/png", None]


GREY = np.asarray(MARK.grey)


@pytest.mark.parametrize(
    "source",
    [
        io.BytesIO(encode(MARK.rgb)),
        bytearray(encode(MARK.rgb)),
        MARK.rgb,
        MARK.rgb.convert("CMYK"),
        MARK.transparent().convert("RGBa"),
        Image.fromarray(GREY.astype(np.int32)),
        GREY,
        GREY / 255,
        GREY.astype(np.int64),
        GREY.astype(np.uint16)[..., None] * 257,
        np.asarray(MARK.transparent()),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_kind_of_source_gives_the_same_pixels(source):
    assert np.array_equal(decode(to_bytes(source)).pages[0].pixels, MARK.rgb)


def test_a_pil_image_keeps_its_exif_rotation():
    image = Image.open(io.BytesIO(ENCODINGS["png turned"](MARK)))
    assert np.array_equal(decode(to_bytes(image)).pages[0].pixels, MARK.rgb)


@pytest.mark.parametrize("source", [None, 7, io.StringIO("x"), np.zeros((3, 8, 8)), np.full((8, 8), -1)])
def test_what_is_no_source_is_an_error(source):
    with pytest.raises(InvalidArgumentError):
        to_bytes(source)


def test_libraries_load_only_when_needed():
    program = (
        "import sys, profidb.files, profidb.decoding as d; assert 'numpy' not in sys.modules;"
        "d.decode(sys.stdin.buffer.read());"
        "assert not {'pypdfium2', 'resvg_py', 'tifffile', 'openpyxl', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], input=encode(WHITE)).returncode == 0
