import json
from pathlib import Path

from tests import marks


def answers(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def keys(result):
    [answer] = answers(result)
    return [match["key"] for match in answer["matches"]]


def test_a_folder_of_queries_goes_on_past_bad_files(run, stocked):
    marks.write_marks(Path("q"), 4)
    Path("q/mark-001a.png").write_bytes(marks.blank())
    Path("q/notes.txt").write_text("not a query")
    Path("none").mkdir()
    result = run("search", "q", "gone.png", "q/notes.txt", "none", "-k", 1, "--json", "--workers", 2, code=1)
    found = {answer["query"]: answer for answer in answers(result)}
    queries = [f"q/mark-{name}.png" for name in ("000", "001", "001a", "002", "003")]
    assert list(found) == [*queries, "gone.png", "q/notes.txt", "none"]
    for seed in range(4):
        answer = found.pop(f"q/mark-{seed:03}.png")
        assert (list(answer), [match["key"] for match in answer["matches"]]) == (
            ["query", "matches"],
            [f"m{seed}"],
        )
    assert all(answer["error"] and answer["matches"] == [] for answer in found.values())
    assert found["q/mark-001a.png"]["error"] == "no shapes found"
    assert "Skipped q/notes.txt" in result.stderr


def test_standard_input_with_a_crop_and_a_report(run, stocked):
    pair = marks.mark(0).crop((0, 0, 384, 192))
    pair.paste(marks.mark(2), (192, 0))
    words = ("search", "-", "--crop", "192,0,384,192", "-k", 2, "--json", "--report", "report.html")
    assert keys(run(*words, input=marks.encode(pair)))[0] == "m2"
    assert Path("report.html").read_text().count("data:image/") >= 3
    run("search", "--key", "m0", "--report", "report.csv")
    assert len(Path("report.csv").read_text().splitlines()) == 4
    assert "no folder" in run("search", "--key", "m0", "--report", "nowhere/report.html", code=2).stderr


def test_filters_reach_the_search(run, stocked):
    assert sorted(keys(run("search", "--key", "m0", "--filter", "nice=02, 4", "--json"))) == ["m1", "m3"]
    assert "nize" in run("search", "--key", "m0", "--filter", "nize=2", code=2).stderr
    nothing = run("search", "--key", "m0", "--filter", "nice=45")
    assert (nothing.stdout, "no matches" in nothing.stderr) == ("", True)


def test_keys_and_metadata_cannot_steer_the_terminal(run, stocked):
    key = "\x1b]0;title\x07\r\n   1  1.000  forged\u202e"
    stocked.add(marks.png(0), key, {"note\x1b": "\x9b2J"})
    [line] = run("search", "--key", "m0", "-k", 1).stdout.splitlines()
    assert line.isprintable()
    assert r"\x1b]0;title\x07\r\n" in line
    assert keys(run("search", "--key", "m0", "-k", 1, "--json")) == [key]


def test_a_search_warns_of_images_that_it_cannot_find(run, stocked, sql):
    assert run("search", "--key", "m0").stderr == ""
    for key in ("waiting", "also waiting", "broken"):
        stocked.enqueue(marks.png(9), key)
    sql.execute("UPDATE profidb.jobs SET error = 'truncated', failed_at = now() WHERE key = 'broken'")
    warnings = run("search", "--key", "m0").stderr
    assert "2 images still queued" in warnings
    assert "1 image that failed" in warnings


def test_labelled_objects_are_added_and_searched(run):
    def scene(*names):
        return [
            {"class": name, "box": [20 * i, 7 * i * i, 20 * i + 10, 7 * i * i + 9]}
            for i, name in enumerate(names)
        ]

    scenes = {"farm": scene("barn", "cow", "cow"), "street": scene("car", "car", "lamp")}
    Path("scenes").mkdir()
    Path("scenes/all.jsonl").write_text(
        "\n".join(json.dumps({"key": k, "objects": o}) for k, o in scenes.items())
    )
    run("add", "scenes", "--manifest", "scenes/all.jsonl")
    Path("query.json").write_text(json.dumps(scene("cow", "barn", "cow")), encoding="utf-8-sig")
    assert keys(run("search", "--objects", "query.json", "--mode", "objects", "--json")) == ["farm"]
    assert "object 0" in run("search", "--objects", "-", input='[{"class": "cow"}]', code=2).stderr


def test_a_short_result_names_its_cause(run, db):
    def scene(*names):
        return [{"class": name, "box": [20 * i, 0, 20 * i + 9, 9]} for i, name in enumerate(names)]

    Path("q.json").write_text(json.dumps(scene("Roof", "door", "door")))
    assert "database is empty" in run("search", "--objects", "q.json").stderr
    db.add(key="house", objects=scene("roof", "door"), metadata={"note": "x" * 200})
    db.add(key="shed", objects=scene("roof"))
    result = run("search", "--objects", "q.json", "--mode", "objects")
    assert "threshold dropped 1 image" in result.stderr
    assert "Did you mean 'roof'?" in result.stderr
    assert "x" * 200 in result.stdout


def test_a_shortened_vienna_filter_is_refused(run, stocked):
    stocked.update("m1", {"vienna": ["26.01.04"]})
    assert "in full" in run("search", "--key", "m0", "--filter", "vienna=26.1.1,4", code=2).stderr
    assert keys(run("search", "--key", "m0", "--filter", "vienna=3,26", "--json")) == ["m1"]
