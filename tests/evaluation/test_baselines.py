"""Each baseline on marks simple enough to score by hand."""

from contextlib import ExitStack, nullcontext
from math import sqrt

import numpy as np
import orjson
import pytest
from PIL import Image
from skimage.feature import match_descriptors

from profidb.channels.drawing.describe import describe_objects
from profidb.evaluation import corpus as corpus_module
from profidb.evaluation import methods
from profidb.evaluation.baselines import relations, sift, spectra
from profidb.evaluation.corpus import Corpus
from profidb.evaluation.methods import METHODS
from profidb.evaluation.names import METHOD_NAMES
from profidb.files import Item
from profidb.models import DRAWING_MODES
from tests import marks


def mark(*objects):
    """From (class, left, top, side); these classes are drawn as squares."""
    return describe_objects(
        [{"class": name, "box": [x, y, x + side, y + side]} for name, x, y, side in objects]
    )


def corpus_of(descriptions, resources=None, stored=None):
    documents = [orjson.dumps(description).decode() for description in descriptions]
    return Corpus([], documents, stored or len(documents), ("drawing",), None, resources)


def scores(method, *descriptions):
    """The first mark as the query against all."""
    return METHODS[method](corpus_of(descriptions))(0).tolist()


def row(count):
    return mark(*(("door", 20 * number, 0, 10) for number in range(count)))


ROW = row(3)
COLUMN = mark(("door", 0, 0, 10), ("door", 0, 20, 10), ("door", 0, 40, 10))
NESTED = mark(("wall", 0, 0, 20), ("door", 5, 5, 10))


def test_every_named_method_exists():
    assert list(METHODS) == list(METHOD_NAMES)


def test_an_object_joins_its_six_nearest():
    edges = spectra.adjacency(spectra.outlines_of(row(15)))
    assert np.flatnonzero(edges[0]).tolist() == [1, 2, 3, 4, 5, 6]
    assert np.flatnonzero(edges[7]).tolist() == [4, 5, 6, 8, 9, 10]
    assert (edges == edges.T).all()


def test_spectra_are_padded_with_zeros():
    # (3, 3, 0) against itself, (2, 0, 0) and (0, 0, 0).
    assert scores("laplacian", ROW, COLUMN, row(2), row(1)) == pytest.approx([0, 0, -sqrt(10), -sqrt(18)])


@pytest.mark.parametrize(
    ("method", "distance"), [("laplacian", 0), ("weighted-laplacian", 0.4), ("hermitian", 0.4)]
)
def test_only_weighted_spectra_see_inclusion(method, distance):
    # One edge of weight 1 gives (2, 0), and of weight 0.8 gives (1.6, 0).
    assert scores(method, row(2), NESTED)[1] == pytest.approx(-distance, abs=0.005)


def test_subgraphs_find_a_mark_among_other_objects():
    seven = [("door", 20 * number, 0, 10) for number in range(7)]
    twice = mark(*seven, *((name, x, 900, side) for name, x, _, side in seven))
    # Both halves match exactly, and hold half of the weight; the whole graph has six more eigenvalues of 7.
    returned = 0.5 + 0.5 / (1 + sqrt(6 * 49))
    assert scores("subgraph-voting", row(7), twice) == pytest.approx([1, (1 + returned) / 2])


def test_rens_relations_are_counted_for_each_object():
    house = mark(("wall", 0, 0, 40), ("window", 2, 15, 10), ("shed", 40, 0, 40), ("sun", 100, -80, 10))
    assert relations.directional(house).tolist() == [[1, 2, 1, 0], [0, 3, 1, 0], [2, 1, 1, 0], [3, 0, 0, 3]]
    assert relations.topological(house).tolist() == [[1, 1, 0, 1], [2, 0, 1, 0], [2, 1, 0, 0], [3, 0, 0, 0]]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("ren-directional", [1, 0, 0.5, 0]),
        ("ren-topological", [1, 1, 0.5, 0]),
        ("ren-both", [1, 0.5, 0.5, 0]),
    ],
)
def test_rens_score_is_the_share_of_relations_in_common(method, expected):
    assert scores(method, ROW, COLUMN, row(2), row(1)) == pytest.approx(expected)


def test_sift_matches_as_scikit_image_does(tmp_path):
    pictures = [marks.mark(1, 256), marks.mark(1, 256).rotate(30, fillcolor="white"), marks.mark(2, 256)]
    found = []
    for picture in [*pictures, Image.new("L", (900, 3))]:
        picture.save(tmp_path / "mark.png")
        found.append(sift.descriptors(Item("mark", "mark", str(tmp_path / "mark.png"))))
    counts = [sift.count_matches(found[0], other) for other in found]
    assert counts[1:3] == [
        len(match_descriptors(found[0], other, max_ratio=sift.RATIO)) for other in found[1:3]
    ]
    assert counts[1] > counts[2] >= counts[3] == 0


@pytest.fixture(scope="module")
def corpus(databases):
    """A gallery of four on two shelves, and last a query: two doors and a roof."""
    query = mark(("door", 0, 0, 10), ("door", 20, 0, 10), ("roof", 40, 0, 10))
    richer = mark(("door", 0, 0, 10), ("door", 20, 0, 10), ("roof", 40, 0, 10), ("tree", 20, 20, 10))
    with ExitStack() as resources, pytest.MonkeyPatch.context() as patch:
        for module in (corpus_module, methods):
            patch.setattr(module, "MAX_MATCHES", 3)
        patch.setattr(corpus_module, "scratch_database", lambda: nullcontext(databases.create()))
        yield corpus_of([query, richer, row(5), mark(("roof", 0, 0, 10)), query], resources, stored=4)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("hamming", [0, -1, -2, -1]),
        ("city-block", [0, -1, -4, -2]),
        ("euclidean", [0, -1, -sqrt(10), -2]),
        ("asymmetric", [1, 1 / 2, 1 / 3 - 1, 1 / 3 - 2]),
    ],
)
def test_signature_measures(corpus, method, expected):
    assert METHODS[method](corpus)(4) == pytest.approx(expected)


def test_quadratic_forms(corpus):
    # In units of the query's width, its doors (weight 2/3) are at -0.2 and its roof (1/3) at 0.4.
    # The lone roof is at 0 with weight 1. Boxes are rounded outwards, hence the tolerance.
    own, cross = 4 / 9 + 1 / 9 + 2 * (2 / 9) / 1.36, (2 / 3) / 1.04 + (1 / 3) / 1.16
    assert METHODS["sqfd"](corpus)(4)[[0, 3]] == pytest.approx([0, -sqrt(own + 1 - 2 * cross)], abs=1e-3)
    assert METHODS["sqfd-simplified"](corpus)(4)[[0, 3]] == pytest.approx([sqrt(own), sqrt(cross)], abs=1e-3)


def test_pcv(corpus):
    vectors = np.array([description["pcv"] for description in corpus.descriptions()])
    assert METHODS["pcv"](corpus)(4) == pytest.approx(
        1 - np.abs(vectors[:4] - vectors[4]).sum(axis=1), abs=1e-5
    )


@pytest.mark.parametrize("mode", ["overall", *DRAWING_MODES])
def test_a_mode_scores_every_eligible_image_however_many_searches_that_takes(corpus, mode):
    found = METHODS[mode](corpus)(4)
    assert found.argmax() == 0
    # The lone roof lacks two doors, which is past the threshold of objects mode.
    assert np.isfinite(found).tolist() == [True, True, True, mode != "objects"]
