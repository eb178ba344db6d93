-- Approximate candidates: each part of the query probes the HNSW indexes, and the parts found vote for
-- their images. These functions run under the settings of profidb._search.

CREATE TYPE profidb._effort AS (
    depth     integer,  -- vectors taken by each probe
    shortlist integer,  -- images that are then scored on all their parts
    scan_most bigint    -- up to this many eligible images, scoring them all is as quick
);

CREATE FUNCTION profidb._effort(query profidb._mark, ranking text, k integer, images real)
RETURNS profidb._effort
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    -- Chosen for a top-ten overlap of 0.97 with an exact scan, by `python -m benchmarks.scale`.
    spare      CONSTANT integer := 8;
    layouts    CONSTANT integer := 300;  -- their indexes know no biases, so on their own they go deeper
    least_scan CONSTANT integer := 1000;
    -- No index knows classes, so `objects` scans further, and always if the query has classes of the user's.
    class_scan CONSTANT integer := 10000;
    by_shape boolean := ranking IN ('overall', 'shape');
    probes   integer := cardinality(query.parts) * CASE ranking WHEN 'overall' THEN 3 WHEN 'shape' THEN 2 ELSE 1 END;
    depth    integer := k + CASE WHEN by_shape THEN spare ELSE greatest(5 * spare, layouts / probes) END;
BEGIN
    -- A scan costs in step with the eligible images, and a probe with the share of images that are not.
    RETURN (depth, k + CASE ranking WHEN 'objects' THEN layouts ELSE k / 4 + spare + 4 END,
        greatest(least_scan, sqrt(1.5 * probes * depth * greatest(images, 0))::bigint, CASE
            WHEN ranking <> 'objects' THEN 0
            WHEN EXISTS (SELECT FROM profidb.classes WHERE origin <> 'geometric' AND query.signature ? name) THEN 1e12
            ELSE class_scan END::bigint));
END;
$$;

-- Returns the value it replaces. A SET clause cannot do this: it needs a superuser until pgvector is loaded.
CREATE FUNCTION profidb._swap_setting(name text, value text) RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    before text := current_setting(name, true);
BEGIN
    value := set_config(name, value, true);
    RETURN nullif(before, '');
END;
$$;

CREATE FUNCTION profidb._eligible_twins(fingerprint bigint, is_layout boolean, scope profidb._scope)
RETURNS SETOF profidb.parts
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT p.* FROM profidb._twins(fingerprint, is_layout) AS p, profidb._admitted(p.image_id, scope);
END;

-- The vectors nearest to one part by one index, among those that an eligible image has.
CREATE FUNCTION profidb._nearest(q profidb.parts, index text, scope profidb._scope, depth integer)
RETURNS TABLE (fingerprint bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT near.fingerprint
    FROM (
        (SELECT v.fingerprint FROM profidb.vectors v WHERE index = 'upright'
         ORDER BY v.upright <-> ((q).upright || '[0]'::halfvec))
        UNION ALL
        (SELECT v.fingerprint FROM profidb.vectors v WHERE index = 'turned'
         ORDER BY v.turned <-> ((q).turned || '[0]'::halfvec))
        UNION ALL
        (SELECT v.fingerprint FROM profidb.vectors v WHERE index = 'layout'
         ORDER BY v.layout <-> profidb._layout_vector(q))
        UNION ALL
        (SELECT v.fingerprint FROM profidb.vectors v WHERE index = 'subgraph'
         ORDER BY v.subgraph <-> profidb._layout_vector(q))
        OFFSET 0
    ) AS near
    WHERE NOT (scope).narrowed
        OR EXISTS (SELECT FROM profidb._eligible_twins(near.fingerprint, index IN ('layout', 'subgraph'), scope) OFFSET 0)
    LIMIT depth;
END;

-- Searching the graph is most of a search's cost, so a part gets more of it the more its match is worth.
CREATE FUNCTION profidb._probe(q profidb.parts, index text, scope profidb._scope, depth integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    breadth CONSTANT integer := 60;  -- at a bias of 0
    halving CONSTANT real := 6;      -- the fall in bias that halves it
    bias real := CASE index
        WHEN 'upright' THEN q.upright_bias WHEN 'turned' THEN q.turned_bias ELSE q.layout_bias - halving END;
    wanted    integer := breadth * 2 ^ greatest(least(bias / halving, 1), -9);
    ef_search text := set_config('hnsw.ef_search', least(greatest(depth, wanted), 1000)::text, true);
BEGIN
    RETURN ARRAY(SELECT * FROM profidb._nearest(q, index, scope, depth));
END;
$$;

-- The shortlist, or NULL if a probe gave up before it had passed the images that are not eligible.
CREATE FUNCTION profidb._vote(query profidb._mark, ranking text, scope profidb._scope, k integer, effort profidb._effort)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (
        WITH probes AS MATERIALIZED (
            SELECT q.number, index IN ('layout', 'subgraph') AS is_layout,
                profidb._probe(q::profidb.parts, index, scope, effort.depth) AS prints
            FROM unnest(query.parts) AS q, unnest('{upright,turned,layout,subgraph}'::text[]) AS index
            WHERE (index = 'layout' OR NOT profidb._is_subgraph(q::profidb.parts)) AND CASE
                WHEN index IN ('layout', 'subgraph') THEN ranking <> 'shape' AND q.spectrum IS NOT NULL
                ELSE ranking IN ('overall', 'shape') END
        ), votes AS (
            SELECT p.image_id, p.key, profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking) AS evidence
            FROM unnest(query.parts) AS q,
                LATERAL (
                    SELECT unnest(prints), is_layout FROM probes WHERE probes.number = q.number
                    -- HNSW can leave a vector unreachable; a copy is found all the same.
                    UNION VALUES
                        (profidb._shape_print(q::profidb.parts), false),
                        (profidb._layout_print(q::profidb.parts), true)
                ) AS near (fingerprint, is_layout),
                LATERAL (SELECT * FROM profidb._eligible_twins(near.fingerprint, near.is_layout, scope) LIMIT k) AS p
            OFFSET 0
        )
        SELECT ARRAY(
            SELECT image_id FROM votes GROUP BY image_id, key
            ORDER BY max(evidence) DESC NULLS LAST, key LIMIT effort.shortlist)
        WHERE NOT (scope.narrowed AND EXISTS (SELECT FROM probes WHERE cardinality(prints) < effort.depth)));
END;
$$;

-- At least k eligible images that should hold the best k, or NULL if the indexes cannot give them.
CREATE FUNCTION profidb._candidates(
    query profidb._mark, ranking text, scope profidb._scope, k integer, effort profidb._effort)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- An error undoes these with the caller's transaction or savepoint.
    ef_search text := profidb._swap_setting('hnsw.ef_search', least(effort.depth, 1000)::text);
    iterative text := profidb._swap_setting('hnsw.iterative_scan', 'relaxed_order');
    tuples    text := profidb._swap_setting('hnsw.max_scan_tuples', (20000 + 100 * effort.depth)::text);
    memory    text := profidb._swap_setting('hnsw.scan_mem_multiplier', '8');
    ids       bigint[] := profidb._vote(query, ranking, scope, k, effort);
BEGIN
    PERFORM set_config('hnsw.ef_search', ef_search, true), set_config('hnsw.iterative_scan', iterative, true),
        set_config('hnsw.max_scan_tuples', tuples, true), set_config('hnsw.scan_mem_multiplier', memory, true);
    RETURN CASE WHEN cardinality(ids) >= k THEN ids END;
END;
$$;

-- A first big load builds them only when it ends.
CREATE FUNCTION profidb._has_vector_indexes() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN num_nulls(
    to_regclass('profidb.vectors_upright'), to_regclass('profidb.vectors_turned'),
    to_regclass('profidb.vectors_layout'), to_regclass('profidb.vectors_subgraph')) = 0;
