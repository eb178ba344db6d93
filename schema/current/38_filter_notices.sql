-- What a search says about its filter: why it admits nothing, and what a range leaves out. These functions run
-- with the caller's rights, so they name only values that the caller may see.

CREATE FUNCTION profidb._passing(conditions profidb._condition[], most integer) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN profidb._some_eligible((0, nullif(conditions, '{}'), NULL, true)::profidb._scope, most);

-- Roughly the days since the year 0, for ordering by nearness. Stored text need not be a valid date.
CREATE FUNCTION profidb._day_count(iso text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN iso ~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}'
    THEN left(iso, 4)::integer * 372 + substr(iso, 6, 2)::integer * 31 + substr(iso, 9, 2)::integer END;

-- The values nearest to those that a condition asks for, among the images that meet the `others`.
-- A program may keep its tenants apart with one of those.
CREATE FUNCTION profidb._nearest_values(c profidb._condition, others profidb._condition[]) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    shown  CONSTANT integer := 5;
    -- What was asked for; of a range, its bounds.
    wanted text := rtrim(coalesce(c.equals[1], c.prefixes[1], c.long_prefixes[1], btrim(c.patterns[1], '%'),
        CASE WHEN c.since IS NULL THEN '' WHEN c.since = '0' THEN c.before ELSE c.since END), '.');
    amount double precision := coalesce(profidb._number(c.field, wanted), nullif(c.lowest, '-Infinity'), c.highest);
    sample bigint[] := CASE WHEN others <> '{}' THEN profidb._passing(others, 300) END;
    day    integer := profidb._day_count(wanted || substr('0000-01-01', length(wanted) + 1));
BEGIN
    RETURN (
        WITH known (term) AS (
            SELECT profidb._terms_like(c.field, wanted) COLLATE "C"
            UNION
            (SELECT t.value FROM profidb.terms t WHERE t.field = c.field AND t.value < wanted ORDER BY t.value DESC LIMIT 1)
            UNION
            (SELECT t.value FROM profidb.terms t WHERE t.field = c.field AND t.number < amount ORDER BY t.number DESC LIMIT 1)
            UNION
            (SELECT t.value FROM profidb.terms t WHERE t.field = c.field AND t.number > amount ORDER BY t.number LIMIT 1)
        ), candidates (term, holder) AS (
            SELECT term, NULL FROM known
            UNION ALL
            SELECT t.value, t.image_id FROM profidb.terms t WHERE t.image_id = ANY (sample) AND t.field = c.field
        ), ranked AS (
            SELECT term, min(holder) AS holder, row_number() OVER (ORDER BY
                abs(profidb._day_count(term) - day),
                CASE WHEN profidb._field_type(c.field) IS DISTINCT FROM 'design' THEN abs(profidb._number(c.field, term) - amount) END,
                CASE WHEN profidb._field_type(c.field) = 'design' THEN (left(term, 5) = left(wanted, 5))::integer
                    + (left(term, 2) = left(wanted, 2))::integer END DESC,
                profidb._resemblance(wanted, term) DESC, term) AS rank
            FROM candidates GROUP BY term
        ), held AS (
            SELECT term, coalesce(holder, CASE WHEN rank <= 50 THEN (
                SELECT t.image_id
                FROM (SELECT image_id FROM profidb.terms t WHERE t.field = c.field AND t.value = term LIMIT 500) AS t
                WHERE NOT EXISTS (SELECT FROM profidb._unmet(t.image_id, others) OFFSET 0)
                LIMIT 1) END) AS holder
            FROM (SELECT * FROM ranked ORDER BY rank) AS ranked
            OFFSET 0
        )
        SELECT string_agg(profidb._in_message(c.field, profidb._spelling(holder, c.field, term)), ', ')
        FROM (SELECT * FROM held WHERE holder IS NOT NULL LIMIT shown) AS nearest);
END;
$$;

-- For a filter that admits nothing: the entries to blame.
CREATE FUNCTION profidb._why_none(conditions profidb._condition[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    -- The places of the conditions that admit nothing even alone.
    hopeless integer[] := ARRAY(
        SELECT n FROM generate_subscripts(conditions, 1) AS n
        WHERE cardinality(conditions) = 1 OR profidb._passing(conditions[n:n], 1) = '{}');
    others   profidb._condition[];
    blamed   boolean := false;
BEGIN
    FOR place IN 1..cardinality(conditions) LOOP
        CONTINUE WHEN hopeless <> '{}' AND place <> ALL (hopeless);
        -- A second mistake in a record's field must not hide the suggestions for the first.
        others := ARRAY(
            SELECT conditions[n] FROM generate_subscripts(conditions, 1) AS n
            WHERE n <> place AND (n <> ALL (hopeless) OR profidb._field_type((conditions[n]).field) IS NULL));
        CONTINUE WHEN hopeless = '{}' AND profidb._passing(others, 1) = '{}';
        blamed := true;
        RETURN NEXT coalesce(
            'the filter admits nothing: ' || profidb._unknown_field((conditions[place]).field),
            format('the filter admits nothing: %s no mark whose %s%s',
                CASE WHEN hopeless = '{}' THEN 'its other entries leave' ELSE 'there is' END,
                profidb._condition_in_words(conditions[place]),
                '; the nearest values are ' || profidb._nearest_values(conditions[place], others)));
    END LOOP;
    IF NOT blamed THEN
        RETURN NEXT 'the filter admits nothing: each entry admits some marks, but no mark meets them all: '
            || (SELECT string_agg(profidb._condition_in_words(c), '; ') FROM unnest(conditions) AS c);
    END IF;
END;
$$;

-- How many images have nothing that a range could be held against. One image speaks for its whole group.
CREATE FUNCTION profidb._lacking(c profidb._condition) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN (
        WITH RECURSIVE groups AS (
            (SELECT * FROM profidb.field_groups ORDER BY field_group LIMIT 1)
            UNION ALL
            SELECT next.* FROM groups, LATERAL (
                SELECT * FROM profidb.field_groups g WHERE g.field_group > groups.field_group ORDER BY g.field_group LIMIT 1) AS next
        )
        SELECT coalesce(sum((SELECT count(*) FROM profidb.field_groups g WHERE g.field_group = groups.field_group)), 0)
        FROM groups
        WHERE NOT EXISTS (
            SELECT FROM profidb.terms t
            WHERE t.image_id = groups.image_id AND t.field = c.field
                AND (c.since IS NOT NULL AND profidb._is_date(t.value) OR c.lowest IS NOT NULL AND t.number IS NOT NULL)
            OFFSET 0));
END;
$$;

-- Raises the notices. `matches` is the number of matches that the search gave.
CREATE FUNCTION profidb._explain_filter(filter jsonb, matches integer) RETURNS void
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    conditions profidb._condition[];
    message    text;
BEGIN
    IF filter IS NULL OR matches > 0 AND filter::text !~ '[<>≥≤]' THEN
        RETURN;
    END IF;
    conditions := ARRAY(SELECT c FROM profidb._read_filter(filter) AS c);
    IF matches = 0 AND conditions <> '{}' AND EXISTS (SELECT FROM profidb.images) AND profidb._passing(conditions, 1) = '{}' THEN
        FOR message IN SELECT profidb._why_none(conditions) LOOP
            RAISE NOTICE '%', message;
        END LOOP;
    END IF;
    FOR message IN
        SELECT DISTINCT format('%s no %s in "%s", and the range leaves %s out',
            to_char(lacking, 'FM999,999,999,999') || CASE lacking WHEN 1 THEN ' mark has' ELSE ' marks have' END,
            CASE WHEN c.since IS NULL THEN 'number' WHEN c.lowest IS NULL OR profidb._field_type(c.field) = 'date' THEN 'date'
                ELSE 'number or date' END,
            c.field, CASE lacking WHEN 1 THEN 'it' ELSE 'them' END)
        FROM (
            SELECT c.*, profidb._lacking(c) AS lacking FROM unnest(conditions) AS c
            WHERE (c.since IS NOT NULL OR c.lowest IS NOT NULL) AND NOT c.or_absent AND NOT c.negated
            OFFSET 0) AS c
        WHERE lacking > 0
    LOOP
        RAISE NOTICE '%', message;
    END LOOP;
END;
$$;
