-- Reads a filter into conditions on terms. A mistake is an error here, so that it never reads as "no conflicts".

-- An image meets a condition if any of its terms for the field meets any of the tests.
CREATE TYPE profidb._condition AS (
    field         text COLLATE "C",
    equals        text[] COLLATE "C",
    prefixes      text[] COLLATE "C",
    long_prefixes text[] COLLATE "C",  -- longer than a term, so they are tested on profidb.long_terms
    patterns      text[] COLLATE "C",  -- for LIKE, from `contains`
    since         text COLLATE "C",    -- a range of ISO dates: from this one, and before the next
    before        text COLLATE "C",
    lowest        double precision,    -- a range of numbers, both included
    highest       double precision,
    or_absent     boolean,             -- an image without the field meets it too
    negated       boolean,             -- the opposite of all the above
    given         jsonb                -- what the filter said, for messages
);

-- A bound such as 2020 is both a number and a year, and each stored value is compared with its like.
CREATE FUNCTION profidb._with_range(c profidb._condition, bounds jsonb) RETURNS profidb._condition
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    bound   record;
    read    record;
    number  double precision;
    dates   boolean := true;
    numbers boolean := true;
BEGIN
    IF c.since IS NOT NULL OR c.lowest IS NOT NULL THEN
        PERFORM profidb._refuse('the filter for "%s" may have only one range', c.field);
    ELSIF profidb._field_type(c.field) = 'design' THEN
        PERFORM profidb._refuse('"%s" has no ranges; a category or division, such as 26.01, stands for all that is under it', c.field);
    END IF;
    SELECT '0', ':', '-Infinity', 'Infinity' INTO c.since, c.before, c.lowest, c.highest;  -- ':' sorts after the digits

    FOR bound IN SELECT key AS operator, btrim(profidb._value_text(value)) AS typed FROM jsonb_each(bounds) LOOP
        read := profidb._read_date(bound.typed);
        number := profidb._number(c.field, bound.typed);
        -- 2020.5 is a number, though in a date field it is a month.
        IF number <> trunc(number) AND read.days IS NOT NULL AND profidb._field_type(c.field) IS DISTINCT FROM 'date' THEN
            read.days := NULL;
        END IF;
        dates := dates AND read.days IS NOT NULL;
        numbers := numbers AND number IS NOT NULL;
        IF NOT dates AND NOT numbers THEN
            PERFORM profidb._refuse('the filter for "%s" has %s "%s": %s', c.field, bound.operator, bound.typed,
                coalesce(read.doubt, 'a range takes numbers, or dates such as 2020, 2020-03 or 2020-03-31'));
        END IF;
        -- The factor moves a number to its next neighbour, which leaves the bound itself out.
        CASE bound.operator
            WHEN '>=' THEN
                c.since := greatest(c.since, profidb._iso(lower(read.days)));
                c.lowest := greatest(c.lowest, number);
            WHEN '>' THEN
                c.since := greatest(c.since, profidb._iso(upper(read.days)));
                c.lowest := greatest(c.lowest, number + abs(number) * 2e-16 + 1e-300);
            WHEN '<=' THEN
                c.before := least(c.before, profidb._iso(upper(read.days)));
                c.highest := least(c.highest, number);
            WHEN '<' THEN
                c.before := least(c.before, profidb._iso(lower(read.days)));
                c.highest := least(c.highest, number - abs(number) * 2e-16 - 1e-300);
        END CASE;
    END LOOP;
    IF NOT dates THEN
        SELECT NULL, NULL INTO c.since, c.before;
    ELSIF NOT numbers THEN
        SELECT NULL, NULL INTO c.lowest, c.highest;
    END IF;
    RETURN c;
END;
$$;

-- The terms that one value of a filter asks for. Those that end in * are prefixes.
CREATE FUNCTION profidb._wanted_terms(field text, member jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    typed text := profidb._value_text(member);
    read  record;
BEGIN
    IF jsonb_typeof(member) = 'object' AND NOT EXISTS (
        SELECT FROM profidb.terms t WHERE t.field = _wanted_terms.field AND t.value >= '{' AND t.value < '|')
    THEN
        PERFORM profidb._refuse('the filter for "%s" has %s: the operators are >=, >, <=, <, not and contains', field, typed);
    ELSIF profidb._field_type(field) IN ('classes', 'design') THEN
        read := profidb._read_codes(field, typed);
        IF read.fault IS NOT NULL THEN
            PERFORM profidb._refuse('the filter for "%s" has "%s": %s%s', field, left(typed, 100), read.fault, (
                SELECT '; headings with these words are ' || string_agg(format('%s (%s)', code, heading), ', ')
                FROM (
                    SELECT f.code, f.heading FROM profidb.find_codes(left(typed, 100)) AS f
                    WHERE f.field = _wanted_terms.field AND typed !~ '[0-9]' LIMIT 5) AS found));
        END IF;
        -- A category or division stands for itself and for all that is under it.
        RETURN read.codes || ARRAY(
            SELECT code || '.*' FROM unnest(read.codes) AS code WHERE field <> 'nice' AND code ~ '^[0-9]+(\.[0-9]+)?$');
    ELSIF profidb._field_type(field) = 'date' THEN
        read := profidb._read_date(typed);
        IF read.doubt IS NOT NULL AND NOT EXISTS (
            SELECT FROM profidb.terms t WHERE t.field = _wanted_terms.field AND t.value = profidb._fold(typed))
        THEN
            PERFORM profidb._refuse('the filter for "%s" has "%s": %s', field, typed, read.doubt);
        END IF;
        -- A year or a month stands for all its days.
        RETURN array_remove(ARRAY[profidb._fold(typed), left(profidb._iso(lower(read.days)), CASE
            WHEN upper(read.days) - lower(read.days) > 31 THEN 5 WHEN upper(read.days) - lower(read.days) > 1 THEN 8 ELSE 10
        END) || '*'], NULL);
    END IF;
    RETURN profidb._terms(field, typed);
END;
$$;

-- `given` is a value, a range, a `contains`, or a list of alternatives.
CREATE FUNCTION profidb._one_condition(field text, given jsonb, negated boolean) RETURNS profidb._condition
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    c      profidb._condition;
    member jsonb;
BEGIN
    SELECT field, jsonb_build_array(given) @? 'lax $[*] ? (@ == null)', negated, given,
        array_agg(profidb._shortened(term, profidb._term_length())) FILTER (WHERE right(term, 1) <> '*'),
        array_agg(left(term, -1)) FILTER (WHERE right(term, 1) = '*' AND length(term) <= profidb._term_length() + 1),
        array_agg(left(term, -1)) FILTER (WHERE right(term, 1) = '*' AND length(term) > profidb._term_length() + 1)
    INTO c.field, c.or_absent, c.negated, c.given, c.equals, c.prefixes, c.long_prefixes
    FROM (
        SELECT DISTINCT unnest(profidb._wanted_terms(field, m)) COLLATE "C" AS term
        FROM profidb._members(given) AS m WHERE m <> 'null' AND NOT profidb._has_operators(m)
        ORDER BY term) AS wanted;

    FOR member IN SELECT m FROM profidb._members(given) AS m WHERE profidb._has_operators(m) LOOP
        IF member - '{>=, >, <=, <}'::text[] = '{}' THEN
            c := profidb._with_range(c, member);
        ELSIF member - 'contains' = '{}' THEN
            c.patterns := nullif(c.patterns || ARRAY(
                SELECT '%' || regexp_replace(profidb._fold(profidb._value_text(m)), '[\\%_]', '\\\&', 'g') || '%'
                FROM profidb._members(member -> 'contains') AS m WHERE profidb._value_text(m) <> ''), '{}');
        ELSE
            PERFORM profidb._refuse('the filter for "%s" has %s: %s', field, member::text, CASE
                WHEN member - '{>=, >, <=, <, not, contains}'::text[] <> '{}' THEN 'the operators are >=, >, <=, <, not and contains'
                ELSE 'in a list or under `not`, an object is either a range or a `contains`' END);
        END IF;
    END LOOP;

    IF NOT (c.or_absent OR negated AND given = '[]')
        AND num_nonnulls(c.equals, c.prefixes, c.long_prefixes, c.patterns, c.since, c.lowest) = 0
    THEN
        PERFORM profidb._refuse('the filter gives no value for "%s"', field);
    END IF;
    RETURN c;
END;
$$;

-- The conditions of a filter, whether or not any image has their fields.
CREATE FUNCTION profidb._read_filter(filter jsonb) RETURNS SETOF profidb._condition
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    entry record;
BEGIN
    FOR entry IN
        SELECT profidb._field(key) AS field, value FROM profidb._members(profidb.parse_filter(filter)) AS m, jsonb_each(m)
    LOOP
        IF NOT profidb._has_operators(entry.value) THEN
            RETURN NEXT profidb._one_condition(entry.field, entry.value, false);
            CONTINUE;
        END IF;
        IF entry.value - '{not, contains}'::text[] <> '{}' THEN
            RETURN NEXT profidb._one_condition(entry.field, entry.value - '{not, contains}'::text[], false);
        END IF;
        IF entry.value ? 'contains' THEN
            RETURN NEXT profidb._one_condition(entry.field, jsonb_build_object('contains', entry.value -> 'contains'), false);
        END IF;
        IF entry.value ? 'not' THEN
            RETURN NEXT profidb._one_condition(entry.field, entry.value -> 'not', true);
        END IF;
    END LOOP;
END;
$$;

-- The share of their pairs of letters that two texts have in common.
CREATE FUNCTION profidb._resemblance(a text, b text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT 2.0 * count(*) FILTER (WHERE strpos(y, substr(x, n, 2)) > 0) / (length(x) + length(y) - 2)
    FROM (SELECT ' ' || profidb._fold(left(a, 64)) || ' ', ' ' || profidb._fold(left(b, 64)) || ' ' OFFSET 0) AS padded (x, y),
        generate_series(1, length(x) - 1) AS n
    GROUP BY x, y);

-- NULL if some visible image has the field.
CREATE FUNCTION profidb._unknown_field(field text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET enable_seqscan = off
SET jit = off
AS $$
BEGIN
    IF EXISTS (SELECT FROM profidb.terms t WHERE t.field = _unknown_field.field) THEN
        RETURN NULL;
    END IF;
    RETURN format('no image has the field "%s" (%s)', field, (
        SELECT coalesce('there are: ' || string_agg(name, ', '), 'none has any metadata')
        FROM (
            SELECT name FROM (SELECT * FROM profidb.fields() LIMIT 500) AS known (name)
            ORDER BY profidb._resemblance(field, name) DESC, name LIMIT 30) AS nearest));
END;
$$;

-- The conditions of a filter; NULL if it has none. A field that no visible image has is an error.
-- A watch waits for marks that are yet to come, and passes `optional`: the fields that a mark may lack and still
-- pass. Then a condition that admits marks without its field is no error either.
CREATE FUNCTION profidb._conditions(filter jsonb, optional text[] DEFAULT NULL) RETURNS profidb._condition[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    c          profidb._condition;
    conditions profidb._condition[];
    unknown    text;
BEGIN
    FOR c IN SELECT * FROM profidb._read_filter(filter) LOOP
        IF c.field = ANY (optional) AND NOT c.negated THEN
            c.or_absent := true;
        END IF;
        unknown := CASE WHEN optional IS NULL OR c.or_absent = c.negated THEN profidb._unknown_field(c.field) END;
        IF unknown IS NOT NULL THEN
            PERFORM profidb._refuse('%s', unknown);
        END IF;
        conditions := conditions || c;
    END LOOP;
    RETURN conditions;
END;
$$;
