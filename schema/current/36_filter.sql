-- Which images a search may return: those visible to the caller, past the filter and past the threshold.

CREATE TYPE profidb._scope AS (
    excluded   bigint,                -- the image searched by, or 0
    conditions profidb._condition[],  -- null without a filter
    needs      jsonpath,              -- what the threshold asks of a signature; null if nothing
    narrowed   boolean                -- a filter, a threshold or a policy may hide images
);

CREATE FUNCTION profidb._term_contains(term text, patterns text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN length(term) <= profidb._term_length() AND profidb._fold(term) LIKE ANY (patterns);

CREATE FUNCTION profidb._long_terms_match(field text, terms text[], prefixes text[], patterns text[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
DECLARE
    term text COLLATE "C";
BEGIN
    FOREACH term IN ARRAY terms LOOP
        -- The terms of a record's fields are without case and accents already.
        IF term ^@ ANY (prefixes)
            OR (CASE profidb._field_type(field) WHEN 'text' THEN term ELSE profidb._fold(term) END) LIKE ANY (patterns)
        THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END;
$$;

-- The conditions that an image fails.
CREATE FUNCTION profidb._unmet(image bigint, conditions profidb._condition[]) RETURNS TABLE (field text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT c.field
    FROM unnest(conditions) AS c
    WHERE c.negated = (
        coalesce((
            SELECT bool_or((
                t.value = ANY (c.equals) OR t.value ^@ ANY (c.prefixes)
                OR c.since IS NOT NULL AND t.value >= c.since AND t.value < c.before AND profidb._is_date(t.value)
                OR c.lowest IS NOT NULL AND profidb._number(c.field, t.value) BETWEEN c.lowest AND c.highest
                OR c.patterns IS NOT NULL AND profidb._term_contains(t.value, c.patterns)) IS TRUE)
            FROM profidb.terms t WHERE t.image_id = image AND t.field = c.field), c.or_absent)
        OR (c.patterns IS NOT NULL OR c.long_prefixes IS NOT NULL) AND (
            SELECT profidb._long_terms_match(c.field, l.terms, c.long_prefixes, c.patterns)
            FROM profidb.long_terms l WHERE l.image_id = image AND l.field = c.field) IS TRUE);
END;

-- The body is a string so that it follows columns that users add to profidb.images.
CREATE FUNCTION profidb.filtered(filter jsonb) RETURNS SETOF profidb.images
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT i.*
    FROM profidb.images i
    WHERE (SELECT profidb._conditions($1) IS NULL)
        OR NOT EXISTS (
            SELECT FROM (SELECT (SELECT profidb._conditions($1)) AS conditions) AS parsed,
                profidb._unmet(i.id, parsed.conditions)
            OFFSET 0)
$$;
COMMENT ON FUNCTION profidb.filtered IS 'The images that pass a search filter; all of them for NULL.';

-- An image passes a threshold if it has at least (the query's count - threshold) objects of every class.
-- A mark with no drawing has no objects.
CREATE FUNCTION profidb._scope(excluded bigint, filter jsonb, signature jsonb, threshold integer)
RETURNS profidb._scope
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    conditions profidb._condition[] := CASE WHEN filter IS NOT NULL THEN profidb._conditions(filter) END;
    needs      jsonpath;
BEGIN
    IF threshold IS NOT NULL THEN
        SELECT string_agg(format('$.%s >= %s', to_jsonb(key), value::integer - threshold), ' && ')::jsonpath
        INTO needs
        FROM jsonb_each(signature)
        WHERE value::integer > threshold;
    END IF;
    RETURN (excluded, conditions, needs,
        conditions IS NOT NULL OR needs IS NOT NULL OR row_security_active('profidb.images'::regclass));
END;
$$;

-- One row if the image is eligible, else none.
CREATE FUNCTION profidb._admitted(image bigint, scope profidb._scope) RETURNS TABLE (admitted boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT true
    WHERE image <> (scope).excluded AND CASE
        WHEN NOT (scope).narrowed THEN true
        WHEN (scope).conditions IS NOT NULL
            AND EXISTS (SELECT FROM profidb._unmet(image, (scope).conditions) OFFSET 0) THEN false
        WHEN (scope).needs IS NOT NULL
            AND (SELECT d.signature @@ (scope).needs FROM profidb.descriptions d WHERE d.image_id = image) IS NOT TRUE
            THEN false
        ELSE EXISTS (SELECT FROM profidb.images i WHERE i.id = image OFFSET 0)
    END;
END;

-- The images that have a term which a condition may match, once for each such term.
CREATE FUNCTION profidb._holders(c profidb._condition) RETURNS TABLE (image_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.image_id FROM profidb.terms t WHERE t.field = (c).field AND t.value = ANY ((c).equals)
    UNION ALL
    SELECT t.image_id
    FROM (SELECT left(unnest((c).prefixes || (c).long_prefixes), profidb._term_length()) COLLATE "C") AS p (prefix),
        concat(prefix, U&'\+10FFFF') AS last,
        LATERAL (
            SELECT t.image_id FROM profidb.terms t
            WHERE t.field = (c).field AND t.value BETWEEN prefix AND (last COLLATE "C")
            OFFSET 0) AS t
    UNION ALL
    SELECT t.image_id FROM profidb.terms t
    WHERE (c).since IS NOT NULL AND t.field = (c).field AND t.value >= (c).since AND t.value < (c).before
    UNION ALL
    SELECT t.image_id FROM profidb.terms t
    WHERE (c).lowest IS NOT NULL AND t.field = (c).field AND t.number BETWEEN (c).lowest AND (c).highest
    UNION ALL
    -- No index finds text inside a value, so `contains` reads all of the field's terms.
    SELECT t.image_id FROM profidb.terms t
    WHERE (c).patterns IS NOT NULL AND t.field = (c).field AND profidb._term_contains(t.value, (c).patterns)
    UNION ALL
    SELECT l.image_id FROM profidb.long_terms l
    WHERE (c).patterns IS NOT NULL AND l.field = (c).field AND profidb._long_terms_match(l.field, l.terms, NULL, (c).patterns);
END;

-- Whether a sample of ids shows more than `most` eligible images. The golden ratio spreads it evenly
-- without falling into step with the order of loading, and the same search takes the same way twice.
CREATE FUNCTION profidb._plainly_more(scope profidb._scope, most bigint) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    tries      CONSTANT integer := 200;
    convincing CONSTANT integer := 5;
    first bigint := (SELECT id FROM profidb.images ORDER BY id LIMIT 1);
    span  bigint := (SELECT id FROM profidb.images ORDER BY id DESC LIMIT 1) - first + 1;
BEGIN
    RETURN span > most AND (
        SELECT count(*) >= convincing AND count(*) * span / tries > most
        FROM generate_series(1, tries) AS n,
            LATERAL (SELECT first + (span * (n * 618033989::bigint % 1000000000 / 1e9::float8))::bigint OFFSET 0)
                AS sample (id),
            profidb._admitted(sample.id, scope));
END;
$$;

-- Up to `most` eligible images, or all for NULL. They are drawn from the condition that the fewest images meet,
-- and one may be listed more than once.
CREATE FUNCTION profidb._some_eligible(scope profidb._scope, most bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    -- Counting goes no further. A `contains` is not counted, and comes before any condition that reaches this.
    many   CONSTANT integer := 10000;
    rarest profidb._condition;
BEGIN
    IF scope.conditions IS NOT NULL THEN
        SELECT c.* INTO rarest
        FROM unnest(scope.conditions) AS c
        WHERE NOT c.or_absent AND NOT c.negated
        ORDER BY CASE WHEN c.patterns IS NOT NULL THEN many - 1 WHEN cardinality(scope.conditions) > 1
            THEN (SELECT count(*) FROM (SELECT FROM profidb._holders(c) LIMIT many) AS sample) END, c.field = 'goods'
        LIMIT 1;
    END IF;

    RETURN ARRAY(
        SELECT source.id
        FROM (
            SELECT image_id FROM profidb._holders(rarest) WHERE rarest.field IS NOT NULL
            UNION ALL
            SELECT d.image_id FROM profidb.descriptions d
            WHERE rarest.field IS NULL AND scope.needs IS NOT NULL AND d.signature @@ scope.needs
            UNION ALL
            SELECT i.id FROM profidb.images i WHERE rarest.field IS NULL AND scope.needs IS NULL
            OFFSET 0
        ) AS source (id), profidb._admitted(source.id, scope)
        LIMIT most);
END;
$$;

-- The eligible images, or NULL as soon as there seem to be more than `most`.
CREATE FUNCTION profidb._eligible(scope profidb._scope, most bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    ids bigint[];
BEGIN
    IF most IS NOT NULL AND scope.narrowed AND profidb._plainly_more(scope, most) THEN
        RETURN NULL;
    END IF;
    ids := profidb._some_eligible(scope, most + 1);
    IF cardinality(ids) > most THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(SELECT DISTINCT id FROM unnest(ids) AS id ORDER BY id);
END;
$$;
