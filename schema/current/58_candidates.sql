-- Which images a search scores: all that are eligible if they are few, and otherwise each channel's best.
-- These functions run under the settings of profidb._search.

-- Up to this many eligible images, scoring them all is as quick as asking the indexes. A scan slows as more
-- images are eligible, and an index as fewer are. Chosen with `python -m benchmarks.scale`.
CREATE FUNCTION profidb._scan_limit(k integer, images real) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(500, sqrt(8.0 * (k + 8) * greatest(images, 0)))::bigint;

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

-- The union of the channels' candidates for several queries, or NULL if a channel needs a scan.
CREATE FUNCTION profidb._from_indexes(queries jsonb[], mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- An error undoes these with the caller's transaction or savepoint.
    ef_search text := profidb._swap_setting('hnsw.ef_search', '40');  -- each channel sets its own
    iterative text := profidb._swap_setting('hnsw.iterative_scan', 'relaxed_order');
    tuples    text := profidb._swap_setting('hnsw.max_scan_tuples', (21000 + 100 * k)::text);
    memory    text := profidb._swap_setting('hnsw.scan_mem_multiplier', '8');
    given     record;
    found_ids bigint[];
    ids       bigint[] := '{}';
BEGIN
    -- A mark that is good in several channels and best in none can be among the best overall, so each looks further.
    FOR given IN
        SELECT key, value, CASE WHEN count(*) OVER () > 1 THEN k + 10 + k / 2 ELSE k END AS depth
        FROM unnest(queries) AS query, jsonb_each(query)
    LOOP
        EXECUTE format('SELECT profidb.%I($1, $2, $3, $4)', '_' || given.key || '_candidates')
        INTO found_ids USING given.value, mode, scope, given.depth;
        EXIT WHEN found_ids IS NULL;
        ids := ids || found_ids;
    END LOOP;
    PERFORM set_config('hnsw.ef_search', ef_search, true), set_config('hnsw.iterative_scan', iterative, true),
        set_config('hnsw.max_scan_tuples', tuples, true), set_config('hnsw.scan_mem_multiplier', memory, true);
    RETURN CASE WHEN found_ids IS NOT NULL THEN ARRAY(SELECT DISTINCT unnest(ids)) END;
END;
$$;

-- At least k eligible images, or all, which should hold the best k.
CREATE FUNCTION profidb._candidates(queries jsonb[], mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    images real := (SELECT reltuples FROM pg_class WHERE oid = 'profidb.images'::regclass);
    few    bigint := profidb._scan_limit(k, images);
    ids    bigint[] := CASE WHEN scope.narrowed OR images <= few THEN profidb._eligible(scope, few) END;
BEGIN
    IF ids IS NULL THEN
        ids := coalesce(profidb._from_indexes(queries, mode, scope, k), profidb._eligible(scope, NULL));
        -- Fill up to k. The rest have nothing in common with the query, so they tie and go by key.
        IF cardinality(ids) < k THEN
            ids := ARRAY(
                SELECT unnest(ids)
                UNION
                (SELECT i.id FROM profidb.images i, profidb._admitted(i.id, scope) ORDER BY i.key LIMIT k));
        END IF;
    END IF;
    RETURN ids;
END;
$$;
