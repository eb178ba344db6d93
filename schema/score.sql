-- The ranking formula. Evidence is in log-odds. These functions are inlined into every search, so they
-- must stay single SQL expressions or queries with no SET clause and no STRICT.

-- Shape vectors are about 127 long. The small constants keep a copy's evidence finite.
CREATE FUNCTION profidb._upright_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (q).upright_bias + (p).upright_bias
    - 2.5::float8 * ln(((q).upright <-> (p).upright) / 127 + 0.05::float8)
    - 1.5::float8 * ln(((q).turned <-> (p).turned) / 127 + 0.05::float8);

CREATE FUNCTION profidb._turned_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (q).turned_bias + (p).turned_bias
    - 3.5::float8 * ln(((q).turned <-> (p).turned) / 127 + 0.05::float8);

-- Null unless both parts have a layout.
CREATE FUNCTION profidb._layout_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (q).layout_bias + (p).layout_bias
    - 2.5::float8 * ln(((q).spectrum <-> (p).spectrum) + 0.2::float8)
    - 2.0::float8 * ((q).pcv <-> (p).pcv);

CREATE FUNCTION profidb._pair_evidence(q profidb.parts, p profidb.parts, ranking text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    CASE WHEN ranking = 'overall' OR ranking = 'shape'
        THEN greatest(profidb._upright_evidence(q, p), profidb._turned_evidence(q, p)) END,
    CASE WHEN ranking <> 'shape' THEN profidb._layout_evidence(q, p) END);

-- The bounds keep exp() from overflowing, which PostgreSQL treats as an error.
CREATE FUNCTION profidb._logistic(evidence double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (1 + exp(-greatest(-500, least(evidence, 500))));

-- Equation 7 brought into 0 to 1, in the same order.
CREATE FUNCTION profidb._pcv_closeness(a vector, b vector) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (2 - profidb.pcv_similarity(a, b));

-- One row: the score of a stored image or, for image 0, of `given`.
CREATE FUNCTION profidb._score(query profidb._mark, ranking text, image bigint, given profidb._mark)
RETURNS TABLE (score double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT profidb._logistic(CASE ranking
        WHEN 'overall' THEN pairs.best + 0.1 * (pairs.whole - pairs.best) + 0.5 * (signatures.similarity - 1)
        WHEN 'shape' THEN pairs.best + 0.1 * (pairs.whole - pairs.best)
        WHEN 'objects' THEN coalesce(pairs.best, -12)
            + 2 * (signatures.similarity - 1) + 2 * (profidb._pcv_closeness((query).pcv, d.pcv) - 1)
        WHEN 'classes' THEN 5
            + 8 * (signatures.similarity - 1) + 4 * (profidb._pcv_closeness((query).pcv, d.pcv) - 1)
        ELSE coalesce(pairs.best, -500)
    END)
    FROM (
        SELECT max(profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking)) AS best,
            max(profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking))
                FILTER (WHERE (q.number = 0 OR q.kind = 'whole') AND (p.number = 0 OR p.kind = 'whole')) AS whole
        FROM (SELECT * FROM profidb.parts UNION ALL SELECT * FROM unnest((given).parts)) AS p,
            unnest((query).parts) AS q
        WHERE p.image_id = image
    ) AS pairs, (
        SELECT signature, pcv FROM profidb.descriptions WHERE image_id = image
        UNION ALL
        SELECT (given).signature, (given).pcv WHERE image = 0
    ) AS d, profidb._signature_overlap((query).signature, d.signature) AS signatures;
END;
