-- The drawing's scores, with their evidence and their reason in words.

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

CREATE FUNCTION profidb._part_name(kind text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE kind WHEN 'whole' THEN 'the whole' WHEN 'device' THEN 'the device' WHEN 'word' THEN 'a row of letters or shapes'
    WHEN 'inside' THEN 'the framed part' WHEN 'subgraph' THEN 'most' ELSE 'a part' END;

-- The bands are those of the score table in docs/accuracy.md.
CREATE FUNCTION profidb._drawing_reason(evidence jsonb, score double precision) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ours    text := evidence #>> '{query, kind}';
    theirs  text := evidence #>> '{match, kind}';
    wholes  boolean := ours = 'whole' AND theirs = 'whole';
    alike   text := CASE WHEN score < 0.5 THEN 'somewhat alike' ELSE 'alike' END;
BEGIN
    IF score < 0.2 THEN
        RETURN 'the drawings have little in common';
    ELSIF wholes AND least(score, (evidence -> 'shape')::float8) > 0.95 THEN
        RETURN 'one drawing is a near copy of the other';
    END IF;
    RETURN CASE WHEN wholes THEN 'the drawings'
        ELSE format('%s of the query and %s of this mark', profidb._part_name(ours), profidb._part_name(theirs)) END
        || CASE evidence ->> 'by'
            WHEN 'layout' THEN ' are arranged ' || alike
            WHEN 'objects' THEN format(' are %s in their objects', alike)
            WHEN 'turned' THEN format(' are %s in shape, perhaps turned or mirrored', alike)
            ELSE format(' are %s in shape', alike) END;
END;
$$;

CREATE FUNCTION profidb._drawing_scores(query jsonb, mode text, ids bigint[], other jsonb, explained boolean)
RETURNS TABLE (image_id bigint, score double precision, weight double precision, evidence jsonb)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    mark    profidb._mark := profidb._given_mark(query);
    given   profidb._mark := CASE WHEN other IS NOT NULL THEN profidb._given_mark(other) END;
    ranking text := profidb._ranking(mark, mode);
BEGIN
    RETURN QUERY
    SELECT id, s.score, s.score, CASE WHEN explained THEN (
        SELECT e.evidence || jsonb_build_object('reason', profidb._drawing_reason(e.evidence, s.score))
        FROM (SELECT coalesce((SELECT m::profidb._mark FROM profidb._stored_mark(id) AS m), given) AS match OFFSET 0) AS stored,
            LATERAL (SELECT * FROM profidb._evidence(mark, stored.match, ranking) OFFSET 0) AS e) END
    FROM unnest(CASE WHEN other IS NULL THEN ids ELSE '{0}' END) AS id,
        LATERAL (SELECT * FROM profidb._score(mark, ranking, id, given) OFFSET 0) AS s;
END;
$$;

SELECT profidb._register_channel('drawing', 2, oldest => 1, modes => '{layout, shape, objects}');
