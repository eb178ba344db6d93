"""describe, update, remove, status, teach and export."""

import json
from pathlib import Path

from click.testing import CliRunner
from PIL import Image

from profidb.cli import cli
from tests import marks


def test_describe_needs_no_database(tmp_path, monkeypatch):
    monkeypatch.setenv("PROFIDB_HOME", str(tmp_path / "home"))
    marks.draw([("circle", 0.3, 0.5, 0.15), ("triangle", 0.7, 0.5, 0.2)]).save(tmp_path / "two.png")
    result = CliRunner().invoke(
        cli, ["describe", str(tmp_path / "two.png"), "--draw", str(tmp_path / "out.png")]
    )
    assert json.loads(result.stdout)["signature"] == {"circle": 1, "triangle": 1}
    with Image.open(tmp_path / "out.png") as drawn:
        assert len(drawn.getcolors(2**24)) > 2
    assert not (tmp_path / "home").exists()


def test_describe_a_stored_image_and_a_bad_file(run, stocked):
    assert json.loads(run("describe", "--key", "m1", "--json").stdout) == stocked.describe(key="m1")
    Path("blank.png").write_bytes(marks.blank())
    assert run("describe", "blank.png", code=1).stderr == "Error: blank.png: no shapes found\n"


def test_update_keeps_the_fields_that_it_is_not_given(run, stocked, sql):
    ids = sql.execute("SELECT id FROM profidb.images ORDER BY id").fetchall()
    run("update", "m0", "m1", "--set", "owner=Acme, Inc.", "--set", '{"year": 2020}')
    assert stocked.get("m1").metadata == {"nice": [2], "owner": "Acme, Inc.", "year": 2020}
    run("update", "m0", "--unset", "owner", "--set", "nice=9, 42")
    assert stocked.get("m0").metadata == {"nice": [9, 42], "year": 2020}
    run("update", "m0", "--replace", "--set", "number=007")
    assert stocked.get("m0").metadata == {"number": "007"}

    Path("marks.csv").write_text("Key;Status\nm2;live\nunknown;dead\n")
    outcome = json.loads(run("update", "--manifest", "marks.csv", "--json", code=1).stdout)
    assert outcome == {"updated": 1, "unchanged": 0, "failed": ["no image has the key 'unknown'"]}
    assert stocked.get("m2").metadata == {"nice": [3], "status": "live"}
    assert sql.execute("SELECT id FROM profidb.images ORDER BY id").fetchall() == ids


def test_remove_goes_on_past_an_unknown_key(run, stocked):
    result = run("remove", "m0", "unknown", "m1", "m0", code=1)
    assert (result.stdout, "'unknown'" in result.stderr) == ("Removed 2 images.\n", True)
    assert [image.key for image in stocked.images()] == ["m2", "m3"]


def test_status(run, stocked):
    status = json.loads(run("status", "--json", "--recall").stdout)
    assert (status["images"], status["recall"]) == (4, 1)
    text = run("status", "--recall").stdout
    assert "Images    4," in text
    assert all(f"{index['name']}: valid" in text for index in status["indexes"])


def test_teach_list_and_forget(run, db):
    marks.draw([("heart", 0.5, 0.5, 0.4)]).save("heart.png")
    marks.draw([("heart", 0.3, 0.5, 0.2), ("circle", 0.75, 0.5, 0.15)], 256).save("mark.png")
    db.add("mark.png")
    assert "in 1 stored image." in run("teach", "heart", "heart.png").stdout
    assert "heart" in json.loads(run("describe", "mark.png", "--taught").stdout)["signature"]
    db.enqueue("mark.png", "queued")
    run("worker", "--once", "--workers", 1)
    listed = [line.split() for line in run("teach", "--list").stdout.splitlines()]
    assert ["heart", "taught", "1", "2"] in listed
    run("teach", "--forget", "heart")
    assert "gone.png" in run("teach", "heart", "heart.png", "gone.png", code=1).stderr
    assert db.lessons() == {}
    run("teach", "heart", code=2)


def test_export_prints_the_command_that_reads_it_back(run, stocked):
    hint = run("export", "out").stderr.split("with: profidb ")[1].split()
    stocked.remove("m0", "m1")
    outcome = json.loads(run(*hint, "--json").stdout.splitlines()[-1])
    assert (outcome["marks"]["added"], outcome["marks"]["unchanged"], outcome["failed"]) == (2, 2, [])
    assert "not an empty folder" in run("export", "out", code=2).stderr


def test_update_reads_names_as_a_manifest_does(run, stocked):
    stocked.update("m0", {"filing_date": "2020", "Owner": "Old", "nice": [1]})
    run(
        "update", "m0", "--set", "Filing Date=2021", "--set", "owner=New", "--set", "Nice=7", "--set", "A B=c"
    )
    assert stocked.get("m0").metadata == {"filing_date": "2021", "Owner": "New", "nice": [7], "a_b": "c"}
    run("update", "m0", "--unset", "Filing Date", "--unset", "OWNER", "--unset", "a_b")
    assert stocked.get("m0").metadata == {"nice": [7]}


def test_add_names_the_columns_and_does_not_skip_its_manifest(run):
    Path("a.png").write_bytes(marks.png(1))
    Path("m.csv").write_text("Datei;Nizza-Klassen\na.png;9, 42\n")
    result = run("add", ".", "--manifest", "m.csv", "--workers", 1)
    assert "file: 'Datei', key: none, Nice: 'Nizza-Klassen', Vienna: none" in result.stderr
    assert "1 added, 0 updated, 0 unchanged, 0 failed, 1 skipped" in result.stdout


def test_an_interrupted_add_says_that_it_resumes(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("profidb.loading.loader.add_many", interrupt)
    assert "again to resume" in run("add", ".", code=1).stderr


def test_export_under_row_level_security_must_be_asked_for(run, stocked, sql, monkeypatch):
    sql.execute("ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY")
    sql.execute("CREATE POLICY one ON profidb.images USING (key = 'm1')")
    monkeypatch.setenv("PGOPTIONS", "-c role=pg_read_all_data")
    assert "row-level security" in run("export", "out", code=1).stderr
    assert not Path("out").exists()
    assert "Exported 1 image," in run("export", "out", "--visible").stdout
