-- The measures of Jaworska's paper (see docs/method.md), with its equation numbers. A signature is {"class": count, ...}.

CREATE FUNCTION profidb._count_differences(query jsonb, stored jsonb)
RETURNS TABLE (difference integer)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce((query ->> class)::integer, 0) - coalesce((stored ->> class)::integer, 0)
    FROM jsonb_object_keys(query || stored) AS class;
END;

CREATE FUNCTION profidb.signature_asymmetric(query jsonb, stored jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(sum(difference), 0) FROM profidb._count_differences(query, stored));
COMMENT ON FUNCTION profidb.signature_asymmetric IS
    'How many more objects the query has than the stored image (equation 6). Swapping them changes the sign.';

CREATE FUNCTION profidb.signature_shortfall(query jsonb, stored jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT greatest(max(difference), 0) FROM profidb._count_differences(query, stored));
COMMENT ON FUNCTION profidb.signature_shortfall IS
    'The most objects of any one class that the stored image lacks. A search drops it above its threshold.';

CREATE FUNCTION profidb.signature_hamming(a jsonb, b jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT count(*) FROM profidb._count_differences(a, b) WHERE difference <> 0);
COMMENT ON FUNCTION profidb.signature_hamming IS 'The number of classes whose counts differ.';

CREATE FUNCTION profidb.signature_city_block(a jsonb, b jsonb) RETURNS integer
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT coalesce(sum(abs(difference)), 0) FROM profidb._count_differences(a, b));
COMMENT ON FUNCTION profidb.signature_city_block IS 'The sum of the absolute differences between counts.';

CREATE FUNCTION profidb.signature_euclidean(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT sqrt(coalesce(sum(difference ^ 2), 0)) FROM profidb._count_differences(a, b));
COMMENT ON FUNCTION profidb.signature_euclidean IS 'The Euclidean distance between counts.';

-- A table of one row, since PostgreSQL inlines no scalar function that aggregates.
CREATE FUNCTION profidb._signature_overlap(query jsonb, stored jsonb)
RETURNS TABLE (similarity double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        2 * sum(least(value::integer, coalesce((query -> key)::integer, 0)))::double precision
          / nullif(sum(value::integer) + (SELECT sum(q.value::integer) FROM jsonb_each(query) AS q), 0),
        0)
    FROM jsonb_each(stored);
END;

CREATE FUNCTION profidb.signature_similarity(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT similarity FROM profidb._signature_overlap(a, b));
COMMENT ON FUNCTION profidb.signature_similarity IS
    'The share of all objects that have a counterpart of their class in the other image, 0 to 1.';

CREATE FUNCTION profidb.pcv_similarity(a vector, b vector) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN 1 - (a <+> b);
COMMENT ON FUNCTION profidb.pcv_similarity IS
    'One minus the city-block distance between two PCVs (equation 7). It can be negative.';

-- Equation 9 adds 1 to a squared distance, which means something only in normalised coordinates.
CREATE FUNCTION profidb.feature_signature(description jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    WITH frame AS (
        SELECT (l + r) / 2 AS x, (t + b) / 2 AS y, nullif(greatest(r - l, b - t), 0) AS side
        FROM jsonb_extract_path(description, 'parts', '0', 'box') AS box,
            LATERAL (VALUES ((box -> 0)::float8, (box -> 1)::float8, (box -> 2)::float8, (box -> 3)::float8))
                AS edges (l, t, r, b)
    ), classes AS (
        SELECT object ->> 'class' AS class,
            count(*)::float8 / jsonb_array_length(description -> 'objects') AS weight,
            coalesce(avg(((object -> 'centroid' -> 0)::float8 - frame.x) / frame.side), 0) AS x,
            coalesce(avg(((object -> 'centroid' -> 1)::float8 - frame.y) / frame.side), 0) AS y
        FROM jsonb_array_elements(description -> 'objects') AS object, frame
        GROUP BY 1
    )
    SELECT coalesce(jsonb_object_agg(class, jsonb_build_object('weight', weight, 'x', x, 'y', y)), '{}')
    FROM classes;
END;
COMMENT ON FUNCTION profidb.feature_signature IS
    'Per class, its share of the objects and their mean position, from the mark''s centre in units of its longer side.';

-- The sum, over all pairs of classes, of their two weights times their closeness (equation 9).
CREATE FUNCTION profidb._quadratic_form(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT coalesce(sum(
        (i.value -> 'weight')::float8 * (j.value -> 'weight')::float8
        / (1 + ((i.value -> 'x')::float8 - (j.value -> 'x')::float8) ^ 2
             + ((i.value -> 'y')::float8 - (j.value -> 'y')::float8) ^ 2)), 0)
    FROM jsonb_each(a) AS i, jsonb_each(b) AS j
);

CREATE FUNCTION profidb.sqfd(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN sqrt(greatest(0,  -- rounding can take the sum just below zero
    profidb._quadratic_form(a, a) + profidb._quadratic_form(b, b) - 2 * profidb._quadratic_form(a, b)));
COMMENT ON FUNCTION profidb.sqfd IS
    'The signature quadratic form distance between two feature signatures (equation 8).';

CREATE FUNCTION profidb.sqfd_simplified(a jsonb, b jsonb) RETURNS double precision
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN sqrt(profidb._quadratic_form(a, b));
COMMENT ON FUNCTION profidb.sqfd_simplified IS
    'The simplified quadratic form of two feature signatures (equation 10). Higher is closer.';
