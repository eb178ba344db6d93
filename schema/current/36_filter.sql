-- Which images a search may return: those visible to the caller, past the filter and past the threshold.

-- One entry of a filter.
CREATE TYPE profidb._condition AS (
    field     text COLLATE "C",
    equals    text[] COLLATE "C",
    prefixes  text[] COLLATE "C",
    or_absent boolean
);

CREATE TYPE profidb._scope AS (
    excluded   bigint,                -- the image searched by, or 0
    conditions profidb._condition[],  -- null without a filter
    needs      jsonpath,              -- what the threshold asks of a signature; null if nothing
    narrowed   boolean                -- a filter, a threshold or a policy may hide images
);

CREATE FUNCTION profidb._refuse(reason text, VARIADIC details text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = format(reason, VARIADIC details);
END;
$$;

-- Why a filter's value cannot be Nice classes, or NULL.
CREATE FUNCTION profidb._nice_fault(typed text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN numbers !~ '^[0-9\s,;|+&/.*-]*$' OR (numbers !~ '[0-9*]' AND typed ~ '\S') OR EXISTS (
            SELECT FROM regexp_matches(numbers, '[0-9]+', 'g') AS found WHERE found[1]::numeric NOT BETWEEN 1 AND 45)
        THEN 'Nice classes are numbers from 1 to 45'
        WHEN numbers ~ '(^|[^0-9\s])\s*-|-\s*($|[^0-9\s])' OR EXISTS (
            SELECT FROM regexp_matches(numbers, '([0-9]+) *- *([0-9]+)', 'g') AS span
            WHERE span[1]::numeric > span[2]::numeric)
        THEN 'a range runs from the lower class to the higher, as in 35-37'
    END
    FROM regexp_replace(
        profidb._plain_codes(typed),
        'nice|class(es?)?|klassen?|clases?|n?cl|kl|ic|and|[\u7b2c\u985e\u7c7b\uc81c\ub958:"''\[\]]|\.0\M', ' ', 'gi')
        AS numbers;
END;

-- Why a filter's value cannot be Vienna codes, or NULL.
CREATE FUNCTION profidb._vienna_fault(typed text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE
        WHEN (codes !~ '[0-9*]' AND typed ~ '\S') OR EXISTS (
            SELECT FROM regexp_split_to_table(codes, '[\s,;|+&]+|(?<=\.[0-9]+)/(?=[0-9]+\.)') AS word
            WHERE word !~ '^\*?$' AND word !~ ('^(0?[1-9]|[12][0-9])'
                '((\.[0-9]{1,2}(\.[0-9]{1,3})?)?\.?|[0-9]{4}|-[0-9]{1,2}-[0-9]{1,2}|/[0-9]{1,2}/[0-9]{1,2})\*?$'))
        THEN 'a Vienna code is a category from 1 to 29, a division or a section, as in 26, 26.1 or 26.1.1'
        WHEN codes ~ '\.[0-9].*[\s,;|+&][0-9]{1,2}\.?($|[\s,;|+&])'
        THEN 'a lone number after a code may be a category or a section; write codes in full, and a category as 4.*'
    END
    FROM regexp_replace(profidb._plain_codes(typed), '\m(and|cfe|vcl)\M|\ma(?=\s*[0-9])|["''\[\]]', ' ', 'gi') AS codes;
END;

CREATE FUNCTION profidb._conditions(filter jsonb) RETURNS profidb._condition[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
AS $$
DECLARE
    entry      record;
    condition  profidb._condition;
    conditions profidb._condition[];
    typed      text;
    fault      text;
BEGIN
    IF filter IS NULL OR filter = 'null' THEN
        RETURN NULL;
    ELSIF jsonb_typeof(filter) <> 'object' THEN
        PERFORM profidb._refuse('a filter must be a JSON object, such as {"nice": [9, 42]}');
    END IF;

    FOR entry IN SELECT *, profidb._field(key) AS field FROM jsonb_each(filter) LOOP
        SELECT entry.field,
            array_agg(DISTINCT profidb._shortened(term)) FILTER (WHERE right(term, 1) <> '*'),
            array_agg(DISTINCT left(term, -1)) FILTER (WHERE right(term, 1) = '*'),
            entry.value @> 'null'
        INTO condition
        FROM profidb._terms(entry.field, entry.value, stored => false) AS term;

        IF NOT EXISTS (SELECT FROM profidb.terms t WHERE t.field = condition.field) THEN
            PERFORM profidb._refuse('no image has the field "%s" (%s)', entry.key, (
                SELECT coalesce('there are: ' || string_agg(name, ', '), 'none has any metadata')
                FROM (SELECT * FROM profidb.fields() LIMIT 30) AS known (name)));
        ELSIF condition.equals IS NULL AND condition.prefixes IS NULL AND NOT condition.or_absent THEN
            PERFORM profidb._refuse('the filter gives no value for "%s"', entry.key);
        ELSIF profidb._term_length() < ANY (SELECT length(unnest(condition.prefixes))) THEN
            PERFORM profidb._refuse(
                'a prefix for "%s" is longer than %s characters', entry.key, profidb._term_length()::text);
        ELSIF entry.value @? 'lax $[*] ? (@.type() == "object")' AND NOT EXISTS (
            SELECT FROM profidb.terms t WHERE t.field = condition.field AND t.value >= '{' AND t.value < '|')
        THEN
            -- {"year": {">": 2020}} is an attempt at an operator, and must not read as "no conflicts".
            PERFORM profidb._refuse('the filter for "%s" must be a value or a list of values', entry.key);
        END IF;

        IF entry.field IN ('nice', 'vienna') THEN
            FOR typed IN SELECT * FROM profidb._texts(entry.value) LOOP
                fault := CASE entry.field WHEN 'nice' THEN profidb._nice_fault(typed) ELSE profidb._vienna_fault(typed) END;
                IF fault IS NOT NULL THEN
                    PERFORM profidb._refuse('the filter for "%s" has "%s": %s', entry.key, typed, fault);
                END IF;
            END LOOP;
        END IF;
        IF entry.field = 'vienna' THEN
            -- A category or division stands for itself and for all that is under it.
            SELECT condition.equals || array_agg(rtrim(code, '.')), condition.prefixes || array_agg(rtrim(code, '.') || '.')
            INTO condition.equals, condition.prefixes
            FROM (
                SELECT code FROM unnest(condition.equals) AS code WHERE code !~ '\..*\.'
                UNION ALL
                SELECT code FROM unnest(condition.prefixes) AS code WHERE code ~ '\.$') AS levels;
            condition.equals := (SELECT array_agg(DISTINCT code) FROM unnest(condition.equals) AS code);
            condition.prefixes := (SELECT array_agg(DISTINCT code) FROM unnest(condition.prefixes) AS code);
        END IF;
        conditions := conditions || condition;
    END LOOP;
    RETURN conditions;
END;
$$;

-- The conditions that an image fails.
CREATE FUNCTION profidb._unmet(image bigint, conditions profidb._condition[]) RETURNS TABLE (field text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT c.field
    FROM unnest(conditions) AS c
    WHERE NOT coalesce(
        (SELECT bool_or((t.value = ANY (c.equals) OR t.value ^@ ANY (c.prefixes)) IS TRUE)
         FROM profidb.terms t WHERE t.image_id = image AND t.field = c.field),
        c.or_absent);
END;

CREATE FUNCTION profidb.filtered(filter jsonb) RETURNS SETOF profidb.images
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT i.*
    FROM profidb.images i
    WHERE (SELECT profidb._conditions(filter) IS NULL)
        OR NOT EXISTS (
            SELECT FROM (SELECT (SELECT profidb._conditions(filter)) AS conditions) AS parsed,
                profidb._unmet(i.id, parsed.conditions)
            OFFSET 0);
END;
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

-- The images that have a value a condition names, once for each such value.
CREATE FUNCTION profidb._holders(condition profidb._condition) RETURNS TABLE (image_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.image_id FROM profidb.terms t WHERE t.field = (condition).field AND t.value = ANY ((condition).equals)
    UNION ALL
    SELECT t.image_id
    FROM unnest((condition).prefixes) AS prefix,
        concat(prefix, U&'\+10FFFF') AS last,
        LATERAL (
            SELECT t.image_id FROM profidb.terms t
            WHERE t.field = (condition).field AND t.value BETWEEN (prefix COLLATE "C") AND (last COLLATE "C")
            OFFSET 0) AS t;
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

-- The eligible images, or NULL as soon as there seem to be more than `most`.
CREATE FUNCTION profidb._eligible(scope profidb._scope, most bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    rarest profidb._condition;
    ids    bigint[];
BEGIN
    IF most IS NOT NULL AND scope.narrowed AND profidb._plainly_more(scope, most) THEN
        RETURN NULL;
    ELSIF scope.conditions IS NOT NULL THEN
        SELECT c.* INTO rarest
        FROM unnest(scope.conditions) AS c
        WHERE NOT c.or_absent
        ORDER BY CASE WHEN cardinality(scope.conditions) > 1
            THEN (SELECT count(*) FROM (SELECT FROM profidb._holders(c) LIMIT most) AS sample) END
        LIMIT 1;
    END IF;

    ids := ARRAY(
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
        LIMIT most + 1);
    IF cardinality(ids) > most THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(SELECT DISTINCT id FROM unnest(ids) AS id ORDER BY id);
END;
$$;
