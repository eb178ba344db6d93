from collections import Counter
from functools import cache

import numpy as np
import pytest
from PIL import Image

from profidb.channels.drawing.describe import describe
from profidb.decoding import decode, preview
from tests.decoding.saved import ENCODINGS, Mark
from tests.marks import encode

MARK = Mark(1)


@cache
def saved(name):
    return ENCODINGS[name](MARK)


def silhouette(pixels):
    grey = np.asarray(pixels).mean(axis=2) if np.ndim(pixels) == 3 else np.asarray(pixels, float)
    ink = Image.fromarray(np.abs(grey - np.median(grey)) > 100)
    return np.asarray(ink.crop(ink.getbbox()).convert("L").resize((48, 48))) > 127


@pytest.mark.parametrize("name", [name for name in ENCODINGS if name != "jpeg 600 dpi page"])
def test_the_pixels_show_the_mark_upright(name):
    (page,) = decode(saved(name)).pages
    assert page.pixels.dtype == np.uint8
    assert page.pixels.shape[2] == 3
    found, expected = silhouette(page.pixels), silhouette(MARK.grey)
    assert (found & expected).sum() / (found | expected).sum() > 0.75


@pytest.mark.parametrize("name", ["png", "jpeg turned", "tiff fax", "svg", "pdf small on A4"])
def test_a_preview_has_the_picture_s_proportions(name):
    picture, small = decode(saved(name)), preview(saved(name), 100)
    assert max(small.size) == 100
    assert small.width / small.height == pytest.approx(picture.width / picture.height, abs=0.01)


def test_every_encoding_gives_the_same_objects():
    def objects(name):
        return Counter(one["class"] for one in describe(decode(saved(name)))["objects"])

    expected = objects("png")
    assert expected.total() == 4
    found = {name: objects(name) for name in ENCODINGS}
    # At 48 pixels a star's arms are two pixels wide, so only the count is asked of it.
    assert found.pop("png 48 pixels").total() == 4
    assert {name: classes for name, classes in found.items() if classes != expected} == {}


def test_every_encoding_finds_its_mark_first_among_distractors(db):
    for seed in range(40):
        db.add(encode(Mark(seed).rgb), key=f"mark {seed}")
    first = {name: db.search(saved(name), k=1)[0].key for name in ENCODINGS}
    assert {name: key for name, key in first.items() if key != "mark 1"} == {}


def test_a_mark_stored_in_any_encoding_is_found_first(db):
    marks = {name: Mark(100 + number) for number, name in enumerate(ENCODINGS)}
    for name, mark in marks.items():
        db.add(ENCODINGS[name](mark), key=name)
    first = {name: db.search(encode(mark.rgb), k=1)[0].key for name, mark in marks.items()}
    assert {name: key for name, key in first.items() if key != name} == {}
