"""Search through the HNSW indexes, on a collection big enough to need them."""

import uuid
from statistics import fmean

import psycopg
import pytest

from tests.schema.synthetic import BIASES, description, keys, part, search, store, subgraph

IMAGES = 4500
COPIED = 0  # the seed of every third image
MODES = ("overall", "shape", "layout")  # `objects` uses no index
INDEXES = ("vectors_upright", "vectors_turned", "vectors_layout", "vectors_subgraph")
SETTINGS = "SELECT name, setting FROM pg_settings ORDER BY name"


def key(number):
    return f"{number * 7919 % IMAGES:04}"  # key order is not the order of storing


@pytest.fixture(scope="module")
def loaded(databases):
    url = databases.create()
    with psycopg.connect(url, autocommit=True) as sql:
        for table in "images", "parts", "vectors":
            sql.execute(f"ALTER TABLE profidb.{table} SET (autovacuum_enabled = off)")
        sql.execute("SELECT profidb._defer_indexes(%s)", [IMAGES])
        twin = description(COPIED)
        store(
            sql,
            {key(n): description(n) if n % 3 else twin for n in range(IMAGES)},
            {key(n): {"half": n % 2, "eighth": n % 8, "number": n} for n in range(IMAGES)},
        )
        sql.execute("SELECT profidb._finish_load()")
    return url


@pytest.fixture
def sql(loaded):
    """Whatever a test does is rolled back."""
    with psycopg.connect(loaded) as connection:
        yield connection
        connection.rollback()


@pytest.fixture
def indexed(sql):
    """Makes search use the indexes even where a scan would be as quick."""
    sql.execute("""
        CREATE OR REPLACE FUNCTION profidb._scan_limit(k integer, images real) RETURNS bigint
        LANGUAGE sql RETURN 0""")
    return sql


def probes(sql):
    query = (
        "SELECT sum(pg_stat_get_xact_numscans(('profidb.' || name)::regclass)) FROM unnest(%s::text[]) name"
    )
    return sql.execute(query, [list(INDEXES)]).fetchone()[0]


def images_scored(sql):
    return sql.execute("SELECT pg_stat_get_xact_numscans('profidb.parts_pkey'::regclass)").fetchone()[0]


def overlap(sql, **options):
    shares = []
    for seed in range(10_000, 10_008):
        query = description(seed)
        found, exact = (set(keys(search(sql, query, exact=flag, **options))) for flag in (False, True))
        shares.append(len(found & exact) / 10)
    return fmean(shares)


@pytest.mark.parametrize("mode", MODES)
def test_the_index_agrees_with_an_exact_scan(indexed, mode):
    assert overlap(indexed, mode=mode, threshold=3) >= 0.95
    assert probes(indexed) >= 8


def test_rare_parts_are_not_crowded_out_by_nearer_common_ones(sql):
    def biased(noise, bias):
        return description(2) | {
            "parts": [part(30_000, noise, layout=False) | {"kind": "cluster", **dict.fromkeys(BIASES, bias)}]
        }

    store(sql, {f"common {n}": biased(n / 300, -11) for n in range(1, 60)} | {"rare": biased(-0.3, 3)})
    assert "rare" in keys(search(sql, biased(0, -2)))
    assert probes(sql) > 0


@pytest.mark.parametrize(
    "filter",
    [{"half": 1}, {"eighth": 1}, ["number>=3000", "eighth!=3"], {"number": {"contains": "7"}}],
    ids=str,
)
def test_the_index_agrees_under_a_filter(indexed, filter):
    assert overlap(indexed, filter=filter) >= 0.97
    assert probes(indexed) >= 8


def test_exact_and_small_eligible_sets_use_no_approximate_index(sql):
    assert len(search(sql, key(1), exact=True)) == len(search(sql, key(1), filter={"eighth": 0})) == 10
    assert len(search(sql, key(1), mode="objects")) == 10
    assert probes(sql) == 0


@pytest.mark.parametrize("connection", ["sql", "indexed"])
@pytest.mark.parametrize("query", [key(1), key(3)], ids=["distinct", "twin"])
def test_500_returns_500(request, connection, query):
    sql = request.getfixturevalue(connection)
    for filter in None, {"eighth": 0}:
        found = search(sql, query, k=500, filter=filter)
        assert len(set(keys(found))) == len(found) == 500
        assert found == sorted(found, key=lambda row: (-row[1], row[0]))
    assert {row[2]["eighth"] for row in found} == {0}
    assert connection == "sql" or probes(sql) > 0


def test_500_returns_500_after_deleting_half(indexed):
    indexed.execute("DELETE FROM profidb.images WHERE metadata -> 'half' = '0'")
    found = search(indexed, key(1), k=500)
    assert len(set(keys(found))) == 500
    assert {row[2]["half"] for row in found} == {1}
    assert overlap(indexed) >= 0.95
    assert probes(indexed) > 0


def test_a_short_list_is_topped_up(indexed):
    assert sorted(row[2]["number"] for row in search(indexed, key(1), filter={"number": [1, 5, 7]})) == [5, 7]
    assert len(search(indexed, key(1), k=10_000)) == IMAGES - 1


def test_copies_come_in_key_order_without_all_being_scored(sql):
    copies = sorted(key(n) for n in range(0, IMAGES, 3))
    assert keys(search(sql, copies[2])) == copies[:2] + copies[3:11]
    assert keys(search(sql, description(part(COPIED, noise=0.01)))) == copies[:10]
    assert images_scored(sql) < 300


@pytest.mark.parametrize("mode", MODES)
def test_a_copy_is_found_when_the_index_cannot_reach_it(indexed, sql, mode):
    sql.execute("""
        DELETE FROM profidb.vectors v USING profidb.parts p
        WHERE p.key = %s
            AND v.fingerprint IN (p.shape_fingerprint, p.layout_fingerprint)""", [key(1)])  # fmt: skip
    assert keys(search(sql, description(1), mode=mode, threshold=3))[0] == key(1)
    assert probes(sql) > 0


def test_subgraphs_find_and_are_found_through_the_indexes(sql):
    near = subgraph(20_000, 1)
    near["spectrum"][0] += 0.01  # so that no fingerprint gives it away
    store(sql, {"cluttered": description(20_000, near)})
    assert key(1) in keys(search(sql, "cluttered", mode="layout"))
    assert "cluttered" in keys(search(sql, key(1), mode="layout"))
    assert probes(sql) > 0


def test_search_is_right_while_the_indexes_are_missing(sql):
    expected = search(sql, key(1), exact=True)
    sql.execute("DROP INDEX profidb.vectors_turned")
    assert search(sql, key(1)) == expected


def test_search_writes_nothing_and_puts_settings_back(sql):
    sql.execute("SET TRANSACTION READ ONLY; SET LOCAL search_path = ''; SET hnsw.ef_search = 7")
    search(sql, key(1), exact=True)  # loads the libraries that define settings
    before = sql.execute(SETTINGS).fetchall()
    assert len(search(sql, key(1))) == 10
    assert probes(sql) > 0
    assert sql.execute(SETTINGS).fetchall() == before
    assert sql.execute("SELECT pg_current_xact_id_if_assigned()").fetchone() == (None,)


def test_the_first_search_of_a_session_leaves_pgvectors_defaults(sql):
    search(sql, key(1))
    changed = (
        "SELECT count(*), count(*) FILTER (WHERE setting <> boot_val) FROM pg_settings WHERE name ^@ 'hnsw.'"
    )
    assert sql.execute(changed).fetchone() == (4, 0)


def test_a_role_searches_only_what_its_policy_shows(indexed):
    role = f"reader_{uuid.uuid4().hex}"
    expected = search(indexed, description(COPIED), k=30, filter={"half": 1}, exact=True)
    indexed.execute(f"""
        CREATE ROLE {role};
        SELECT profidb.grant_reader('{role}');
        ALTER TABLE profidb.images ENABLE ROW LEVEL SECURITY;
        CREATE POLICY odd ON profidb.images USING (metadata -> 'half' = '1');
        UPDATE profidb.images SET metadata = metadata || '{{"secret": 1}}' WHERE metadata -> 'number' = '2';
        SET LOCAL ROLE {role}""")
    assert search(indexed, description(COPIED), k=30) == expected
    assert overlap(indexed) >= 0.95
    assert probes(indexed) > 0
    [(visible,)] = indexed.execute("SELECT count(*) FROM profidb.vectors WHERE upright IS NOT NULL")
    assert visible == IMAGES // 3 + 1
    assert ("secret",) not in indexed.execute("SELECT profidb.fields()").fetchall()
