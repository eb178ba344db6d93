"""Reading files: bad records, bad files and memory."""

import zipfile

import pytest

from profidb.files import Failed
from profidb.files.tree import find
from profidb.records import stream
from tests.records.offices import case, daily, mark66, st66


@pytest.fixture
def read(tmp_path):
    """The numbers and words of a file's records, and its problems."""

    def read(content, name="f.xml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        [entry] = find([tmp_path / name])
        found = list(stream.read_file(entry.file, lambda _: None))
        records = {each.record.number: each.record.words for each in found if isinstance(each, stream.Found)}
        return records, [each for each in found if not isinstance(each, stream.Found)]

    return read


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (case("", "NO NUMBER"), "no application number"),
        (case("2", "A & B"), "record 2: not well-formed"),
        (case("2", "A \x01 B"), "record 2: not well-formed"),
        (case("2", "<b>A"), "record 2: not well-formed"),
        (case("2", "<!-- A"), "record 2: not well-formed"),
        (case("2", "&unknown;"), "record 2: not well-formed"),
    ],
)
def test_a_bad_record_is_listed_and_the_rest_go_on(read, bad, cause):
    records, problems = read(daily(case("1"), bad, case("3"), bad, case("5")))
    assert list(records) == ["1", "3", "5"]
    assert [problem.path.rpartition("/")[2] for problem in problems] == ["f.xml:4", "f.xml:6"]
    assert all(isinstance(problem, Failed) and cause in problem.reason for problem in problems)


def test_a_record_without_its_end_tag_is_listed(read):
    records, problems = read(daily(case("1"), case("2").replace("</case-file>", ""), case("3"), case("4")))
    assert list(records) == ["1", "3", "4"]
    assert ["record 2" in problem.reason for problem in problems] == [True]


def test_a_record_past_the_limit_is_refused_alone(read, monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(stream, "MAX_RECORD_BYTES", 5000)
    records, [problem] = read(daily(case("1"), case("2", "X" * 20_000), case("3")))
    assert list(records) == ["1", "3"]
    assert "larger than the limit" in problem.reason


@pytest.mark.parametrize("cut", [30, 200])
@pytest.mark.parametrize("second", ["B", "A & B"])
def test_a_file_that_is_cut_short_fails_and_keeps_its_whole_records(read, cut, second):
    records, problems = read(daily(case("1"), case("2", second), case("3"), case("4"))[:-cut])
    assert {"1", "3"} <= set(records)
    assert "cut short" in problems[-1].reason


def test_no_outside_entity_is_read(read, tmp_path):
    (tmp_path / "private.txt").write_text("PRIVATE")
    doctype = (
        f'<!DOCTYPE d [<!ENTITY own "OURS"><!ENTITY out SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    )
    records, problems = read(daily(case("1", "&out;"), case("2", "&own;"), doctype=doctype))
    assert records == {"2": "OURS"}
    assert len(problems) == 1
    assert "PRIVATE" not in problems[0].reason


def test_a_runaway_expansion_is_refused(read):
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 11))
    doctype = f'<!DOCTYPE d [<!ENTITY e0 "ha">{levels}]>'
    records, [problem] = read(daily(case("1", "&e10;"), case("2", "&e10;"), doctype=doctype))
    assert not records
    assert "expand without bound" in problem.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_file_is_known_by_its_content_in_any_encoding(read, encoding):
    declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!-- <case-file> -->'
    assert read((declared + st66(mark66("1", "SÜD"))).encode(encoding), "download.dat") == ({"1": "SÜD"}, [])


@pytest.mark.parametrize(
    ("content", "fails"),
    [("", True), ("<Transaction><Trans", True), ("Not found", True), ("<Design/>", False), (daily(), False)],
)
def test_a_file_without_records_is_listed(read, content, fails):
    records, [problem] = read(content)
    assert (records, isinstance(problem, Failed)) == ({}, fails)


def test_records_are_freed_as_they_are_read(tmp_path, monkeypatch):
    sizes = []
    reader = stream.READERS["case-file"]

    def measured(element):
        sizes.append(sum(1 for _ in element.getroottree().iter("case-file", "action-keys")))
        return reader(element)

    monkeypatch.setitem(stream.READERS, "case-file", measured)
    with zipfile.ZipFile(tmp_path / "year.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "year.xml", daily(*(case(n) + "</action-keys><action-keys>" * (n % 2) for n in range(1, 601)))
        )
    [entry] = find([tmp_path / "year.zip"])
    assert [found.record.number for found in stream.read_file(entry.file, lambda _: None)] == [
        str(n) for n in range(1, 601)
    ]
    assert max(sizes) < 2 * stream.RECORDS_AHEAD
