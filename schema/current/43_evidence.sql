-- Scores with their reasons: for two descriptions, or for one against given images.

CREATE FUNCTION profidb._region(mark profidb._mark, part profidb.parts) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object(
    'part', (part).number, 'kind', (part).kind, 'box', (part).box, 'size', ARRAY[(mark).width, (mark).height]);

-- One row: the best pair of parts, and what each kind of evidence gave for it.
CREATE FUNCTION profidb._evidence(query profidb._mark, match profidb._mark, ranking text)
RETURNS TABLE (evidence jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT jsonb_build_object(
        'query', profidb._region(query, pair.q),
        'match', profidb._region(match, pair.p),
        'by', CASE
            WHEN ranking IN ('objects', 'classes') THEN 'objects'
            WHEN ranking = 'layout' OR ranking = 'overall' AND gave.layout > greatest(gave.upright, gave.turned)
                THEN 'layout'
            WHEN gave.turned > gave.upright THEN 'turned'
            ELSE 'upright' END,
        'shape', round(profidb._logistic(greatest(gave.upright, gave.turned))::numeric, 4),
        'layout', round(CASE WHEN ranking = 'objects' THEN exp(gave.layout)
            WHEN gave.layout IS NOT NULL THEN profidb._logistic(gave.layout) END::numeric, 4),
        'pcv', round(CASE WHEN ranking IN ('objects', 'classes')
            THEN profidb._pcv_closeness((query).pcv, (match).pcv)
            ELSE profidb._pcv_closeness((pair.q).pcv::vector, (pair.p).pcv::vector) END::numeric, 4),
        'signature', (
            SELECT round(similarity::numeric, 4) FROM profidb._signature_overlap((query).signature, (match).signature)),
        'surplus', (SELECT sum(difference) FROM profidb._count_differences((query).signature, (match).signature)))
    FROM (
        SELECT q::profidb.parts AS q, p::profidb.parts AS p, best
        FROM unnest((query).parts) AS q, unnest((match).parts) AS p,
            LATERAL (SELECT profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking)) AS e (best)
        ORDER BY best DESC NULLS LAST, q.number, p.number
        LIMIT 1
    ) AS pair, LATERAL (
        SELECT profidb._upright_evidence(pair.q, pair.p), profidb._turned_evidence(pair.q, pair.p),
            profidb._layout_evidence(pair.q, pair.p, ranking)
        OFFSET 0
    ) AS gave (upright, turned, layout);
END;

CREATE FUNCTION profidb.compare(a jsonb, b jsonb, mode text DEFAULT 'overall')
RETURNS TABLE (score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    query   profidb._mark := profidb._given_mark(a);
    match   profidb._mark := profidb._given_mark(b);
    ranking text := profidb._ranking(query, mode);
BEGIN
    RETURN QUERY
    SELECT s.score, e.evidence
    FROM profidb._score(query, ranking, 0, match) AS s, profidb._evidence(query, match, ranking) AS e;
END;
$$;
COMMENT ON FUNCTION profidb.compare IS
    'The score and evidence that description b would get in a search by description a.';

-- The best k of the given images that reach `minimum`, best first. Evidence is built only for those.
CREATE FUNCTION profidb._rerank(query profidb._mark, ranking text, ids bigint[], k integer, minimum double precision)
RETURNS TABLE (image_id bigint, key text, score double precision, metadata jsonb, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN QUERY
    SELECT best.id, best.key::text COLLATE "default", best.score, best.metadata, e.evidence
    FROM (
        SELECT i.id, i.key, s.score, i.metadata
        FROM unnest(ids) AS candidate,
            LATERAL (SELECT * FROM profidb.images WHERE id = candidate OFFSET 0) AS i,
            LATERAL (SELECT * FROM profidb._score(query, ranking, i.id, NULL) OFFSET 0) AS s
        WHERE s.score >= minimum
        ORDER BY s.score DESC, i.key
        LIMIT k
    ) AS best,
        LATERAL (SELECT m::profidb._mark AS mark FROM profidb._stored_mark(best.id) AS m OFFSET 0) AS stored,
        profidb._evidence(query, stored.mark, ranking) AS e
    ORDER BY best.score DESC, best.key;
END;
$$;

CREATE FUNCTION profidb._score_images(
    description jsonb, ids bigint[], mode text DEFAULT 'overall', minimum double precision DEFAULT 0)
RETURNS TABLE (image_id bigint, score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    query profidb._mark := profidb._given_mark(description);
BEGIN
    RETURN QUERY
    SELECT r.image_id, r.score, r.evidence
    FROM profidb._rerank(query, profidb._ranking(query, mode), ids, NULL, minimum) AS r;
END;
$$;
