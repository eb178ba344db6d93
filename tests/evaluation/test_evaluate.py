"""`profidb evaluate` as users run it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import nullcontext

import pytest
from click.testing import CliRunner
from PIL import Image

from profidb.cli import cli
from profidb.evaluation import corpus
from tests import marks
from tests.subject.pictures import sign, striped_umbrella


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def discs(count):
    """The plain Laplacian only counts these, which makes every rank easy to work out."""
    return marks.encode(marks.draw([("circle", 0.15 + 0.17 * number, 0.5, 0.06) for number in range(count)]))


def evaluate(*arguments):
    return CliRunner().invoke(
        cli, ["evaluate", *map(str, arguments), "--workers", "1"], catch_exceptions=False
    )


def laplacian(*arguments, exit_code=0):
    result = evaluate(*arguments, "--method", "laplacian", "--json")
    assert result.exit_code == exit_code, result.output
    report = json.loads(result.stdout)
    return report, report["methods"]["laplacian"]


@pytest.fixture
def folder(tmp_path):
    """Three marks at two sizes each, and a distractor."""
    for seed in range(3):
        for size in (160, 220):
            save(tmp_path / "marks" / f"brand {seed}" / f"{size}.png", marks.png(seed, size))
    save(tmp_path / "marks" / "other.png", marks.png(9))
    return tmp_path / "marks"


def test_leave_one_out_prints_a_table_and_plots_without_touching_the_users_database(
    folder, tmp_path, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("PROFIDB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PROFIDB_URL", f"postgresql:///absent?host={tmp_path}")
    result = evaluate(folder, "--plot", tmp_path / "curves.png", "-k", 3, "--channel", "drawing")
    assert result.exit_code == 0, result.output
    caption, _, heading, row = result.stdout.splitlines()
    assert caption == "Gallery: 7. Queries: 6 (leave-one-out)."
    assert " ".join(heading.split()) == "method NN PC PI mean PC mean PI hit@3 mAP NAR CG@3 nDCG@3 nDCG ADR"
    assert row.split() == ["overall", "1.000", *["0.833"] * 4, "1.000", "1.000", "0.000", *["1.000"] * 4]
    assert Image.open(tmp_path / "curves.png").width > 1000
    assert not (tmp_path / "home").exists()
    assert not list(scratch.iterdir())


def test_every_method_runs_on_pixels(folder, database_url, monkeypatch):
    monkeypatch.setattr(
        corpus, "scratch_database", lambda: nullcontext(database_url)
    )  # saves starting a server
    report = json.loads(evaluate(folder, "--method", "all", "--json").stdout)["methods"]
    assert len(report) == 22
    assert report.pop("words")["nn"] == 0  # these marks have no lettering
    assert {name: measures["map"] for name, measures in report.items() if measures["map"] <= 1 / 6} == {}
    assert report["hermitian"] == report["weighted-laplacian"]


def test_overall_ranks_by_the_chosen_channels(tmp_path, databases, monkeypatch):
    monkeypatch.setattr(corpus, "scratch_database", lambda: nullcontext(databases.create()))
    save(tmp_path / "gallery" / "umbrella" / "plain.png", marks.encode(sign("umbrella")))
    save(tmp_path / "gallery" / "other.png", discs(3))
    save(tmp_path / "queries" / "umbrella" / "striped.png", marks.encode(striped_umbrella()))
    result = evaluate(
        tmp_path / "gallery", "--queries", tmp_path / "queries", "--method", "overall,subject", "--json"
    )
    assert [each["nn"] for each in json.loads(result.stdout)["methods"].values()] == [1, 1]
    refused = evaluate(
        tmp_path / "gallery",
        "--queries",
        tmp_path / "queries",
        "--method",
        "overall,subject",
        "--channel",
        "words",
    )
    assert (refused.exit_code, "--channel subject" in refused.output) == (2, True)


def test_separate_queries_with_a_tie(tmp_path):
    for name, count in {"a/1.png": 2, "a/scans/2.png": 5, "b/1.png": 2, "3.png": 3}.items():
        save(tmp_path / "gallery" / name, discs(count))
    save(tmp_path / "queries/A/q.png", discs(2))
    save(tmp_path / "queries/unknown/q.png", discs(2))
    report, found = laplacian(tmp_path / "gallery", "--queries", tmp_path / "queries")
    assert (report["gallery"], report["queries"], report["leave_one_out"]) == (4, 1, False)
    assert report["unanswerable"] == [str(tmp_path / "queries/unknown/q.png")]
    assert found["first_ranks"] == {str(tmp_path / "queries/A/q.png"): 2}
    assert (found["nn"], found["map"], found["pi"]) == (0, (1 / 2 + 2 / 4) / 2, 0)


def test_a_table_as_a_spreadsheet_saves_it_with_groups(tmp_path):
    for name, count in {"1.png": 2, "2.png": 4, "3.png": 3, "4.png": 5, "unlisted.png": 2}.items():
        save(tmp_path / "images" / name, discs(count))
    gallery, queries = tmp_path / "gallery.csv", tmp_path / "queries.csv"
    rows = ["File;Label;Group", "images\\2.png;Café ;drinks", "images\\3.png;Tea;drinks", "images\\4.png;;"]
    gallery.write_text("\r\n".join(rows), "utf-8-sig")
    queries.write_text("file,label,group\nimages/1.png,CAFE\u0301,Drinks\n", "utf-8")
    report, found = laplacian(gallery, "--queries", queries)
    assert report["gallery"] == 3
    assert found["curves"]["cg"][:3] == [0.5, 1.5, 1.5]
    assert (found["map"], found["adr"]) == (0.5, 0.5)


def test_a_table_with_another_label_column_and_its_images_elsewhere(tmp_path):
    for name, count in {"1.png": 2, "2.png": 2, "unlisted.png": 2}.items():
        save(tmp_path / "images" / "scans" / name, discs(count))
    (table := tmp_path / "labels.csv").write_text("filename,Brand Name\n1.png,Acme\n2.png,Acme\n")
    assert "choose one of brand_name with --label" in evaluate(table).stderr
    missing = evaluate(table, "--label", "Brand Name")
    assert missing.exit_code == 2
    assert "labels.csv row 2" in missing.stderr
    report, found = laplacian(table, "--label", "Brand Name", "--images", tmp_path / "images")
    assert (report["gallery"], found["nn"]) == (2, 1)


def test_a_file_on_several_rows_has_all_their_labels(tmp_path):
    for count in (2, 3, 5):
        save(tmp_path / f"{count}.png", discs(count))
    (table := tmp_path / "labels.csv").write_text("file,label\n2.png,x\n2.png,y\n3.png,x\n5.png,y\n")
    report, found = laplacian(table)
    assert (report["gallery"], list(found["first_ranks"].values())) == (3, [1, 1, 2])


def test_labelled_objects_without_pixels_may_have_several_labels(tmp_path):
    def record(key, count, labels):
        objects = [
            {"class": "door", "box": [20 * number, 0, 20 * number + 10, 10]} for number in range(count)
        ]
        return json.dumps({"key": key, "label": labels, "objects": objects})

    table = tmp_path / "houses.jsonl"
    table.write_text("\n".join([record("a", 2, ["x", "y"]), record("b", 3, "x"), record("c", 5, "y")]))
    assert list(laplacian(table)[1]["first_ranks"].values()) == [1, 1, 2]
    assert "sift needs pixels" in evaluate(table, "--method", "sift").stderr


def test_a_query_that_is_also_in_the_gallery_does_not_find_itself(tmp_path):
    for name, count in {"a/1.png": 2, "a/2.png": 5, "3.png": 3}.items():
        save(tmp_path / "gallery" / name, discs(count))
    (tmp_path / "alias").symlink_to(tmp_path / "gallery")
    assert laplacian(tmp_path / "gallery", "--queries", tmp_path / "alias")[1]["nn"] == 0


def test_unreadable_images_are_reported_and_count_as_misses(tmp_path):
    files = {"a/1.png": discs(2), "a/2.png": discs(2), "b/1.png": discs(4), "b/2.png": marks.blank()}
    for name, content in (files | {"b/notes.txt": b"not an image"}).items():
        save(tmp_path / name, content)
    report, found = laplacian(tmp_path, exit_code=1)
    assert report["failed"] == [{"path": str(tmp_path / "b/2.png"), "reason": "no shapes found"}]
    assert list(found["first_ranks"].values()) == [1, 1, 3, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no two images share a label"),
        (["--method", "overall,surf"], "'surf' is not one of"),
        (["--plot", "curves.docx"], "must end in one of"),
        (["--label", "brand"], "is a folder"),
    ],
)
def test_wrong_usage_is_explained(tmp_path, arguments, message):
    marks.write_marks(tmp_path, 2)
    result = evaluate(tmp_path, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_being_terminated_stops_the_scratch_server(folder, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    script = """
import os, signal
from profidb.cli import main
from profidb.evaluation.methods import METHODS
def terminated(corpus):
    print(corpus.connection.execute("SELECT count(*) FROM profidb.images").fetchone()[0])
    os.kill(os.getpid(), signal.SIGTERM)
METHODS["overall"] = terminated
main()
"""
    command = [
        sys.executable,
        "-c",
        script,
        "evaluate",
        str(folder),
        "--workers",
        "1",
        "--channel",
        "drawing",
    ]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(scratch)}, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("7\n", 128 + signal.SIGTERM), done.stderr
    assert not list(scratch.iterdir())
