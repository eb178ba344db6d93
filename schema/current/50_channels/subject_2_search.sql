-- The subject channel's scores and candidates. `python -m benchmarks.fusion` fits the strength.
-- The small functions are inlined into every search, so they have no SET clause.

-- PostgreSQL looks them up once, when it plans a query. profidb/channels/subject/bounds.py repeats the formulas.
CREATE FUNCTION profidb._subject_constants() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{"strength": 0.88, "softness": 0.03, "typed_middle": 0.085, "typed_spread": 0.014}'::jsonb;

CREATE FUNCTION profidb._subject_constant(name text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (profidb._subject_constants() -> name)::double precision;

-- How much nearer two pictures are than each is to the usual run of marks: 0 to 1. It nears 0 by a soft curve,
-- so that pairs which are no nearer than usual still have an order.
CREATE FUNCTION profidb._subject_likeness(a halfvec, b halfvec, crowding double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(1, profidb._subject_constant('softness')
    * ln(1 + exp(greatest((1 - cosine_distance(a, b) / (1 - crowding)) / profidb._subject_constant('softness'), -200))));

-- What a likeness counts for in `overall`.
CREATE FUNCTION profidb._subject_weight(score double precision, trust double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 - (1 - 0.99 * score) ^ (profidb._subject_constant('strength') * trust);

-- The product is the model's cosine of text and picture, less that of the average mark, in millionths.
-- A drawing of the very thing has about 0.12, a logo with the thing beside its name 0.07, and 99 marks in 100 under 0.04.
CREATE FUNCTION profidb._typed_likeness(typed halfvec, picture halfvec) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (1 + exp(least(greatest((profidb._subject_constant('typed_middle') - inner_product(typed, picture) / 1e6)
    / profidb._subject_constant('typed_spread'), -50), 50)));

-- `shows` lists the likeliest first.
CREATE FUNCTION profidb._subject_evidence(typed text, ours text[], theirs text[], score double precision) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_build_object('shows', coalesce(typed, shared), 'reason', CASE
        WHEN typed IS NOT NULL THEN format('it %s %s',
            CASE WHEN score >= 0.5 THEN 'shows' WHEN score >= 0.2 THEN 'may show' ELSE 'does not seem to show' END, typed)
        WHEN shared IS NOT NULL THEN 'both show ' || shared
        WHEN score >= 0.5 THEN 'the pictures give the same overall impression'
        WHEN score >= 0.2 THEN 'the pictures give a somewhat similar impression'
        ELSE 'the pictures have little in common' END)
    FROM (SELECT (
        SELECT name FROM unnest(ours) WITH ORDINALITY AS listed (name, place)
        WHERE name = ANY (theirs) AND score >= 0.05 ORDER BY place + array_position(theirs, name), place LIMIT 1)) AS found (shared);
END;

-- A typed subject takes the place of the query's pages. Of several pages, the best pair counts.
CREATE FUNCTION profidb._subject_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score double precision, weight double precision, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    typed  halfvec := query ->> 'typed';
    ours   profidb.subjects[] := CASE WHEN typed IS NULL THEN profidb._subject_pages(query) ELSE '{NULL}' END;
    theirs profidb.subjects[] := CASE WHEN other IS NOT NULL THEN profidb._subject_pages(other) END;
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (pair.image_id) pair.image_id, pair.likeness,
        CASE WHEN typed IS NOT NULL THEN pair.likeness ELSE profidb._subject_weight(pair.likeness, pair.trust) END,
        CASE WHEN explained THEN profidb._subject_evidence(
            CASE WHEN typed IS NOT NULL THEN query ->> 'text' END, pair.our_names, pair.their_names, pair.likeness) END
    FROM (
        SELECT p.image_id, p.page, q.page, q.shows, p.shows, q.trust::float8 * p.trust,
            CASE WHEN typed IS NOT NULL THEN profidb._typed_likeness(typed, p.vector)
                ELSE profidb._subject_likeness(q.vector, p.vector, (q.crowding::float8 + p.crowding) / 2) END
        FROM (SELECT * FROM profidb.subjects s WHERE other IS NULL AND s.image_id = ANY (ids)
              UNION ALL SELECT * FROM unnest(theirs)) AS p, unnest(ours) AS q
        OFFSET 0
    ) AS pair (image_id, their_page, our_page, our_names, their_names, trust, likeness)
    ORDER BY pair.image_id, CASE WHEN typed IS NULL AND mode = 'overall' THEN profidb._subject_weight(pair.likeness, pair.trust) END DESC,
        pair.likeness DESC, pair.their_page, pair.our_page;
END
$$;

-- Eligible images near one page by the index, or NULL if the scan gave up before it had enough.
CREATE FUNCTION profidb._subject_probe(embedding halfvec, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    depth integer := 160 + 4 * k;  -- signs only estimate the cosine, so several times k are scored in full
    fingerprints bigint[];
BEGIN
    PERFORM set_config('hnsw.ef_search', least(depth, 1000)::text, true);
    fingerprints := ARRAY(
        SELECT near.fingerprint
        FROM (SELECT n.fingerprint FROM profidb.subject_signs n ORDER BY n.signs <~> binary_quantize(embedding) OFFSET 0) AS near
        WHERE NOT scope.narrowed OR EXISTS (
            SELECT FROM profidb.subjects s, profidb._admitted(s.image_id, scope) WHERE s.fingerprint = near.fingerprint OFFSET 0)
        LIMIT depth);
    -- HNSW can leave an entry unreachable; a copy is found all the same.
    RETURN CASE WHEN cardinality(fingerprints) = depth THEN ARRAY(
        SELECT holder.image_id FROM unnest(fingerprints || profidb._subject_fingerprint(embedding)) AS wanted, LATERAL (
            SELECT s.image_id FROM profidb.subjects s, profidb._admitted(s.image_id, scope) WHERE s.fingerprint = wanted) AS holder) END;
END
$$;

-- A text lies far from every picture, where the index misses a sixth of the best. So typed subjects scan the table.
CREATE FUNCTION profidb._subject_candidates(query jsonb, mode text, scope profidb._scope, k integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    typed halfvec := query ->> 'typed';
    page  profidb.subjects;
    near  bigint[];
    ids   bigint[] := '{}';
BEGIN
    FOREACH page IN ARRAY CASE WHEN typed IS NULL THEN profidb._subject_pages(query) ELSE '{NULL}' END LOOP
        near := CASE WHEN typed IS NULL AND to_regclass('profidb.subject_signs_nearest') IS NOT NULL
            THEN profidb._subject_probe(page.vector, scope, k) END;
        ids := ids || coalesce(near, ARRAY(
            SELECT best.image_id
            FROM (
                SELECT s.image_id FROM profidb.subjects s GROUP BY s.image_id
                ORDER BY max(CASE WHEN typed IS NOT NULL THEN inner_product(typed, s.vector)
                    ELSE profidb._subject_likeness(page.vector, s.vector, (page.crowding::float8 + s.crowding) / 2) END) DESC
                OFFSET 0
            ) AS best, profidb._admitted(best.image_id, scope)
            LIMIT 60 + 3 * k));
    END LOOP;
    RETURN ARRAY(
        SELECT s.image_id
        FROM profidb._subject_scores(query, mode, ids, NULL, false) AS s,
            LATERAL (SELECT i.key FROM profidb.images i WHERE i.id = s.image_id OFFSET 0) AS i
        ORDER BY CASE mode WHEN 'overall' THEN s.weight ELSE s.score END DESC, i.key
        LIMIT k);
END
$$;

SELECT profidb._register_channel('subject', 1);
