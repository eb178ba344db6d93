import json

from tests import marks


def test_a_clearance_on_the_command_line(run, stocked, tmp_path):
    [path] = marks.write_marks(tmp_path, [1])
    created = run("matter", "create", "Acme", path, "--nice", "Classes 9 and 42", "--client", "Acme Ltd")
    assert "classes 9, 42" in created.stdout
    assert "Whole mark" in run("matter", "start", "Acme", "-k", 2).stdout

    found = json.loads(run("matter", "search", "Acme", "--filter", "nice=2,3", "--json").stdout)
    assert ([match["key"] for match in found["matches"]], found["coverage"]["eligible"]) == (["m1", "m2"], 2)
    run("matter", "judge", "Acme", "m1", "--risk", "high", "--note", "A copy\x1b[2J")
    assert "no image has the key 'x'" in run("matter", "judge", "Acme", "x", "m2", code=1).stderr
    assert "m1  [high]" in run("matter", "results", "Acme", found["id"]).stdout
    assert "m1" not in run("matter", "results", "Acme", found["id"], "--hide-judged").stdout
    assert "A copy\\x1b[2J" in run("matter", "show", "Acme").stdout

    run("matter", "unlist", "Acme", "m2")
    run("matter", "unlist", "Acme", "m2", code=1)
    run("matter", "update", "Acme", "--name", "Acme EU")
    shown = json.loads(run("matter", "--json", "show", "Acme EU").stdout)
    assert [(mark["key"], mark["risk"]) for mark in shown["shortlist"]] == [("m1", "high")]
    assert (shown["client"], shown["nice"], len(shown["log"])) == ("Acme Ltd", [9, 42], 2)

    run("matter", "create", "No mark", code=2)
    run("matter", "show", "Acme", code=1)
    run("matter", "remove", f"#{shown['id']}")
    assert run("matter").stdout == ""
