import datetime
import io
import json
import tracemalloc

import openpyxl
import pytest

import profidb
from profidb.errors import InvalidArgumentError
from profidb.files import Failed, Item, Unmatched, read_manifest, walk
from tests.files.support import fill, zipped
from tests.marks import png

CLEAN = 'file,key,nice,vienna,owner\nlogos/a/é.png,007,"9, 42",26.1.1,"Müller, Söhne"\nlogos/b.png,0100,3,,\n'
EXPECTED = {
    "007": ("é.png", {"nice": [9, 42], "vienna": ["26.01.01"], "owner": "Müller, Söhne"}),
    "0100": ("b.png", {"nice": [3]}),
}
HEADER = ["File", "Key", "Nice", "Vienna", "Owner"]


def workbook(rows, prepare=lambda sheet: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    prepare(book.active)
    book.save(out)
    return out.getvalue()


def as_people_keep_it(sheet):
    sheet["B4"].number_format, sheet["B6"].number_format = "000", "0000"
    sheet.merge_cells("A1:E1")
    sheet.parent.create_sheet("Notes", 0).append(["Ask legal first"])


RECORDS = [
    {"File": "logos/a/é.png", "key": "007", "nice": "09;42", "vienna": ["26.1.1"], "owner": " Müller, Söhne"},
    {"File": "logos/b.png", "key": "0100", "nice": 3, "vienna": None, "owner": ""},
]
SEMICOLONS = (
    "Path;ID;Nice Classes;Vienna code(s);OWNER\r\n"
    "logos\\a\\é.png;007;9, 42;26.01.01;Müller, Söhne\r\n;;;;\r\nlogos\\b.png;0100;03;;\r\n"
)

SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": SEMICOLONS.encode("cp1252"),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "titles": f"Logo\nExported 3 May, by legal, from marks.pdf\n\nFile:,marks.xlsx\n{CLEAN}\n\n".encode(),
    "spaces": CLEAN.replace(",0", ",\xa0 0").replace(',"', ', "').replace(",key,", " , Key ,").encode(),
    "guarded keys": CLEAN.replace("007", '"=""007"""').replace("0100", "'0100").encode(),
    "in a code block": f"```csv\n{CLEAN}```\n".encode(),
    "pasted twice": (CLEAN + CLEAN).encode(),
    "trailing commas": CLEAN.replace("\n", ",,\n").encode(),
    "bare names": CLEAN.replace("logos/a/", "").replace("logos/", "./").encode(),
    "inside the folder": CLEAN.replace("logos/", "").encode(),
    "another machine": SEMICOLONS.replace("logos", "C:\\Users\\me\\Marks").encode(),
    "other case and accents": CLEAN.replace("é.png", "E\u0301.PNG").encode(),
    "urls": CLEAN.replace("logos/", "https://x.example/m/").replace("é.png", "%C3%A9.png?v=2").encode(),
    "office headings": CLEAN.replace("nice", "Nice Classification (NCL)").encode(),
    "german headings": CLEAN.replace("nice,vienna", "Nizza-Klassen,Wiener Klassifikation").encode(),
    "no extensions": CLEAN.replace(".png", "").encode(),
    "foreign heading": CLEAN.replace("file", "Bilddatei").encode(),
    "a column for each class": CLEAN.replace("nice", "Nice 1,Nice 2")
    .replace('"9, 42"', "9,42")
    .replace(",3,", ",3,,")
    .encode(),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "json": json.dumps(RECORDS, indent=2).encode(),
    "xlsx": workbook(
        [
            ["Marks"],
            [],
            HEADER,
            ["logos\\a\\é.png", 7, "9, 42", "26.1.1", "Müller, Söhne"],
            [],
            ["b.png", 100, 3.0],
        ],
        as_people_keep_it,
    ),
}


@pytest.fixture(scope="module")
def read_codes(databases):
    with profidb.connect(databases.create()) as db:
        yield lambda field, cell: db.read_fields({field: cell}).get(field, [])


@pytest.fixture
def entries(tmp_path, read_codes):
    fill(tmp_path, {"logos/a/é.png": png(1), "logos/b.png": png(2)})

    def read(manifest, *paths, encoding=None):
        fill(tmp_path, {"lists/marks": manifest.encode() if isinstance(manifest, str) else manifest})
        return list(
            walk(
                [tmp_path / path for path in paths or ["logos"]],
                tmp_path / "lists/marks",
                None,
                encoding,
                read_codes,
            )
        )

    return read


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_the_same(entries, name):
    found = entries(SAVED[name])
    assert [entry for entry in found if not isinstance(entry, Item)] == []
    assert {item.key: (item.path.rpartition("/")[2], item.metadata) for item in found} == EXPECTED


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["1", 9.42, ""], "one decimal number"),
        (["1", "Sep-42", ""], "made a date"),
        (["1", 942, ""], "from 1 to 45"),
        (["1", "9-12", ""], "from 1 to 45"),
        (["1", 9, datetime.date(2001, 1, 26)], "made a date"),
        (["1", 9, "26.01.2001"], "made a date"),
        (["1", 9, "26-Jan"], "made a date"),
        (["1", "09.12.25", ""], "may be a date"),
        (["1", 9, "26,1,1"], "with dots"),
        (["1", 9, 36917], "made a date"),
        (["1", 9, "26.1.1, 4"], "codes in full"),
        (["1.23457E+11", 9, ""], "mangled"),
        ([12345678901234567890, 9, ""], "mangled"),
        (["#N/A", 9, ""], "mangled"),
        ([None, 9, ""], "key is empty"),
    ],
)
def test_a_mangled_cell_fails_its_file_and_no_other(entries, cells, reason):
    bad, good = entries(workbook([HEADER, ["é.png", "2"], ["b.png", *cells]]))
    assert "row 3" in bad.reason
    assert reason in bad.reason
    assert good.key == "2"


@pytest.mark.parametrize("row", ["b.png,9, 42,Acme", "b.png,9, 42,"])
def test_an_unquoted_list_is_not_read_as_the_next_column(entries, row):
    assert "more cells" in entries(f"file,nice,owner\n{row}")[0].reason


def test_merged_cells_hold_for_all_their_rows(entries):
    rows = [HEADER, ["é.png", "1", 9], ["b.png", "2"]]
    found = entries(workbook(rows, lambda sheet: sheet.merge_cells("C2:C3")))
    assert [item.metadata for item in found] == [{"nice": [9]}] * 2


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        (b"", "empty"),
        ("b.png,1\né.png,2", "no header"),
        ("file,owner,Owner\nb.png,1,2", "more than one column"),
        ('file,owner\nb.png,"Acme\né.png,Zed\n', "row 2: a quotation mark"),
        ('{"file": "b.png"}\n{"file": }', "line 2, column 10"),
        (("file,owner\n" + "b.png,Газпром нефть\n" * 3).encode("cp1251"), "CSV UTF-8"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (zipped({"content.xml": b""}), "not a readable xlsx"),
        (workbook([HEADER, ["b.png", "1", "=4+5"]]), "C2 is a formula"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unusable_manifest_is_refused_whole(entries, manifest, reason):
    with pytest.raises(InvalidArgumentError, match=reason):
        entries(manifest)


def test_rows_without_a_file_and_files_without_a_row_are_reported(entries):
    item, file, row = entries("file\nb.png\nlost.png")
    assert (item.key, item.metadata) == ("logos/b.png", None)
    assert (type(file), file.path[-5:]) == (Failed, "é.png")
    assert (type(row), row.path) == (Unmatched, "lost.png")
    assert "row 3" in row.reason


def test_a_name_in_two_folders_is_not_guessed(entries, tmp_path):
    fill(tmp_path, {"x/1/a.png": b"", "x/2/a.png": b""})
    assert "fits both" in entries("file,key\na.png,A", "x")[-1].reason
    assert [item.key for item in entries("file,key\na.png,A\n1/a.png,B", "x")] == ["B", "A"]
    assert not any(isinstance(entry, Item) for entry in entries("file,key\n3/a.png,A", "x/1"))


@pytest.mark.parametrize("rows", ["file,key\nb.png,1\né.png,1", "file,nice\nb.png,1\nb.png,2"])
def test_rows_that_disagree_are_refused(entries, rows):
    assert "says otherwise" in entries(rows)[0].reason


def test_one_file_may_have_two_keys(entries):
    assert [item.key for item in entries("file,key\nb.png,1\nb.png,2", "logos/b.png")] == ["1", "2"]


def test_keys_alone_find_files_named_after_them(entries, tmp_path):
    fill(tmp_path, {"m.zip": zipped({"images/007.png": b"x"})})
    (item,) = entries("key,nice\n007,9", "m.zip")
    assert (item.key, item.metadata, item.read()) == ("007", {"nice": [9]}, b"x")


def test_rows_can_be_read_without_files(tmp_path):
    fill(tmp_path, {"m.csv": b"Key;Filing Date\n007;2020-01-31"})
    (row,) = read_manifest(tmp_path / "m.csv")
    assert (row.key, row.file, row.metadata) == ("007", None, {"filing_date": "2020-01-31"})


def test_typed_codes_match_the_same_filters(db, tmp_path):
    fill(tmp_path, {f"x/{n}.png": png(n) for n in range(3)})
    fill(
        tmp_path,
        {"m.csv": b'file,key,nice,vienna\n0.png,00,"9, 42",26.1.1\n1.png,01,09;42,26.01.01\n2.png,02,3,5.7'},
    )
    assert db.add_many([tmp_path / "x"], manifest=tmp_path / "m.csv").added == 3
    for wanted in ({"nice": 9}, {"nice": "09"}, {"nice": [42]}, {"vienna": "26.1.1"}, {"vienna": "26.01.*"}):
        assert {match.key for match in db.search(png(2), filter=wanted)} == {"00", "01"}


@pytest.mark.parametrize(
    ("owner", "encoding"),
    [
        ("华为技术有限公司", "gbk"),
        ("삼성전자주식회사", "cp949"),
        ("株式会社山田", "cp932"),
        ("Αλφα Ανώνυμη Εταιρεία", "cp1253"),
        ("ООО Ромашка", "cp1251"),
        *(
            (name, "cp1250")
            for name in ("Kovač", "Dvořák", "Čokolada", "Gdańsk", "Michał", "Győr", "Petrović")
        ),
        *((name, "cp1250") for name in ("Město", "Piętro", "Braşov", "Română", "Ječmen", "Świat", "Tři")),
        *((name, "cp1254") for name in ("Doğan", "Yıldız", "İstanbul", "Şişecam")),
        ("Rīga", "cp1257"),
    ],
)
def test_another_code_page_must_be_named(entries, owner, encoding):
    manifest = f"file,owner\nb.png,{owner}".encode(encoding)
    with pytest.raises(InvalidArgumentError, match=r"line 2.*--encoding"):
        entries(manifest)
    assert entries(manifest, encoding=encoding)[0].metadata == {"owner": owner}


@pytest.mark.parametrize(
    "owner",
    [
        *("São João Ação", "L’Oréal «Été» créée", "Acme® – “best” €5 ½ m³", "Škoda"),
        *("¡Olé! ¿Qué? Peña Nº 5", "Hääyö Oy", "Größe Süß", "Ørsted Æblerød", "CAFÉ™ à Liège", "Müller´s"),
    ],
)
def test_western_text_from_excel_is_kept(entries, owner):
    assert entries(f"file,owner\nb.png,{owner}".encode("cp1252"))[0].metadata == {"owner": owner}


@pytest.mark.parametrize(
    ("cell", "nice"), [('"9, 42"', [9, 42]), ("9", [9]), ("star", None), ("0", None), ("70", None)]
)
def test_a_class_column_gives_nice_classes_if_it_holds_them(entries, cell, nice):
    assert entries(f"file,Class\nb.png,{cell}")[0].metadata.get("nice") == nice


def test_an_unquoted_list_in_a_short_row_is_refused_and_a_count_is_not(entries):
    assert "seems to belong" in entries("file,key,nice,owner,note\nb.png,1,9, 42,Acme")[0].reason
    assert entries("file,nice,renewals\nb.png,9,3")[0].metadata == {"nice": [9], "renewals": "3"}


@pytest.mark.parametrize("manifest", ["file,owner\nb.png,a\0b", '\n{"file": "b.png", "owner": "a\\u0000b"}'])
def test_a_nul_is_reported_with_its_row(entries, manifest):
    assert " 2: it holds a NUL" in entries(manifest)[0].reason


@pytest.mark.parametrize(
    ("encoding", "reason"), [("klingon", "not an encoding"), ("ascii", "not ascii text")]
)
def test_a_wrong_encoding_is_refused(entries, encoding, reason):
    with pytest.raises(InvalidArgumentError, match=reason):
        entries(CLEAN, encoding=encoding)


def test_deep_json_is_refused(entries):
    def nested(depth):
        return '{"file": "b.png", "x": ' + "[" * depth + "]" * depth + "}"

    assert "nested deeper" in entries(nested(500))[0].reason
    with pytest.raises(InvalidArgumentError, match="line 1 is nested deeper"):
        entries(nested(1_000_000))  # too deep to parse at all


def test_us_classes_and_design_codes(entries):
    rows = 'file,International Class,Design Search Code\nb.png,"A, 200","260101, 03.07.17"'
    assert entries(rows)[0].metadata == {"nice": ["A", 200], "us_design": ["26.01.01", "03.07.17"]}


def test_rows_with_words_become_word_marks(db, tmp_path):
    fill(tmp_path, {"m.csv": b"key,words,nice\n007,Koka Kola,9\n008,,3\n"})
    report = db.add_many([], manifest=tmp_path / "m.csv")
    assert (report.added, [problem.path for problem in report.failed]) == (1, ["008"])
    assert [(one.key, one.metadata) for one in db.images()] == [("007", {"words": "Koka Kola", "nice": [9]})]


def test_a_lost_picture_does_not_pass_for_a_word_mark(entries):
    assert type(entries("key,words\n007,Acme")[-1]) is Unmatched
    assert type(entries("file,key,words\nlost.png,007,Acme")[-1]) is Unmatched
    assert entries("file,key,words\n,007,Acme")[-1].metadata == {"words": "Acme"}


def test_rows_are_not_held_in_memory(tmp_path):
    fill(tmp_path, {"m.jsonl": b"".join(b'{"key": "%d", "words": "a"}\n' % n for n in range(2000))})
    tracemalloc.start()
    try:
        assert sum(isinstance(entry, Item) for entry in walk([], tmp_path / "m.jsonl")) == 2000
        assert tracemalloc.get_traced_memory()[1] < 400_000  # as a list, the rows alone take about 1 MB
    finally:
        tracemalloc.stop()
