-- The search pipeline: filter and threshold, then candidates, then the rerank.
-- It is STABLE throughout, so every stage sees one snapshot, and it writes nothing.

CREATE TYPE profidb.match AS (key text, score double precision, metadata jsonb, evidence jsonb);

-- A stored mark that refines a query: results should be more like it, or less.
CREATE TYPE profidb._example AS (image_id bigint, key text, liked boolean, query jsonb);

CREATE FUNCTION profidb._examples(description jsonb, mode text) RETURNS profidb._example[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    most CONSTANT integer := 100;
    liked    jsonb := coalesce(description -> 'like', '[]');
    unliked  jsonb := coalesce(description -> 'unlike', '[]');
BEGIN
    IF jsonb_typeof(liked) <> 'array' OR jsonb_typeof(unliked) <> 'array' OR jsonb_array_length(liked || unliked) > most THEN
        PERFORM profidb._refuse('like and unlike are lists of keys, %s at most', most::text);
    ELSIF liked ?| ARRAY(SELECT jsonb_array_elements_text(unliked)) THEN
        PERFORM profidb._refuse('a mark cannot be both liked and unliked');
    END IF;
    RETURN ARRAY(
        SELECT (id, key, liked ? key, profidb._ranked_channels(profidb._stored_channels(id, profidb._wanted_channels()), mode))::profidb._example
        FROM (SELECT DISTINCT jsonb_array_elements_text(liked || unliked)) AS named (key), profidb._image_id(key) AS id
        ORDER BY key);
END;
$$;

-- Liked marks add to the query's score as channels do. A mark then loses up to all of that, the more it resembles
-- an unliked one rather than the query. `nearest` is the liked mark that it resembles more than the query, if any.
CREATE FUNCTION profidb._refined(query jsonb, examples profidb._example[], mode text, ids bigint[])
RETURNS TABLE (image_id bigint, score double precision, nearest text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT image_id, liking * (1 - coalesce(disliking / nullif(disliking + liking, 0), 0)), nearest
    FROM (
        SELECT f.image_id,
            1 - exp(coalesce(sum(ln(greatest(1 - f.score, 1e-12)) ORDER BY e.key) FILTER (WHERE e.liked), 0)) AS liking,
            max(f.score) FILTER (WHERE NOT e.liked) AS disliking,
            (array_agg(e.key ORDER BY f.score DESC, e.key NULLS FIRST) FILTER (WHERE e.liked))[1] AS nearest
        FROM unnest(examples || (0, NULL, true, _refined.query)::profidb._example) AS e,
            profidb._fused(e.query, mode, ids, NULL, false) AS f
        GROUP BY f.image_id
    ) AS summed;
END;

-- The best k of the given images, best first. Evidence is built only for those.
CREATE FUNCTION profidb._rerank(query jsonb, examples profidb._example[], mode text, ids bigint[], k integer)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN QUERY
    WITH best AS MATERIALIZED (
        SELECT i.id, i.key, scored.score, scored.nearest
        FROM (
            SELECT image_id, max(score) AS score, max(nearest) AS nearest
            FROM (
                SELECT f.image_id, f.score, NULL FROM profidb._fused(query, mode, ids, NULL, false) AS f WHERE examples = '{}'
                UNION ALL
                SELECT * FROM profidb._refined(query, examples, mode, ids) WHERE examples <> '{}'
                UNION ALL
                SELECT unnest(ids), 0, NULL
            ) AS listed (image_id, score, nearest)
            WHERE image_id <> ALL (ARRAY(SELECT e.image_id FROM unnest(examples) AS e))
            GROUP BY image_id
        ) AS scored, LATERAL (SELECT id, key FROM profidb.images WHERE id = scored.image_id OFFSET 0) AS i
        ORDER BY scored.score DESC, i.key
        LIMIT k
    )
    SELECT best.key::text COLLATE "default", best.score, (SELECT i.metadata FROM profidb.images i WHERE i.id = best.id),
        profidb._public_evidence(f.evidence) || CASE WHEN best.nearest IS NULL THEN '{}' ELSE jsonb_build_object(
            'like', best.nearest, 'reason', format('it resembles %s, which was marked as alike', best.nearest)) END
    FROM best LEFT JOIN profidb._fused(query, mode, ARRAY(SELECT id FROM best), NULL, true) AS f ON f.image_id = best.id
    ORDER BY best.score DESC, best.key;
END;
$$;

-- Tells of the channels that this search should go by and that some pictures lack.
CREATE FUNCTION profidb._note_pending(mode text) RETURNS void
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    enough CONSTANT integer := 1000;  -- counting further would slow every search
    channel record;
BEGIN
    FOR channel IN
        SELECT c.name, c.counting, (
            SELECT count(*) FROM (
                SELECT FROM profidb.pending p WHERE p.channel = c.name AND NOT p.outdated AND p.error IS NULL LIMIT enough) AS few
        ) AS waiting
        FROM profidb.channels c WHERE c.enabled AND (mode = 'overall' OR mode = ANY (c.modes)) ORDER BY c.name
    LOOP
        CONTINUE WHEN channel.counting AND channel.waiting = 0;
        RAISE NOTICE 'the % channel is pending for %, so %: run `profidb reindex` or a worker', channel.name,
            CASE channel.waiting WHEN 0 THEN 'some pictures' WHEN 1 THEN '1 picture'
                WHEN enough THEN '1,000 pictures or more' ELSE channel.waiting || ' pictures' END,
            CASE WHEN channel.counting OR mode <> 'overall' THEN 'it cannot find those' ELSE 'it does not count yet' END;
    END LOOP;
END;
$$;

-- `given` is a query by channel, and `excluded` the stored image that it comes from, or 0.
CREATE FUNCTION profidb._search(
    given jsonb, examples profidb._example[], excluded bigint,
    k integer, mode text, threshold integer, filter jsonb, exact boolean)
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
    query   jsonb := profidb._ranked_channels(given, mode);
    queries jsonb[] := array_remove(query || ARRAY(SELECT e.query FROM unnest(examples) AS e WHERE e.liked), '{}');
    scope   profidb._scope;
    ids     bigint[];
    matches integer;
BEGIN
    IF (k BETWEEN 1 AND most_results) IS NOT TRUE THEN
        PERFORM profidb._refuse('k must be from 1 to %s, not %s', most_results::text, coalesce(k::text, 'NULL'));
    ELSIF threshold < 0 THEN
        PERFORM profidb._refuse('threshold must be 0 or more, not %s', threshold::text);
    ELSIF exact IS NULL THEN
        PERFORM profidb._refuse('exact must be true or false, not NULL');
    END IF;
    PERFORM profidb._check_damage();
    IF queries = '{}' THEN
        RAISE 'the query has nothing to compare in % mode', mode USING ERRCODE = 'PD004',
            HINT = 'A mark may lack a picture or words, or be waiting for `profidb reindex`.';
    END IF;

    scope := profidb._scope(
        excluded, filter, given #> '{drawing, signature}', coalesce(threshold, CASE mode WHEN 'objects' THEN 1 END));
    ids := CASE WHEN exact THEN profidb._eligible(scope, NULL)
        ELSE profidb._candidates(queries, mode, scope, k + cardinality(examples)) END;
    RETURN QUERY SELECT * FROM profidb._rerank(query, examples, mode, ids, k);
    GET DIAGNOSTICS matches = ROW_COUNT;
    PERFORM profidb._note_pending(mode);
    IF filter IS NOT NULL THEN
        PERFORM profidb._explain_filter(filter, matches);
    END IF;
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
    image bigint := profidb._image_id(key);
BEGIN
    RETURN QUERY SELECT * FROM profidb._search(
        profidb._stored_channels(image, profidb._wanted_channels()), '{}', image, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search IS 'The k marks that are most like a stored one, best first.';

-- Beside the channels, a description may hold "like" and "unlike", which are lists of keys, and "except", the key
-- of the stored image that it was made from.
CREATE FUNCTION profidb.search_by(
    description jsonb, k integer DEFAULT 10, mode text DEFAULT 'overall', threshold integer DEFAULT NULL,
    filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    given    jsonb := profidb._check_description(description);
    examples profidb._example[] := CASE WHEN description ?| '{like, unlike}' THEN profidb._examples(description, mode) ELSE '{}' END;
    excluded bigint := coalesce((SELECT i.id FROM profidb.images i WHERE i.key = (description ->> 'except') COLLATE "C"), 0);
BEGIN
    RETURN QUERY SELECT * FROM profidb._search(given, examples, excluded, k, mode, threshold, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search_by IS 'The k marks that are most like a description, best first.';

CREATE FUNCTION profidb.words_description(words text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object('channels', jsonb_build_object(
    'words', jsonb_build_object('version', (SELECT version FROM profidb.channels WHERE name = 'words'), 'text', words)));
COMMENT ON FUNCTION profidb.words_description IS 'Typed words as a description, for search_by, compare and watch_by.';

CREATE FUNCTION profidb.search_words(words text, k integer DEFAULT 10, filter jsonb DEFAULT NULL, exact boolean DEFAULT false)
RETURNS SETOF profidb.match
LANGUAGE plpgsql STABLE ROWS 10
SET search_path FROM CURRENT
AS $$
BEGIN
    IF coalesce(words, '') !~ '\S' THEN
        PERFORM profidb._refuse('there are no words to search for');
    END IF;
    RETURN QUERY SELECT * FROM profidb.search_by(profidb.words_description(words), k, 'words', NULL, filter, exact);
END;
$$;
COMMENT ON FUNCTION profidb.search_words IS 'The k marks whose words are spelled or sound most like these, best first.';
