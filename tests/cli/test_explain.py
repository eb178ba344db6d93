import json

from click.testing import CliRunner
from PIL import Image

from profidb.cli import cli
from tests import marks


def test_explain_as_text_json_and_picture(db, database_url, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(
            cli, ["explain", *map(str, arguments), "--db", database_url], catch_exceptions=False
        )

    path = tmp_path / "query.png"
    marks.mark(4, 300).rotate(90).save(path)
    db.add(marks.png(4, 300), "stored")

    assert "turned 90° clockwise" in run(path, "stored").stdout
    document = json.loads(run(path, "stored", "--json", "--draw", tmp_path / "why.png").stdout)
    assert document["score"] == db.search(path)[0].score
    assert Image.open(tmp_path / "why.png").width > 1000

    assert run(path, "stored", "--draw", tmp_path / "why.txt").exit_code == 2
    missing = run(path, "missing")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "neither a file nor the key" in missing.stderr
