import json

from click.testing import CliRunner

from profidb.cli import cli
from tests import marks


def test_watching_from_the_command_line(db, database_url, tmp_path):
    def run(*arguments):
        # The database comes before the subcommand, where it is easiest to lose.
        return CliRunner().invoke(
            cli, ["watch", "--db", database_url, *map(str, arguments)], catch_exceptions=False
        )

    [path] = marks.write_marks(tmp_path, [1])
    assert "No watches" in run().stderr
    db.add(marks.png(2), "stored", {"nice": [9]})
    assert run("add", path, "--filter", "nice=9").exit_code == 0
    assert run("add", path).exit_code == 2
    assert run("add").exit_code == 2
    assert json.loads(run("add", "--key", "stored", "--minimum", "0", "--json").stdout)["minimum"] == 0
    assert [line.split(":")[0] for line in run("list").stdout.splitlines()] == [path.name, "stored"]
    assert run("remove", "stored", "missing").exit_code == 1

    db.add(marks.png(1), "copy\x1b[2J", {"nice": [9]})
    db.add(marks.png(1), "shoes", {"nice": [25]})
    db.enqueue(marks.png(3), "waiting")
    listed = run("--report", tmp_path / "hits.html")
    assert listed.stdout.split()[::3] == [path.name, "copy\\x1b[2J"]
    assert "still queued" in listed.stderr
    report = (tmp_path / "hits.html").read_text(encoding="utf-8")
    assert "Watch report" in report
    assert "<dt>database" not in report
    refused = run("ack", path.name, "shoes")
    assert refused.exit_code == 1
    assert "is not a hit" in refused.stderr
    assert "Acknowledged 0 hits" in refused.stderr

    hit = json.loads(run("hits", path.name, "--json").stdout)
    assert run("ack", path.name, hit["key"], "--image-id", hit["image_id"] + 1).exit_code == 1
    assert run("ack", path.name, "missing", hit["key"]).exit_code == 1
    assert (run().exit_code, run().stdout) == (0, "")
    assert run("hits", "missing").exit_code == 1
