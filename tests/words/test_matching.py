"""Which words match, how well, and the reason given."""

import psycopg
import pytest
from psycopg.types.json import Jsonb

from benchmarks.words.names import english, invented

COMPARE = "SELECT * FROM profidb.compare(profidb.words_description(%s), profidb.words_description(%s), %s)"


@pytest.fixture(scope="module")
def connection(databases):
    with psycopg.connect(databases.create(), autocommit=True) as connection:
        connection.execute("SELECT profidb.enable_channel('words')")
        yield connection


@pytest.fixture
def compared(connection):
    def compared(ours, theirs, mode="words"):
        score, evidence = connection.execute(COMPARE, [ours, theirs, mode]).fetchone()
        return score, evidence["reason"]

    return compared


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("acme", "ACME"),
        ("Crème Brûlée", "CREME BRULEE"),
        ("Cre\u0300me", "Crème"),
        ("Straße", "STRASSE"),
        ("Łódź", "LODZ"),
        ("SUN RISE", "Sunrise"),
        ("I.B.M.", "IBM"),
        ("King´s", "KINGS"),
        ("ACME™", "ACME®"),
        ("Salt & Stone", "salt and stone"),
        ("ＡＣＭＥ", "acme"),
        ("Балтика", "BALTIKA"),
        ("ΔΕΛΤΑ", "delta"),
        ("トヨタ", "TOYOTA"),
        ("★", "★"),
    ],
)
def test_case_accents_spacing_and_script_make_no_difference(compared, ours, theirs):
    assert compared(ours, theirs) == (1, f"both read {theirs}")
    assert compared(ours, theirs, "overall")[0] > 0.95 or theirs in ("IBM", "★")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Koka Kola", "COCA-COLA"),
        ("FOTOMAX", "PHOTOMAKS"),
        ("KWIK", "QUICK"),
        ("NITE LITE", "NIGHT LIGHT"),
        ("RYGHTSTAR", "Right Star"),
        ("7 UP", "SEVENUP"),
        ("4EVER", "FOREVA"),
        ("BLU", "BLUE"),
        ("Bruelin", "BREWLYN"),
        ("ZEROX", "XEROX"),
        ("ELSEVIA", "ELSEVIER"),
        ("华为", "HUAWEI"),
        ("Адидас", "ADDIDAS"),
    ],
)
def test_words_that_sound_the_same_come_next(compared, ours, theirs):
    score, reason = compared(ours, theirs)
    assert 0.94 <= score < 1
    assert reason == f"{ours} and {theirs} sound alike"


@pytest.mark.parametrize(
    ("query", "closer", "further"),
    [
        ("ZENTRA GROUP", "ZENTRA", "MOLVIK GROUP"),
        ("ZENTRA INTERNATIONAL HOLDINGS LTD", "SENTRO", "MOLVIK INTERNATIONAL HOLDINGS LTD"),
        ("AIR KORVA", "KORVA AIRLINES", "AIR MALDEN"),
        ("ZENTRA", "MYZENTRASHOP", "CENTRE"),
        ("ZENTRA", "CASA DEL ZENTRA VERDE", "MANTRA"),
        ("TRAVATAN", "TRIVASTAN", "TRAVEL"),
        ("コカコーラ", "COCA COLA", "CORAL"),
        ("金龙集团", "金龙", "华美集团"),
    ],
)
def test_the_distinctive_part_decides(compared, query, closer, further):
    assert compared(query, closer)[0] > compared(query, further)[0]
    assert compared(query, closer)[0] == compared(closer, query)[0] > 0.2


def test_common_words_alone_raise_no_alarm(compared):
    assert compared("ZENTRA GROUP LTD", "MOLVIK GROUP LTD")[0] < 0.1
    assert compared("AIR KORVA", "AIR MALDEN")[0] < 0.1
    assert compared("GROUP", "The Group")[0] > 0.5


def test_reasons(compared):
    assert compared("ZENTRA", "Casa Zentra")[1] == "Casa Zentra contains ZENTRA"
    assert compared("Zentra Verde", "BLUE ZENTRA")[1] == "Zentra Verde and BLUE ZENTRA share ZENTRA"
    assert compared("ZENTRA", "ZENTRO")[1] == "ZENTRA and ZENTRO are alike in spelling or sound"
    assert compared("ZENTRA", "MOLVIK")[1] == "the words have little in common"


@pytest.mark.parametrize(
    "text", ["h", "'", "%_\\", "0", "\u200b", "ъ", "🦁 🦁", "a b1 ッ", "ﷺ" * 1000, "x" * 1000]
)
def test_any_text_matches_itself(compared, text):
    assert compared(text, text)[0] == 1


@pytest.mark.parametrize(
    ("words", "message"), [(" ", "no words"), (None, "no words"), ("x" * 1001, "1000 characters at most")]
)
def test_bad_queries_are_refused(connection, words, message):
    with pytest.raises(psycopg.Error, match=message):
        connection.execute("SELECT profidb.search_words(%s)", [words])


def test_the_index_finds_what_an_exact_search_does(connection):
    marks = invented(english(), 3000, seed=1) + ["Star"] * 30
    connection.execute(
        "SELECT profidb.store_many_words(%s, %s, %s)",
        [[f"w{n}" for n in range(len(marks))], marks, [Jsonb({"lot": n % 4}) for n in range(len(marks))]],
    )
    connection.execute("ANALYZE")
    search = "SELECT key FROM profidb.search_by(profidb.words_description(%s), 10, %s, NULL, %s, %s)"

    def found(words, mode, only, exact):
        return connection.execute(search, [words, mode, only, exact]).fetchall()

    for mode, only in (("words", None), ("words", Jsonb({"lot": 1})), ("overall", None)):
        shared = [
            len(set(found(words, mode, only, False)) & set(found(words, mode, only, True)))
            for words in invented(english(), 10, seed=2)
        ]
        assert sum(shared) >= 97
    # Ties go by key, and a query that shares nothing with any mark still gets a full list.
    for words in ("STAR", "🦁"):
        assert found(words, "words", None, False) == found(words, "words", None, True)
