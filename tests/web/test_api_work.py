"""The routes that keep a searcher's work: edits, matters and verdicts."""

import json

import pytest

from tests import marks


@pytest.fixture
def matter(api, collection):
    fields = {"name": "Bolt", "nice": "Classes 9 and 25", "client": "Bolt AG"}
    created = api.post("matters", files={"image": ("ours.png", marks.png(3, 240))}, data=fields)
    assert (created.status_code, created.json()["nice"]) == (201, [9, 25])
    return f"matters/{created.json()['id']}"


def test_a_date_is_stored_as_sent_unless_it_is_to_be_read(api, collection):
    def add(**fields):
        fields |= {"metadata": '{"filed": "1 March 2024"}'}
        api.post("images", files={"image": ("new.png", marks.png(100))}, data=fields)
        return collection.get("new.png").metadata["filed"]

    assert (add(), add(read_dates="true")) == ("1 March 2024", "2024-03-01")


@pytest.mark.parametrize("filter", ['{"filed": {">=": "2019-01-01"}}', "filed>=2019", '["filed>2018"]'])
def test_a_filter_is_json_or_typed(api, filter):
    assert api.get("images/count", params={"filter": filter}).json() == {"images": 3}


def test_a_search_that_a_filter_empties_says_why(api):
    answer = api.post("search", data={"key": "mark-00", "filter": "owner=Ownr 3"}).json()
    assert answer["matches"] == []
    assert "Owner 3" in answer["notices"][0]


def test_a_logged_search_can_be_repeated_from_its_fields(api, matter):
    made = api.post(f"{matter}/searches", data={"filter": "nice=9"}).json()["searches"][0]
    logged = api.get(matter).json()["searches"][0]
    again = api.post("search", data=logged["query"] | logged["settings"]).json()["matches"]
    assert [(m["key"], m["score"]) for m in again] == [(m["key"], m["score"]) for m in made["matches"]]
    assert len(again) == 6


def test_a_matter_is_edited_judged_reported_and_deleted(api, matter):
    changed = api.patch(matter, data={"changes": '{"client": "", "note": "Urgent"}'}).json()
    assert (changed["client"], changed["note"], changed["nice"]) == (None, "Urgent", [9, 25])

    def judge(**changes):
        return api.post(f"{matter}/shortlist", data={"key": "mark-03", "changes": json.dumps(changes)})

    assert judge(risk="grave").status_code == 422
    assert judge(risk="high").json()["risk"] == judge(note="The same").json()["risk"] == "high"
    assert "The same" in api.post(f"{matter}/report", data={"format": "html"}).text
    assert [api.delete(matter).status_code for _ in range(2)] == [204, 404]
    assert api.get(matter).status_code == 404


@pytest.mark.parametrize("path", ["matters/0", f"matters/{10**30}", "matters/x", "matters/picture?saved=9.9"])
def test_an_unknown_matter_is_a_plain_failure(api, path):
    response = api.get(path)
    assert response.status_code in (404, 422)
    assert response.json()["error"]


def test_every_route_is_in_the_manual(api, address, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/workbench.md").read_text()
    paths = api.get(f"{address}openapi.json").json()["paths"]
    routes = [f"`{method.upper()} {path}`" for path, methods in paths.items() for method in methods]
    assert [route for route in routes if route not in manual] == []
