"""What the two papers claim, checked on profidb's own spectrum and search.

The figure and tables are those of van Leuken, Symonova and Veltkamp (2008). Their pictures are redrawn
from the text, and our graph differs from theirs, so the tables' orderings are checked and not their numbers.
"""

from itertools import combinations

import numpy as np
import pytest

from profidb.channels.drawing.vectors.layout import graph_of_outlines, intersection_measure
from profidb.evaluation.baselines import spectra as published

DIFFERENT = 0.1  # the least distance in the paper's Tables 3 and 4 is 0.17


def spectrum(outlines):
    return graph_of_outlines(outlines).spectrum()


def polygon(centre, radius, corners, turn=0.0):
    points = centre + radius * np.exp(1j * (turn + 2 * np.pi * np.arange(corners) / corners))
    return np.column_stack([points.real, points.imag])


def disc(centre, radius):
    return polygon(centre, radius, 96)


def square(centre, side):
    return polygon(centre, side / np.sqrt(2), 4, np.pi / 4)


def around(count, radius=1.0):
    return radius * np.exp(2j * np.pi * np.arange(count) / count)


def distances(marks, spectrum=spectrum):
    spectra = np.array([spectrum(mark) for mark in marks])
    return np.linalg.norm(spectra[:, None] - spectra, axis=2)


def assert_grows_away_from_the_diagonal(table):
    for row, values in enumerate(table):
        assert (np.diff(values[row:]) > 0).all(), table.round(3)
        assert (np.diff(values[: row + 1]) < 0).all(), table.round(3)


@pytest.mark.parametrize(
    ("centre", "expected"),
    [(3, 1), (1.5, 1), (1.05, 0.91), (0.2, 0.8)],
    ids=["separate", "touching", "intersecting", "included"],
)
def test_figure_4_intersection_measure_of_areas_four_and_one(centre, expected):
    measure = intersection_measure([square(0, 2), square(centre, 1)])
    assert measure[0, 1] == measure[1, 0] == pytest.approx(expected, abs=0.005)


def test_table_1_distance_grows_with_the_overlap_of_twelve_circles():
    touching = np.sin(np.pi / 12)
    # Apart, touching (their boundaries shared, as the paper counts pixels), overlapping, overlapping more.
    marks = [[disc(place, touching * size) for place in around(12)] for size in (0.7, 1.03, 1.4, 2.2)]
    # Each includes the one before. As in the paper only the topology changes, so the centres stay.
    marks.append([disc(place, 1 + 2.05 * touching * number) for number, place in enumerate(around(12))])
    assert_grows_away_from_the_diagonal(distances(marks))


def test_table_2_distance_grows_with_the_overlap_of_four_squares():
    places = around(4) * (1 + 1j)
    marks = [[square(place, side) for place in places] for side in (1.5, 2.06, 2.6, 4)]
    marks.append([square(place, 4 + 4.1 * number) for number, place in enumerate(places)])
    assert_grows_away_from_the_diagonal(distances(marks))


FIVE_DISCS = {
    "ring": [disc(place, 0.4) for place in around(5)],
    "row": [disc(place, 0.4) for place in range(5)],
    "arc": [disc(place, 0.4) for place in around(8, 1.3)[:5]],
    "olympic": [disc(place, 0.4) for place in (0, 0.55 + 0.7j, 1.1, 1.65 + 0.7j, 2.2)],
}


@pytest.mark.parametrize(("first", "second"), list(combinations(FIVE_DISCS, 2)))
def test_table_3_five_discs_differ_by_direction_alone(first, second):
    marks = [FIVE_DISCS[first], FIVE_DISCS[second]]
    assert distances(marks)[0, 1] > DIFFERENT
    assert distances(marks, published.laplacian)[0, 1] == pytest.approx(0, abs=1e-9)
    assert distances(marks, published.weighted_laplacian)[0, 1] == pytest.approx(0, abs=1e-9)


def test_table_3_like_arrangements_are_each_others_nearest():
    uneven_ring = [disc(place, 0.4) for place in around(5) * [1, 1.1, 0.9, 1.05, 1]]
    table = distances([*FIVE_DISCS.values(), uneven_ring])
    assert table[0, 1:].argmin() == 3
    assert table[4, :4].argmin() == 0


def mixed(places, size):
    shapes = zip(places, (96, 3, 96, 3), strict=False)
    return [polygon(place, size, corners) for place, corners in shapes]


@pytest.fixture(scope="module")
def table_4():
    """Two marks of overlapping shapes, two of disjoint ones, and one in a frame, in the paper's order."""
    return distances(
        [
            mixed(around(4), 1.6),
            mixed(around(4) * [1.25, 0.85, 1.25, 0.85], 0.5),
            mixed(around(4), 0.5),
            [square(place, 2.6) for place in around(4) * [1.05, 1, 1, 0.95]],
            [*mixed(around(3), 0.5), disc(0, 2)],
        ]
    )


def test_table_4_overlapping_marks_are_each_others_nearest(table_4):
    assert np.argsort(table_4[0])[1] == 3
    assert np.argsort(table_4[3])[1] == 0


def test_table_4_disjoint_marks_are_close_but_differ_by_direction(table_4):
    assert DIFFERENT < table_4[1, 2] < table_4[:4, 4].min()


def test_table_4_the_framed_mark_is_farthest_from_the_rest(table_4):
    assert table_4[4].max() == table_4.max()
    assert table_4.mean(axis=1).argmax() == 4
    assert (table_4[:4].argmax(axis=1) == 4).sum() >= 3  # in the paper too, one mark has another farther


def test_table_4_an_enclosing_frame_is_the_largest_change():
    mark = mixed(around(4), 0.5)
    overlapping, in_a_row, both = mixed(around(4), 1.6), mixed(range(4), 0.45), mixed(range(4), 1.2)
    changes = distances([mark, overlapping, in_a_row, both, [*mark, disc(0, 2)]])[0, 1:]
    assert changes.min() > DIFFERENT
    assert changes.argmax() == 3


def random_mark(seed):
    """Three to twenty irregular shapes of unequal size, some of which overlap or contain others."""
    rng = np.random.default_rng(seed)
    shapes = []
    for _ in range(rng.integers(3, 21)):
        centre, corners = rng.uniform(0, 200, 2), rng.integers(3, 12)
        shapes.append(centre + polygon(0, rng.uniform(4, 40) * rng.uniform(0.6, 1, corners), corners))
    return shapes, rng


@pytest.mark.parametrize("name", FIVE_DISCS)
def test_the_published_phase_leaves_five_disjoint_shapes_one_spectrum(name):
    assert published.hermitian(FIVE_DISCS[name]) == pytest.approx([5, 5, 5, 5, 0], abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_published_phase_cancels(seed):
    mark, _ = random_mark(seed)
    assert published.hermitian(mark) == pytest.approx(published.weighted_laplacian(mark), abs=1e-9)


def turned(mark, rng):
    angle = rng.uniform(0, 2 * np.pi)
    return [shape @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] for shape in mark]


def moved(mark, rng):
    offset = rng.uniform(-5000, 5000, 2)
    return [shape + offset for shape in mark]


def scaled(mark, rng):
    factor = 10 ** rng.uniform(-2, 2)
    return [shape * factor for shape in mark]


def mirrored(mark, rng):
    return [shape * [-1, 1] for shape in mark]


def reordered(mark, rng):
    return [mark[number] for number in rng.permutation(len(mark))]


@pytest.mark.parametrize("change", [reordered, moved, turned, mirrored, scaled])
def test_the_spectrum_ignores(change):
    for seed in range(30):
        mark, rng = random_mark(seed)
        # Overlaps are measured on a raster, which does not turn with the mark.
        assert distances([mark, change(mark, rng)])[0, 1] < 0.002 * np.linalg.norm(spectrum(mark)), seed


def test_the_spectrum_ignores_order_where_sizes_tie():
    rng = np.random.default_rng(0)
    for count in (5, 12, 40):
        mark = [square(complex(*place), 4) for place in rng.integers(0, 200, (count, 2))]
        assert distances([mark, reordered(mark, rng)])[0, 1] < 1e-3, count


def test_the_spectrum_tells_random_marks_apart():
    table = distances([random_mark(seed)[0] for seed in range(30)])
    assert table[np.triu_indices(30, 1)].min() > DIFFERENT


def test_jaworskas_threshold_admits_extra_objects_but_not_missing_ones(db):
    for key, count in ("cottage", 2), ("terrace", 5):
        windows = [{"class": "window", "box": [20 * n, 0, 20 * n + 10, 10]} for n in range(count)]
        db.add(key=key, objects=windows)

    def found(key, threshold):
        return [match.key for match in db.search(key=key, threshold=threshold)]

    assert found("cottage", 0) == ["terrace"]
    assert found("terrace", 2) == []
    assert found("terrace", 3) == ["cottage"]
