-- The search pipeline: filter and threshold, then candidates, then the rerank.
-- It is STABLE throughout, so every stage sees one snapshot, and it writes nothing.

CREATE TYPE profidb.match AS (key text, score double precision, metadata jsonb, evidence jsonb);

CREATE FUNCTION profidb._search(
    query profidb._mark, excluded bigint, k integer, mode text, threshold integer, filter jsonb, exact boolean)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
-- Planning would take longer than searching, so each session plans once. The stages are written to
-- have one good plan, whatever the statistics said at that time.
SET plan_cache_mode = force_generic_plan
SET enable_indexscan = on
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_memoize = off
SET max_parallel_workers_per_gather = 0
SET jit = off
AS $$
DECLARE
    most_results CONSTANT integer := 10000;
    ranking text := profidb._ranking(query, mode);
    scope   profidb._scope;
    images  real;
    effort  profidb._effort;
    ids     bigint[];
BEGIN
    IF (k BETWEEN 1 AND most_results) IS NOT TRUE THEN
        PERFORM profidb._refuse('k must be from 1 to %s, not %s', most_results::text, coalesce(k::text, 'NULL'));
    ELSIF threshold < 0 THEN
        PERFORM profidb._refuse('threshold must be 0 or more, not %s', threshold::text);
    ELSIF exact IS NULL THEN
        PERFORM profidb._refuse('exact must be true or false, not NULL');
    END IF;

    scope := profidb._scope(
        excluded, filter, query.signature, coalesce(threshold, CASE mode WHEN 'objects' THEN 1 END));

    -- No index knows classes, so `objects` scores all that pass its threshold.
    IF NOT exact AND mode <> 'objects' AND profidb._has_vector_indexes() THEN
        SELECT reltuples INTO images FROM pg_class WHERE oid = 'profidb.images'::regclass;
        effort := profidb._effort(query, ranking, k, images);
        IF scope.narrowed OR images <= effort.scan_most THEN
            ids := profidb._eligible(scope, effort.scan_most);
        END IF;
        ids := coalesce(ids, profidb._candidates(query, ranking, scope, k, effort));
    END IF;
    ids := coalesce(ids, profidb._eligible(scope, NULL));

    RETURN QUERY SELECT r.key, r.score, r.metadata, r.evidence FROM profidb._rerank(query, ranking, ids, k, 0) AS r;
END;
$$;

CREATE FUNCTION profidb.search(
    key text, k integer DEFAULT 10, mode text DEFAULT 'overall', threshold integer DEFAULT NULL,
    filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    image bigint := (SELECT i.id FROM profidb.images i WHERE i.key = search.key COLLATE "C");
    query profidb._mark;
BEGIN
    IF image IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    SELECT * INTO STRICT query FROM profidb._stored_mark(image);
    RETURN QUERY SELECT * FROM profidb._search(query, image, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search IS 'The k images that look most like a stored one, best first.';

CREATE FUNCTION profidb.search_by(
    description jsonb, k integer DEFAULT 10, mode text DEFAULT 'overall', threshold integer DEFAULT NULL,
    filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    query profidb._mark := profidb._given_mark(description);
BEGIN
    RETURN QUERY SELECT * FROM profidb._search(query, 0, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search_by IS 'The k images that look most like a description, best first.';
