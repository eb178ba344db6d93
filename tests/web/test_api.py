"""The API gives what the Python client gives."""

import csv
import io
import json

import pytest
from PIL import Image

from profidb.ingest import child
from tests import marks

CIRCLES = [{"class": "circle", "box": [x, 0, x + 20, 20]} for x in (0, 30, 60)]
ODD_KEYS = ["a/../b.png", "/", "50% + #1?x=&y", "line\nbreak", " Ünï 商标 ", '<img src=x onerror="alert(1)">']


def upload(content, name="query.png"):
    return {"image": (name, content)}


def as_json(matches):
    return [match.to_json() for match in matches]


def picture_in(response):
    assert response.headers["content-type"] == "image/webp"
    return Image.open(io.BytesIO(response.content), formats=["WEBP"])


def test_an_upload_is_answered_like_search_json(api, collection):
    answer = api.post("search", files=upload(marks.png(3, 240))).json()
    assert answer == {"query": "query.png", "matches": as_json(collection.search(marks.png(3, 240)))}
    assert answer["matches"][0]["key"] == "mark-03"


@pytest.mark.parametrize(
    ("fields", "arguments"),
    [
        ({"key": "mark-01", "k": 3, "mode": "layout"}, {"key": "mark-01", "k": 3, "mode": "layout"}),
        ({"key": "mark-01", "filter": '{"nice": 42}'}, {"key": "mark-01", "filter": {"nice": 42}}),
        (
            {"key": "mark-01", "threshold": 0, "exact": "true"},
            {"key": "mark-01", "threshold": 0, "exact": True},
        ),
        ({"key": "mark-01", "crop": "0, 0, 192, 128"}, {"key": "mark-01", "crop": (0, 0, 192, 128)}),
        ({"key": "mark-01", "select": "0"}, {"key": "mark-01", "select": [0]}),
        ({"key": "mark-01", "crop": "", "threshold": ""}, {"key": "mark-01"}),
        ({"objects": json.dumps(CIRCLES)}, {"objects": CIRCLES}),
    ],
)
def test_every_option_reaches_the_search(api, collection, fields, arguments):
    assert api.post("search", data=fields).json()["matches"] == as_json(collection.search(**arguments))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"words", ""), (marks.blank(), "no shapes found")]
)
def test_an_unreadable_query_gets_an_error_and_no_matches(api, content, cause):
    response = api.post("search", files=upload(content))
    answer = response.json()
    assert (response.status_code, answer["query"], answer["matches"]) == (422, "query.png", [])
    assert answer["error"]
    assert cause in answer["error"]


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({}, 422, "image"),
        ({"image": "query.png"}, 422, "image"),
        ({"key": "absent"}, 404, "absent"),
        ({"key": "a\0b"}, 422, ""),
        ({"key": "mark-01", "k": 0}, 422, "k:"),
        ({"key": "mark-01", "mode": "smell"}, 422, "mode"),
        ({"key": "mark-01", "filtre": "{}"}, 422, "filtre"),
        ({"key": "mark-01", "filter": "nice"}, 422, "nice"),
        ({"key": "mark-01", "filter": '{"nise": 9}'}, 422, "nise"),
        ({"key": "mark-01", "crop": "1,2,3"}, 422, "crop"),
        ({"key": "mark-01", "crop": "0,0,nan,9"}, 422, "crop"),
        ({"key": "mark-01", "select": "99"}, 422, ""),
        ({"key": "mark-01", "filter": '{"nice": NaN}'}, 422, "NaN"),
        ({"key": ["mark-01", "mark-02"]}, 422, "only once"),
        ({"objects": "[7]"}, 422, "object"),
        ({"objects": "[" * 5000}, 422, "objects"),
    ],
)
def test_a_bad_request_is_told_why(api, fields, status, words):
    response = api.post("search", data=fields)
    assert response.status_code == status
    assert words in response.json()["error"]


def test_options_in_the_address_are_not_passed_over(api):
    response = api.post("search", params={"k": 3, "filter": '{"nice": 9}'}, data={"key": "mark-01"})
    assert [match["metadata"]["nice"] for match in response.json()["matches"]] == [[9]] * 3


def test_a_decoder_that_overruns_costs_only_its_own_request(api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(child, "TIME_LIMIT", 1e-4)
        stopped = api.post("search", files=upload(marks.png(2)))
    assert stopped.status_code == 422
    assert "took more than" in stopped.json()["error"]
    assert api.post("search", files=upload(marks.png(2))).json()["matches"][0]["key"] == "mark-02"


def test_any_key_can_be_shown_searched_and_explained(api, collection):
    for seed, key in enumerate(ODD_KEYS, 100):
        assert (
            api.post("images", files=upload(marks.png(seed)), data={"key": key}).json()["outcome"] == "added"
        )
        assert collection.original(key) == marks.png(seed)
        assert picture_in(api.get("thumbnail", params={"key": key})).size == (192, 192)
        assert api.post("search", data={"key": key}).json()["query"] == key
        assert api.post("explain", params={"match": key}, data={"key": "mark-00"}).json()["match"] == key


def test_a_stored_svg_is_served_as_pixels_only(api, collection):
    svg = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
        <script>alert(1)</script><circle cx="4" cy="4" r="3"/></svg>"""
    collection.add(svg, "active.svg")
    for response in (
        api.get("thumbnail", params={"key": "active.svg"}),
        api.post("preview", files=upload(svg)),
    ):
        assert picture_in(response).convert("L").getextrema()[0] < 30
        assert b"script" not in response.content


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"source": marks.png(100)}, {"source": marks.png(101)}),
        ({"objects": CIRCLES}, {"objects": CIRCLES[:2]}),
    ],
    ids=["pixels", "objects"],
)
def test_a_thumbnail_is_cached_until_its_image_changes(api, collection, first, second):
    collection.add(key="changing", **first)
    old = api.get("thumbnail?key=changing")
    kept = {"If-None-Match": old.headers["etag"]}
    assert api.get("thumbnail?key=changing", headers=kept).status_code == 304

    collection.add(key="changing", replace=True, **second)
    new = api.get("thumbnail?key=changing", headers=kept)
    assert picture_in(new).tobytes() != picture_in(old).tobytes()

    collection.remove("changing")
    assert api.get("thumbnail?key=changing").status_code == 404


def test_adding_keeps_another_image_unless_told_to_replace(api, collection):
    def add(seed, **fields):
        return api.post("images", files=upload(marks.png(seed), "new.png"), data=fields)

    assert add(100, metadata='{"nice": [3]}').json() == {"key": "new.png", "outcome": "added"}
    assert collection.get("new.png").metadata == {"nice": [3]}
    assert add(101).status_code == 409
    assert collection.original("new.png") == marks.png(100)
    assert add(101, replace="true").json()["outcome"] == "updated"


def test_the_collection_is_listed_in_pages(api):
    def keys(**parameters):
        return [image["key"] for image in api.get("images", params=parameters).json()["images"]]

    assert keys(limit=2) == ["mark-00", "mark-01"]
    assert keys(limit=2, after="mark-01", filter='{"nice": 9}') == ["mark-03", "mark-05"]
    assert keys(prefix="mark-1") == ["mark-10", "mark-11"]
    assert api.get("status").json() == {
        "images": 12,
        "queued": 0,
        "failed": 0,
        "fields": ["filed", "nice", "owner", "status", "vienna"],
        "modes": ["overall", "layout", "shape", "objects"],
        "may_write": True,
        "signed_in": False,
    }


def test_an_explanation_has_the_score_that_the_search_gave(api):
    fields = {"mode": "shape", "crop": "0,0,192,128"}
    match = api.post("search", files=upload(marks.png(4)), data=fields).json()["matches"][1]
    why = api.post("explain", params={"match": match["key"]}, files=upload(marks.png(4)), data=fields).json()
    assert why["score"] == pytest.approx(match["score"])
    assert why["descriptions"].keys() == {"query", "match"}


def test_a_report_keeps_the_ranks_of_the_chosen_matches(api, collection):
    found = collection.search(key="mark-00")
    fields = {"key": "mark-00", "format": "csv", "keys": json.dumps([found[4].key, found[1].key])}
    rows = csv.DictReader(io.StringIO(api.post("report", data=fields).content.decode("utf-8-sig")))
    assert [(row["rank"], row["key"]) for row in rows] == [("2", found[1].key), ("5", found[4].key)]


def test_a_report_is_refused_if_a_chosen_match_is_gone(api):
    response = api.post("report", data={"key": "mark-00", "keys": '["mark-01", "removed"]'})
    assert response.status_code == 404
    assert "removed" in response.json()["error"]


def test_a_hit_is_listed_until_the_image_that_was_seen_is_acknowledged(api, collection):
    assert api.post("watches", files=upload(marks.png(100)), data={"name": "a/b"}).status_code == 201
    assert picture_in(api.get("watches/picture", params={"name": "a/b"})).size == (192, 192)
    collection.add(marks.png(100, 220), "filing")
    [seen] = api.get("hits").json()["hits"]
    why = api.get("hits/explain", params={"watch": "a/b", "match": "filing"}).json()
    assert why["score"] == pytest.approx(seen["score"])

    def acknowledge(hit):
        fields = {name: hit[name] for name in ("watch", "key", "image_id")}
        return api.post("hits/acknowledge", data=fields).json()["acknowledged"]

    collection.add(marks.png(100, 260), "filing", replace=True)
    assert not acknowledge(seen)
    [replaced] = api.get("hits").json()["hits"]
    assert acknowledge(replaced)
    assert api.get("hits").json() == {"hits": []}
    assert [api.delete("watches", params={"name": "a/b"}).status_code for _ in range(2)] == [204, 404]


def test_the_openapi_description_is_served_without_pages_from_other_hosts(api, address):
    document = api.get(f"{address}openapi.json").json()
    body = document["paths"]["/api/search"]["post"]["requestBody"]["content"]["multipart/form-data"]
    fields = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]["properties"]
    assert {"image", "k", "mode", "threshold", "filter", "exact", "crop"} <= fields.keys()
    assert [api.get(f"{address}{page}").status_code for page in ("docs", "redoc")] == [404, 404]


def test_typed_codes_are_read_as_in_a_manifest(api, collection):
    def add(metadata):
        return api.post("images", files={"image": ("new.png", marks.png(100))}, data={"metadata": metadata})

    for refused in ('{"vienna": "26.1.1, 4"}', '{"nice": "99"}'):
        assert add(refused).status_code == 422
    add('{"nice": "Classes 9 and 42", "vienna": "260103; A26.4.2"}')
    assert collection.get("new.png").metadata == {"nice": [9, 42], "vienna": ["26.01.03", "26.04.02"]}


def test_a_report_does_not_give_the_depth_that_the_page_was_scrolled_to(api):
    assert "asked for" not in api.post("report", data={"key": "mark-01", "k": 2000}).text
