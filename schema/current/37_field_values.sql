-- The values that a field has, to offer as someone types and to suggest after a mistake.

-- Distinct terms in order, from `start` on. It hops from each to the next through the index.
CREATE FUNCTION profidb._terms_from(field text, start text, most integer) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE hops (term) AS (
        (SELECT t.value FROM profidb.terms t WHERE t.field = _terms_from.field AND t.value >= start ORDER BY t.value LIMIT 1)
        UNION ALL
        SELECT (SELECT t.value FROM profidb.terms t WHERE t.field = _terms_from.field AND t.value > hops.term ORDER BY t.value LIMIT 1)
        FROM hops WHERE hops.term IS NOT NULL
    )
    SELECT term FROM hops WHERE term IS NOT NULL LIMIT most;
END;

-- All of a field's terms if it has few. Otherwise those that begin as `typed` does, and those that contain it.
CREATE FUNCTION profidb._terms_like(field text, typed text) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    few    CONSTANT integer := 200;
    first  text[] := ARRAY(SELECT profidb._terms_from(field, '', few));
    folded text := profidb._fold(typed);
BEGIN
    RETURN QUERY
    SELECT unnest(first) COLLATE "C"
    UNION
    SELECT profidb._terms_from(field, start, 20)
    FROM (
        SELECT DISTINCT left(spelling, letters)
        FROM unnest(ARRAY[typed, folded, upper(typed), initcap(typed)]) AS spelling,
            unnest(ARRAY[64, 12, 8, 6, 4, 3, 2]) AS letters) AS starts (start)
    WHERE cardinality(first) = few
    UNION
    (SELECT t.value FROM profidb.terms t
     WHERE cardinality(first) = few AND length(typed) > 1 AND t.field = _terms_like.field
        AND strpos(profidb._fold(left(t.value, profidb._term_length())), folded) > 0
     LIMIT 10 * few);
END;
$$;

-- A term as an image's metadata spells it: "Bolt AG" for "bolt ag".
CREATE FUNCTION profidb._spelling(image bigint, field text, term text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce((
    SELECT typed
    FROM profidb.images i, jsonb_each(i.metadata) AS entry, profidb._members(entry.value) AS member,
        profidb._value_text(member) AS typed
    WHERE i.id = image AND profidb._field(entry.key) = field
        AND term = profidb._shortened((profidb._terms(field, typed))[1], profidb._term_length())
        AND coalesce(profidb._field_type(field), 'text') = 'text'
    LIMIT 1), term);

CREATE FUNCTION profidb.field_values(field text, typed text DEFAULT '', most integer DEFAULT 10)
RETURNS TABLE (value text, heading text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    name   text := profidb._field(field);
    wanted text := profidb._fold(btrim(left(typed, profidb._term_length())));
BEGIN
    IF most < 0 THEN
        PERFORM profidb._refuse('the number of values must be 0 or more, not %s', most::text);
    END IF;
    -- Codes come from their list, since a category or division is a filter's value too.
    IF profidb._field_type(name) = 'design' THEN
        RETURN QUERY
        SELECT h.code::text, h.heading FROM profidb.headings h
        WHERE h.field = name AND CASE WHEN wanted ~ '[b-z]'
            THEN h.code IN (SELECT f.code FROM profidb.find_codes(wanted) f WHERE f.field = name)
                OR length(wanted) > 2 AND strpos(' ' || profidb._fold(h.heading), ' ' || wanted) > 0
            ELSE wanted = '' OR h.code ^@ ANY (ARRAY(SELECT rtrim(profidb._design_codes(wanted || '*'), '*'))) END
        ORDER BY profidb._fold(h.heading) ^@ wanted DESC, CASE WHEN wanted !~ '[b-z]' THEN length(h.code) END, h.code
        LIMIT most;
        RETURN;
    ELSIF name = 'nice' THEN
        wanted := ltrim(wanted, '0');
    END IF;
    RETURN QUERY
    SELECT profidb._spelling(
        (SELECT t.image_id FROM profidb.terms t WHERE t.field = name AND t.value = term LIMIT 1), name, term), NULL
    FROM (
        SELECT term FROM profidb._terms_like(name, btrim(typed)) AS term,
            strpos(profidb._fold(left(term, profidb._term_length())), wanted) AS place
        WHERE place > 0
        ORDER BY place > 1, profidb._number(name, term), term COLLATE "C"
        LIMIT most) AS best;
END;
$$;
COMMENT ON FUNCTION profidb.field_values IS 'Values of a field that contain what was typed, ignoring case and accents.';

-- A value for a message: quoted if it is text, and with its heading if it is a code.
CREATE FUNCTION profidb._in_message(field text, value text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN profidb._field_type(field) = 'design' THEN concat(value, ' (' || profidb.code_heading(field, value) || ')')
    WHEN field = 'nice' OR profidb._number(field, value) IS NOT NULL OR profidb._is_date(value) THEN value
    ELSE '"' || left(value, 80) || CASE WHEN length(value) > 80 THEN '…"' ELSE '"' END
END;

CREATE FUNCTION profidb._condition_in_words(c profidb._condition) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    dated   boolean := c.since IS NOT NULL AND (c.lowest IS NULL OR profidb._field_type(c.field) = 'date');
    values_ text := (
        SELECT string_agg(profidb._in_message(c.field, value), ' or ')
        FROM profidb._members(c.given) AS m, profidb._value_text(m) AS typed,
            unnest(CASE WHEN profidb._field_type(c.field) IN ('classes', 'design')
                THEN ARRAY(SELECT jsonb_array_elements_text(profidb._code_list(c.field, profidb._terms(c.field, typed))))
                ELSE ARRAY[typed] END) AS value
        WHERE m <> 'null' AND NOT profidb._has_operators(m));
    bounds  text := CASE WHEN dated
        THEN concat_ws(' and ', 'on or after ' || nullif(c.since, '0'), 'on or before ' || profidb._iso(nullif(c.before, ':')::date - 1))
        ELSE (
            SELECT string_agg(CASE b.key WHEN '>=' THEN 'at least ' WHEN '>' THEN 'above ' WHEN '<=' THEN 'at most ' ELSE 'below ' END
                || b.value, ' and ' ORDER BY b.key COLLATE "C" DESC)
            FROM profidb._members(c.given) AS m, jsonb_each_text(CASE WHEN profidb._has_operators(m) THEN m - 'contains' END) AS b)
        END;
    pieces  text := (
        SELECT string_agg('"' || profidb._value_text(piece) || '"', ' or ') FROM jsonb_path_query(c.given, 'lax $.contains[*]') AS piece);
BEGIN
    RETURN c.field || ' ' || concat_ws(CASE WHEN c.negated THEN ', and ' ELSE ', or ' END,
        CASE WHEN c.negated THEN 'is not ' ELSE 'is ' END || nullif(concat_ws(' or ', values_, bounds), ''),
        CASE WHEN c.negated THEN 'does not contain ' ELSE 'contains ' END || pieces,
        CASE WHEN c.or_absent AND c.negated THEN 'is not missing' WHEN c.or_absent THEN 'is missing'
            WHEN c.given = '[]' THEN 'is anything' END);
END;
$$;

CREATE FUNCTION profidb.filter_in_words(filter jsonb) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
SET jit = off
RETURN ARRAY(SELECT profidb._condition_in_words(c) FROM profidb._read_filter(filter) AS c);
COMMENT ON FUNCTION profidb.filter_in_words IS 'Each condition of a filter as it was understood, in plain words.';
