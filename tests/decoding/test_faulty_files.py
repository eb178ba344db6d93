"""Files whose pixels are whole, though something else in them is unusual or wrong."""

import io
import sys
import threading
import warnings
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from matplotlib.figure import Figure

from profidb.decoding import decode
from profidb.decoding.warning_filter import ignoring
from profidb.errors import ImageError
from tests.decoding.saved import Mark
from tests.marks import encode

MARK = Mark(1)


def pixels(data):
    return decode(data).pages[0].pixels


def chunk(body, fault=0):
    return (len(body) - 4).to_bytes(4) + body + (zlib.crc32(body) ^ fault).to_bytes(4)


HUGE = zlib.compress(bytes(2**21))
CHUNKS = {
    "large profile": chunk(b"iCCPa\0\0" + HUGE),
    "profile's checksum": chunk(b"iCCPa\0\0" + zlib.compress(b"a"), fault=1),
    "large comment": chunk(b"zTXtComment\0\0" + HUGE),
    "large XMP": chunk(b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + HUGE),
    "text's checksum": chunk(b"tEXta\0b", fault=1),
    "short resolution": chunk(b"pHYs\0"),
    "short gamma": chunk(b"gAMA\0"),
}


@pytest.mark.parametrize("name", CHUNKS)
def test_a_png_s_metadata_is_not_its_picture(name):
    data = encode(MARK.rgb)
    assert np.array_equal(pixels(data[:33] + CHUNKS[name] + data[33:]), MARK.rgb)


def test_a_jpeg_s_profile_is_not_its_picture():
    data = encode(MARK.rgb, "JPEG")
    assert np.array_equal(pixels(data[:2] + b"\xff\xe2\0\x0eICC_PROFILE\0" + data[2:]), pixels(data))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(options):
    data = encode(MARK.rgb, "JPEG", **options)
    assert np.array_equal(pixels(data[:-2]), pixels(data))
    assert np.array_equal(pixels(data[:-1]), pixels(data))
    last_marker = max(data.rfind(bytes([0xFF, marker])) for marker in (0xC4, *range(0xD0, 0xD8)))
    for length in (len(data) - 30, len(data) // 2, last_marker):
        with pytest.raises(ImageError, match="truncated"):
            decode(data[:length])


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize(("kind", "mode"), [("separated", "CMYK"), ("minisblack", "L")])
@pytest.mark.parametrize("codec", ["lzw", "lzma", "zstd"])
def test_compressed_tiffs_with_alpha(kind, mode, planes, codec):
    samples = np.dstack([MARK.grey.convert(mode), np.full(MARK.grey.size[::-1], 255)]).astype("u2") * 257
    out, stored = io.BytesIO(), samples if planes == "contig" else np.moveaxis(samples, 2, 0)
    tifffile.imwrite(out, stored, photometric=kind, planarconfig=planes, extrasamples=[2], compression=codec)
    assert np.array_equal(pixels(out.getvalue())[..., 0], MARK.grey)


def test_heic_is_read_with_its_extra_and_named_without(monkeypatch):
    out = io.BytesIO()
    pillow_heif.from_pillow(MARK.rgb).save(out, quality=90, enc_params={"preset": "ultrafast"})
    assert np.abs(pixels(out.getvalue()) - np.asarray(MARK.rgb, int)).mean() < 3
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"HEIC .*profidb\[heic\]"):
        decode(out.getvalue())


def test_illustrator_s_notice_is_not_a_mark():
    def page(text, backdrop):
        figure, out = Figure(frameon=backdrop), io.BytesIO()
        figure.text(0, 0.5, text)
        figure.savefig(out, format="pdf")
        return out.getvalue()

    with pytest.raises(ImageError, match="Create PDF Compatible File"):
        decode(
            page("Illustrator-Datei ohne PDF-Inhalt.\nIn Illustrator als PDF-kompatibel speichern.", False)
        )
    assert decode(page("Open the PDF in Illustrator.\nIllustrator reads any PDF.", True)).pages


def test_ignoring_a_warning_leaves_other_threads_alone():
    with warnings.catch_warnings(record=True, action="always") as heard, ignoring(UserWarning):
        warnings.warn("ours", stacklevel=1)
        other = threading.Thread(target=lambda: warnings.warn("theirs", stacklevel=1))
        other.start()
        other.join()
    assert [str(warning.message) for warning in heard] == ["theirs"]
