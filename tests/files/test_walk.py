import gzip
import io
import os
import pickle
import tracemalloc
import zipfile

import pytest

from profidb.decoding import MAX_BYTES
from profidb.errors import ImageError
from profidb.files import Failed, Item, Skipped, archives, walk
from tests.files.support import fill, zipped
from tests.marks import png

PNG = png(1)


def outcome(paths):
    entries = list(walk(paths))
    return (
        [entry.key for entry in entries if isinstance(entry, Item)],
        sorted(os.path.basename(entry.path) for entry in entries if isinstance(entry, Skipped)),
        {os.path.basename(entry.path): entry.reason for entry in entries if isinstance(entry, Failed)},
    )


def test_default_keys(tmp_path, monkeypatch):
    fill(tmp_path, {"logos/a/acme.png": PNG, "logos/é b.PNG": PNG, "one.png": PNG})
    expected = ["logos/é b.PNG", "logos/a/acme.png", "one.png"]
    assert outcome([f"{tmp_path}/logos/", tmp_path / "one.png"])[0] == expected
    monkeypatch.chdir(tmp_path / "logos")
    assert outcome([".", "../one.png"])[0] == expected


def test_undecodable_names_stay_distinct_and_readable(tmp_path):
    fill(tmp_path, {os.fsdecode(b"x/caf\xe9.png"): b"1", os.fsdecode(b"x/caf\xe8.png"): b"2"})
    assert {item.key: item.read() for item in walk(tmp_path / "x")} == {
        r"x/caf\xe9.png": b"1",
        r"x/caf\xe8.png": b"2",
    }


def test_only_what_is_plainly_no_image_is_skipped(tmp_path):
    document = zipped({"[Content_Types].xml": b"", "word/media/image1.png": PNG})
    junk = {"x/.DS_Store": b"\0", "x/._a.png": b"\0\5\x16\7", "x/notes.txt": b"hi", "x/a.docx": document}
    fill(
        tmp_path,
        junk | {"x/0001": PNG, "x/b.dat": PNG, "x/text.png": b"hi", "x/c.eps": b"", "x/d.tar.gz": b""},
    )
    os.mkfifo(tmp_path / "x/pipe")
    keys, skipped, failed = outcome([tmp_path / "x", tmp_path / "missing"])
    assert keys == ["x/0001", "x/b.dat", "x/c.eps", "x/text.png"]
    assert skipped == [".DS_Store", "._a.png", "a.docx", "notes.txt", "pipe"]
    assert list(failed) == ["d.tar.gz", "missing"]


def test_links_are_followed_but_not_round_in_circles(tmp_path):
    fill(tmp_path, {"x/z/a.png": PNG, "away/b.png": PNG, "neighbour.png": PNG})
    links = {
        "alias": "z",
        "z/loop": "..",
        "up": "..",
        "self": "self",
        "more": "../away",
        "gone.png": "nowhere",
    }
    for name, target in links.items():
        (tmp_path / "x" / name).symlink_to(target)
    assert outcome([tmp_path / "x"]) == (
        ["x/z/a.png", "x/more/b.png"],
        ["alias", "loop", "self", "up"],
        {"gone.png": "a link that leads nowhere"},
    )


@pytest.mark.parametrize("order", [1, -1])
def test_overlapping_paths_count_each_file_once(tmp_path, order):
    fill(tmp_path, {"x/a.png": PNG, "x/y/b.png": PNG})
    paths = [tmp_path / name for name in ("x", "x/y", "x/a.png", "x", "x/a.png")[::order]]
    assert sorted(os.path.basename(entry.path) for entry in walk(paths)) == ["a.png", "b.png"]


def test_a_walk_is_lazy(tmp_path):
    fill(tmp_path, {"a.png": PNG})
    paths = iter([tmp_path / "a.png", "later"])
    assert next(walk(paths)).key == "a.png"
    assert next(paths) == "later"


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
def test_archives_are_read_in_place(tmp_path, method):
    members = {"a\\é.png": PNG, "__MACOSX/a/._é.png": b"\0", "dir/": b"", "in.zip": zipped({"b": png(2)})}
    fill(tmp_path, {"m.zip": zipped(members, method)})
    skipped, *items = pickle.loads(pickle.dumps(list(walk(tmp_path / "m.zip"))))
    assert isinstance(skipped, Skipped)
    assert {item.key: item.read() for item in items} == {"m.zip/a/é.png": PNG, "m.zip/in.zip/b": png(2)}


def test_utf8_names_without_their_flag(tmp_path):
    fill(tmp_path, {"m.zip": zipped({"cafXX.png": PNG}).replace(b"cafXX", "café".encode())})
    assert outcome([tmp_path / "m.zip"])[0] == ["m.zip/café.png"]


def test_a_damaged_member_fails_alone(tmp_path):
    fill(tmp_path, {"m.zip": zipped({"a.png": b"first", "b.png": PNG}).replace(b"first", b"fjrst")})
    first, second = walk(tmp_path / "m.zip")
    with pytest.raises(ImageError, match="damaged"):
        first.read()
    assert second.read() == PNG


def test_broken_and_endless_archives_fail(tmp_path):
    deep = PNG
    for name in ("a.png", "1.zip", "2.zip", "3.zip"):
        deep = zipped({name: deep})
    fill(tmp_path, {"cut.zip": zipped({"a.png": PNG})[:200], "deep.zip": deep})
    keys, _, failed = outcome([tmp_path])
    assert not keys
    assert "truncated" in failed["cut.zip"]
    assert "nested deeper" in failed["1.zip"]


def stating(sizes):
    """An archive whose directory states these sizes, as a bomb's does."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for number, size in enumerate(sizes):
            archive.writestr(f"{number}.png", b"")
            archive.filelist[-1].file_size = size
    return out.getvalue()


def test_expansion_is_refused_before_unpacking(tmp_path):
    fill(tmp_path, {"many.zip": stating([MAX_BYTES] * 8), "one.zip": stating([MAX_BYTES + 1])})
    many, one = walk(tmp_path)
    assert "unpacks to more than" in many.reason
    with pytest.raises(ImageError, match="larger than the limit"):
        one.read()


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_ZSTANDARD])
def test_a_member_that_understates_its_size_is_not_unpacked_whole(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "m.zip", "w", method) as archive:
        archive.writestr("a.png", bytes(20 << 20))
        archive.filelist[0].file_size = 10
    (item,) = walk(tmp_path / "m.zip")
    tracemalloc.start()
    try:
        with pytest.raises(ImageError, match="damaged"):
            item.read()
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_an_archive_s_directory_is_read_once(tmp_path):
    fill(tmp_path, {"m.zip": zipped({f"{n}.png": b"x" for n in range(50)})})
    before = archives._open.cache_info().misses
    assert [item.read() for item in walk(tmp_path / "m.zip")] == [b"x"] * 50
    assert archives._open.cache_info().misses == before + 1


def test_compressed_records_fail_and_are_not_skipped(tmp_path):
    (tmp_path / "day.xml.gz").write_bytes(gzip.compress(b"<case-file/>"))
    assert list(outcome([tmp_path])[2]) == ["day.xml.gz"]
