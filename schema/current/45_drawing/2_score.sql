-- The ranking formula. Evidence is in log-odds. These functions are inlined into every search, so they
-- must stay single SQL expressions or queries with no SET clause and no STRICT.

-- The first group was fitted together with extractor 1's biases, and the rest were set by eye. Stored biases and
-- the indexes depend on them, so a change makes old descriptions incomparable. They are looked up once, in planning.
CREATE FUNCTION profidb._weight(name text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('{
    "upright": 17, "upright_floor": 0.627, "turned": 4.61, "turned_floor": 0.0291,
    "layout": 14.8, "layout_floor": 0.684, "pcv": 69.7, "sizing": 7.61, "layout_support": 4.63,

    "signature": 0.3, "copy": 20, "copy_reach": 0.045, "temperature": 4, "usual_bias": -7,
    "objects_layout": 0.15, "objects_no_layout": 0.4, "objects_no_class": 0.15
}'::jsonb -> name)::double precision;

-- The `ranking` is the mode, unless the query cannot serve it. A mark of one or two objects has no layout, so
-- `layout` goes by its shape, and `objects` by its classes alone.
CREATE FUNCTION profidb._ranking(query profidb._mark, mode text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN mode NOT IN ('layout', 'objects') OR EXISTS (SELECT FROM unnest((query).parts) AS p WHERE p.spectrum IS NOT NULL) THEN mode
    WHEN mode = 'layout' THEN 'shape'
    ELSE 'classes' END;

-- The squared distance between shape vectors, scaled from their stored length of 127 to a length of 1.
CREATE FUNCTION profidb._shape_distance(a halfvec, b halfvec) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN halfvec_l2_squared_distance(a, b) / 127::float8 ^ 2;

-- A copy of a common mark is still a copy, so two whole marks that can hardly be told apart need no biases.
CREATE FUNCTION profidb._upright_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    (q).upright_bias + (p).upright_bias - profidb._weight('upright')
        * ln(profidb._shape_distance((q).upright, (p).upright) + profidb._weight('upright_floor')),
    CASE WHEN (q).kind = 'whole' AND (p).kind = 'whole' THEN profidb._weight('copy')
        * (1 - profidb._shape_distance((q).upright, (p).upright) / profidb._weight('copy_reach')) END);

CREATE FUNCTION profidb._turned_evidence(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (q).turned_bias + (p).turned_bias
    - profidb._weight('turned') * ln(profidb._shape_distance((q).turned, (p).turned) + profidb._weight('turned_floor'));

-- A subgraph is an arrangement less one object. It has no shape of its own, and two of them prove little.
CREATE FUNCTION profidb._is_subgraph(p profidb.parts) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (p).kind = 'subgraph';

CREATE FUNCTION profidb._layout_distance(q profidb.parts, p profidb.parts) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN halfvec_l2_squared_distance((q).spectrum, (p).spectrum)
    + profidb._weight('pcv') * halfvec_l2_squared_distance((q).pcv, (p).pcv)
    + profidb._weight('sizing') * halfvec_l2_squared_distance((q).sizing, (p).sizing);

-- Null unless both parts have a layout. In the overall ranking, an alike shape supports it. For `objects`,
-- where users' own objects have no rarity to go by, it is the logarithm of a plain closeness, at most 0.
CREATE FUNCTION profidb._layout_evidence(q profidb.parts, p profidb.parts, ranking text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN (q).spectrum IS NULL OR (p).spectrum IS NULL OR profidb._is_subgraph(q) AND profidb._is_subgraph(p) THEN NULL
    WHEN ranking = 'objects' THEN ln(greatest((q).share * (p).share, 0.01)) / 2
        - profidb._weight('objects_layout') * ln(1 + profidb._layout_distance(q, p) / profidb._weight('layout_floor'))
    ELSE (q).layout_bias + (p).layout_bias
        - profidb._weight('layout') * ln(profidb._layout_distance(q, p) + profidb._weight('layout_floor'))
        + profidb._weight('layout_support')
            * CASE ranking WHEN 'overall' THEN 1 - profidb._shape_distance((q).turned, (p).turned) ELSE 1 END
END;

-- What the shape indexes hold: a shape vector with its bias built in, so that the nearest parts are those with the
-- most evidence, and common shapes do not crowd out rarer ones. With s = exp((usual_bias - bias) / weight), evidence
-- falls as s * (squared distance + floor) rises. That, plus 1, is this vector's squared distance from a query's
-- vector with a zero appended.
CREATE FUNCTION profidb._shape_index_vector(shape halfvec, bias real, kind text) RETURNS halfvec
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
DECLARE
    most CONSTANT double precision := 2 + profidb._weight(kind || '_floor');
    s double precision := exp(greatest(-3, least(ln(most), (profidb._weight('usual_bias') - bias) / profidb._weight(kind))));
BEGIN
    RETURN shape * array_fill(s, ARRAY[vector_dims(shape)])::halfvec
        || ARRAY[127 * sqrt(s * greatest(most - s, 0))]::halfvec;
END;
$$;

-- What the layout indexes hold: its squared distance is _layout_distance.
CREATE FUNCTION profidb._layout_vector(p profidb.parts) RETURNS halfvec
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (p).spectrum || ((p).pcv || (p).sizing) * (
    array_fill(sqrt(profidb._weight('pcv')), '{9}') || array_fill(sqrt(profidb._weight('sizing')), '{6}'))::halfvec;

-- The strongest kind of evidence that counts for this pair and ranking; null if none does.
CREATE FUNCTION profidb._pair_evidence(q profidb.parts, p profidb.parts, ranking text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    CASE WHEN NOT (profidb._is_subgraph(q) OR profidb._is_subgraph(p)) AND (ranking = 'overall' OR ranking = 'shape')
        THEN greatest(profidb._upright_evidence(q, p), profidb._turned_evidence(q, p)) END,
    CASE WHEN ranking <> 'shape' THEN profidb._layout_evidence(q, p, ranking) END);

-- The bounds keep exp() from overflowing, which PostgreSQL treats as an error. Null gives the least score.
CREATE FUNCTION profidb._logistic(evidence double precision) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (1 + exp(-least(greatest(evidence, -500), 500) / profidb._weight('temperature')));

-- pcv_similarity, which can be negative, brought into 0 to 1.
CREATE FUNCTION profidb._pcv_closeness(a vector, b vector) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / (2 - profidb.pcv_similarity(a, b));

-- One row: the score of a stored image or, for image 0, of `given`.
CREATE FUNCTION profidb._score(query profidb._mark, ranking text, image bigint, given profidb._mark)
RETURNS TABLE (score double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN ranking = 'overall'
            THEN profidb._logistic(pairs.best - profidb._weight('signature') * (1 - signatures.similarity))
        WHEN ranking IN ('shape', 'layout') THEN profidb._logistic(pairs.best)
        ELSE CASE ranking WHEN 'classes' THEN 1 ELSE coalesce(exp(pairs.best), profidb._weight('objects_no_layout')) END
            * (1 - (1 - profidb._weight('objects_no_class')) * (1 - signatures.similarity))
            * sqrt(profidb._pcv_closeness((query).pcv, d.pcv))
    END
    FROM (
        SELECT max(profidb._pair_evidence(q::profidb.parts, p::profidb.parts, ranking)) AS best
        FROM (SELECT * FROM profidb.parts UNION ALL SELECT * FROM unnest((given).parts)) AS p,
            unnest((query).parts) AS q
        WHERE p.image_id = image
    ) AS pairs, (
        SELECT signature, pcv FROM profidb.descriptions WHERE image_id = image
        UNION ALL
        SELECT (given).signature, (given).pcv WHERE image = 0
    ) AS d, profidb._signature_overlap((query).signature, d.signature) AS signatures;
END;
