"""COCO annotations, and exports that hold supplied objects."""

import json

import numpy as np
import pytest

from profidb.errors import InvalidArgumentError
from profidb.files import Export, Item, read_coco, walk
from tests.files.support import fill
from tests.marks import png


def coco(folder, *annotations):
    document = {
        "images": [{"id": 5, "file_name": "a.png", "width": 40, "height": 30}],
        "categories": [{"id": 1, "name": "door"}],
        "annotations": [
            {"id": n, "image_id": 5, "category_id": 1} | one for n, one in enumerate(annotations)
        ],
    }
    (folder / "coco.json").write_text(json.dumps(document))
    return folder / "coco.json"


def test_polygons_and_boxes(tmp_path):
    path = coco(
        tmp_path, {"bbox": [1, 2, 10, 20], "segmentation": []}, {"segmentation": [[0, 0, 9, 0, 0, 9]]}
    )
    fill(tmp_path, {"x/a.png": png(1), "m.csv": b"file,key,nice\na.png,007,9"})
    (item,) = walk(tmp_path / "x", coco=path, manifest=tmp_path / "m.csv")
    assert (item.key, item.metadata, item.size, item.read()) == ("007", {"nice": ["9"]}, (40, 30), png(1))
    assert item.objects == [
        {"class": "door", "box": [1, 2, 11, 22]},
        {"class": "door", "outline": [[0, 0], [9, 0], [0, 9]]},
    ]


@pytest.mark.parametrize(
    "segmentation",
    [
        {"size": [6, 5], "counts": [7, 4, 2, 4, 2, 4, 7]},
        {"size": [6, 5], "counts": "7420005"},
        [[1.5, 1.5, 2, 1.5, 1.5, 4.5], [3.5, 1.5, 3.5, 4.5, 3, 4.5]],
    ],
    ids=["runs", "packed runs", "two pieces"],
)
def test_masks_and_pieces_give_one_outline(tmp_path, segmentation):
    ((one,),) = [row.objects for row in read_coco(coco(tmp_path, {"segmentation": segmentation}))]
    assert [*np.min(one["outline"], axis=0), *np.max(one["outline"], axis=0)] == [1.5, 1.5, 3.5, 4.5]


def test_annotations_alone_need_no_files(tmp_path):
    (item,) = walk([], coco=coco(tmp_path, {"bbox": [1, 2, 10, 20]}))
    assert (item.key, item.read(), len(item.objects)) == ("a.png", b"", 1)


@pytest.mark.parametrize(
    ("annotations", "reason"),
    [([], "no annotations"), ([{}], "'bbox' is missing"), ([{"category_id": 2}], "category 2")],
)
def test_a_faulty_annotation_fails_its_image(tmp_path, annotations, reason):
    fill(tmp_path, {"a.png": png(1)})
    (failed,) = walk(tmp_path / "a.png", coco=coco(tmp_path, *annotations))
    assert reason in failed.reason


def test_other_json_is_refused(tmp_path):
    fill(tmp_path, {"a.json": b'{"images": []}'})
    with pytest.raises(InvalidArgumentError, match="'categories' is missing"):
        walk([], coco=tmp_path / "a.json")


@pytest.mark.parametrize("name_the_folder", [True, False])
def test_an_export_reads_back_without_loss(tmp_path, name_the_folder):
    objects = [{"class": "roof", "outline": [[0, 0], [9.5, 0], [0, 9]], "colour": "#112233"}]
    metadata = {"nice": "09", "Key Name": None, "file": "x.png", "deep": {"a": [1.5, True, " é\u2028"]}}
    keys = ["../../up.png", " 007 ", "A", "a", "line\nbreak", "=1+1", "商標", "1.2E+11", "x" * 500]
    images = {key: (metadata, png(n), None, None) for n, key in enumerate(keys)}
    images |= {"drawn": ({}, b"", objects, (10, 12)), "annotated": ({}, png(0), objects, None)}
    with Export(tmp_path / "out") as out:
        for key, image in images.items():
            out.write(key, *image)
    entries = list(walk([out.folder] if name_the_folder else [], manifest=out.manifest))
    items = [entry for entry in entries if isinstance(entry, Item)]
    assert {item.key: (item.metadata, item.read(), item.objects, item.size) for item in items} == images
    assert len(entries) - len(items) == name_the_folder  # the manifest itself
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_an_export_overwrites_nothing_and_a_broken_one_has_no_manifest(tmp_path):
    with pytest.raises(KeyboardInterrupt), Export(tmp_path):
        raise KeyboardInterrupt
    assert not (tmp_path / "manifest.jsonl").exists()
    with pytest.raises(InvalidArgumentError, match="not an empty folder"), Export(tmp_path):
        pass
