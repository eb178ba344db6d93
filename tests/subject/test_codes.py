"""Suggested Vienna codes."""

import json

import pytest
from click.testing import CliRunner

from profidb.cli import cli
from profidb.errors import InvalidArgumentError
from tests.subject.pictures import sign, striped_umbrella


def scores(suggested):
    return {each.code: each.score for each in suggested}


@pytest.mark.parametrize(("key", "code"), [("umbrella", "10.03"), ("anchor", "18.04"), ("sun", "01.03")])
def test_headings_alone_suggest_the_division(db, key, code):
    assert code in scores(db.suggest_codes(key=key, k=3))


def test_a_coded_neighbour_lends_its_codes_but_a_mark_not_its_own(db):
    before = scores(db.suggest_codes(sign("anchor", "navy"), k=200))
    db.update("anchor", {"vienna": ["3.1.1"]})
    after = db.suggest_codes(sign("anchor", "navy"))
    assert before["03.01"] < 0.1 < 0.5 < scores(after)["03.01"]
    assert [each.sections[0].code for each in after if each.code == "03.01"] == ["03.01.01"]
    assert "03.01" not in scores(db.suggest_codes(key="anchor", k=3))


def test_suggesting_needs_a_picture_and_the_channel(db, sql):
    sql.execute("SELECT profidb.store_words('word', 'ACME')")
    with pytest.raises(InvalidArgumentError, match="no picture"):
        db.suggest_codes(key="word")
    db.disable_channels("subject")
    with pytest.raises(InvalidArgumentError, match="channels enable subject"):
        db.suggest_codes(key="anchor")


def test_the_command_suggests_and_looks_up(database_url, tmp_path):
    def run(*args):
        return CliRunner().invoke(cli, ["codes", *args, "--db", database_url])

    striped_umbrella().save(path := tmp_path / "mark.png")
    printed = json.loads(run(str(path), "--json").stdout)
    assert (printed["query"], printed["vienna"][0]["code"]) == (str(path), "10.03")
    assert {"heading", "score"} <= printed["vienna"][0].keys()
    assert "03.01.01" in run("--find", "lion").stdout
    assert run().exit_code == run(str(path), "--find", "lion").exit_code == 2
