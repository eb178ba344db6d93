"""The retrieval benchmark's own machinery, without the public drawings or the peers' libraries."""

import json
from contextlib import nullcontext
from itertools import islice
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from benchmarks import peers
from benchmarks.drawings import Drawing, Iconify
from benchmarks.retrieval import ranking
from benchmarks.retrieval.__main__ import main
from benchmarks.retrieval.arrangements import arrangements, cluttered
from benchmarks.retrieval.filings import composite, filing
from benchmarks.retrieval.lettering import DEFAULT_FONTS, Letterer
from benchmarks.retrieval.ranking import Benchmark, rank_with_peer
from benchmarks.retrieval.table import hit_rates
from tests import marks


@pytest.fixture
def folder(tmp_path):
    """Both copies are found; one of the two others is blank, and so a miss."""
    marks.write_marks(tmp_path / "gallery", 4)
    marks.write_marks(tmp_path / "queries" / "copies", [0, 1])
    marks.write_marks(tmp_path / "queries" / "others", [2, 3])[1].write_bytes(marks.blank())
    tasks = {"copies": ["mark-000.png", "mark-001.png"], "others": ["mark-002.png", "mark-003.png"]}
    truth = {task: {name: name for name in names} for task, names in tasks.items()}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    return tmp_path


def test_the_command_scores_any_folder_of_the_layout(folder, database_url, monkeypatch):
    monkeypatch.setattr(ranking, "scratch_database", lambda: nullcontext(database_url))
    result = CliRunner().invoke(
        main, [str(folder), "--no-peers", "--mode", "overall"], catch_exceptions=False
    )
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[-3:]] == [
        "| copies | 2 | 1.00 / 1.00 |",
        "| others | 2 | 0.50 / 0.50 |",
        "| mean | | 0.75 / 0.75 |",
    ]


def test_truth_may_be_listed_by_query_with_typed_ones_beside_it(tmp_path):
    images = {"q.png": {"task": "copies", "answer": "a.png"}}
    (tmp_path / "truth.json").write_text(json.dumps({"images": images, "words": {"Akme": "a.png"}}))
    benchmark = Benchmark.read(tmp_path)
    assert benchmark.queries == {"copies/q.png": tmp_path / "queries/copies/q.png"}
    rates = hit_rates(benchmark, {"copies/q.png": ["a.png"], "typed words/Akme": ["b.png", "a.png"]})
    assert rates["mean"] == {"hit@1": 1, "hit@10": 1}
    assert rates["typed words"] == {"hit@1": 0, "hit@10": 1}


def test_a_hit_counts_only_within_its_depth(tmp_path):
    benchmark = Benchmark(tmp_path, {"task": {"first": "a", "tenth": "a", "eleventh": "a", "absent": "a"}})
    found = {"task/first": ["a"], "task/tenth": [*"bcdefghija"], "task/eleventh": [*"bcdefghijka"]}
    assert hit_rates(benchmark, found)["task"] == {"hit@1": 0.25, "hit@10": 0.5}


def test_a_peers_ranking_is_kept_until_an_image_changes(folder, monkeypatch):
    embedded = []

    class Thumbnails(peers.PHash):
        def embed(self, sources):
            embedded.append(paths := list(sources))
            return (
                np.array(
                    [np.ravel(peers.cropped(path).convert("L").resize((16, 16))) > 127 for path in paths]
                )
                * 2
                - 1
            )

    monkeypatch.setitem(peers.PEERS, "thumbnails", Thumbnails)
    first = rank_with_peer(Benchmark.read(folder), "thumbnails")
    assert first["copies/mark-001.png"][0] == "mark-001.png"
    assert rank_with_peer(Benchmark.read(folder), "thumbnails") == first
    assert len(embedded) == 2
    (folder / "queries/copies/mark-001.png").write_bytes(marks.png(3))
    assert rank_with_peer(Benchmark.read(folder), "thumbnails")["copies/mark-001.png"][0] == "mark-003.png"


@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "navy"), ("black", (0, 0, 0, 0))])
def test_peers_get_images_cropped_to_their_ink(ink, paper):
    page = ImageOps.expand(Image.new("RGBA", (30, 12), ink), (5, 40, 70, 9), paper)
    assert peers.cropped(page).size == (30, 12)


def test_the_seed_decides_every_generated_image():
    device = Drawing("test", "wedge", '<path d="M2 22 12 2 22 22 12 16z"/>', (0, 0, 24, 24), brand=False)

    def images(seed):
        letterer = Letterer(DEFAULT_FONTS, rng := Random(seed))
        made = [filing(device, rng, letterer) for _ in range(4)] + [composite(device, device, rng, letterer)]
        made += [cluttered(places, ["disc"], rng, letterer) for places in islice(arrangements(rng), 2)]
        return [image.tobytes() for image in made]

    assert images(1) == images(1)
    assert not set(images(1)) & set(images(2))


def test_general_drawings_hold_no_brand_and_no_repeat(tmp_path):
    sets = {
        "simple-icons": ("Logos", ["acme"]),
        "bxl": ("Logos", ["zorp"]),
        "fa7-brands": ("Logos", []),
        "game-icons": ("Thematic", ["sword"]),
        "plain": ("UI", ["acme-fill", "brand-new", "zorp-square", "listed", "house", "withdrawn"]),
        "twin": ("UI", ["house", "tree"]),
    }
    (tmp_path / "json").mkdir()
    (tmp_path / "collections.json").write_text(
        json.dumps({name: {"category": sets[name][0]} for name in sets})
    )
    for prefix, (_, names) in sets.items():
        icons = {name: {"body": f'<g id="{name}"/>', "hidden": name == "withdrawn"} for name in names}
        content = {"icons": icons, "categories": {"Brand / Logo": ["listed"]}}
        (tmp_path / "json" / f"{prefix}.json").write_text(json.dumps(content))
    assert [drawing.id for drawing in Iconify(tmp_path).distinct()] == ["plain:house", "twin:tree"]
