-- Filters as people type them, such as filed>=2020. They become the JSON form, which the next file reads.

-- The values after = or !=.
CREATE FUNCTION profidb._typed_values(field text, typed text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    pieces text[] := ARRAY(SELECT btrim(piece) FROM string_to_table(typed, ',') AS piece WHERE btrim(piece) <> '');
    absent jsonb := CASE WHEN 'null' = ANY (pieces) THEN '[null]' ELSE '[]' END;
    read   record;
BEGIN
    IF absent <> '[]' THEN
        pieces := array_remove(pieces, 'null');
        typed := array_to_string(pieces, ',');
    END IF;
    IF profidb._field_type(field) IN ('classes', 'design') THEN
        -- In one piece, since what a number means depends on what stands before it.
        read := profidb._read_codes(field, typed);
        RETURN CASE WHEN read.fault IS NULL THEN profidb._code_list(field, read.codes) ELSE jsonb_build_array(typed) END || absent;
    ELSIF profidb._field_type(field) = 'date' AND (profidb._read_date(typed)).days IS NOT NULL THEN
        pieces := ARRAY[typed];  -- March 1, 2020
    -- "Acme, Inc." may be one value or two, and a filter that is too narrow hides conflicts: admit both.
    ELSIF cardinality(pieces) > 1 AND field NOT IN ('status', 'kind', 'office') THEN
        pieces := pieces || typed;
    END IF;
    RETURN to_jsonb(pieces) || absent;
END;
$$;

-- One typed entry as a JSON object.
CREATE FUNCTION profidb._typed_entry(typed text) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    hit      text[] := regexp_match(typed, '^([^=<>!~≥≤≠]+)([<>!=]=|=[<>]|<>|!~|[=<>~≥≤≠])(.*)$');
    name     text := btrim(hit[1]);
    operator text := CASE
        WHEN hit[2] IN ('≥', '=>') THEN '>=' WHEN hit[2] IN ('≤', '=<') THEN '<='
        WHEN hit[2] IN ('≠', '<>') THEN '!=' WHEN hit[2] = '==' THEN '=' ELSE hit[2] END;
    rest     text := btrim(hit[3]);
    absent   boolean := operator NOT IN ('=', '!=') AND rest ~ ', *null$';
    ends     text[] := regexp_match(rest, '^([^,]+?) *(?:\.\.|(?<=^[0-9]{4} ?)[-–](?= ?[0-9]{4}$))(?!\.) *([^,]+?)$');
    given    jsonb;
BEGIN
    IF ltrim(typed) LIKE '{%' THEN
        IF NOT pg_input_is_valid(typed, 'jsonb') THEN
            PERFORM profidb._refuse('the filter %L is not valid JSON: %s', typed, (pg_input_error_info(typed, 'jsonb')).detail);
        END IF;
        RETURN typed::jsonb;
    ELSIF hit IS NULL OR name = '' THEN
        PERFORM profidb._refuse(
            'a filter must be a JSON object or an entry such as nice=9,42, filed>=2020, status!=dead or owner~acme, not %L', typed);
    ELSIF absent THEN
        rest := regexp_replace(rest, ' *, *null$', '');
    END IF;

    IF left(rest, 1) IN ('[', '"') AND pg_input_is_valid(rest, 'jsonb') THEN
        given := rest::jsonb;
    ELSIF rest ~ '^[“„«][^“”«»]+[”“»]$' THEN  -- pasted from a word processor
        given := to_jsonb(btrim(substr(rest, 2, length(rest) - 2)));
    ELSIF operator IN ('=', '!=') AND ends IS NOT NULL AND profidb._field_type(profidb._field(name)) = 'date' THEN
        given := jsonb_build_object('>=', ends[1], '<=', ends[2]);
    ELSIF operator IN ('=', '!=') THEN
        given := profidb._typed_values(profidb._field(name), rest);
    ELSIF operator IN ('~', '!~') THEN
        -- A company's legal form is no alternative of its own: "Inc" would be found in most names.
        given := to_jsonb(ARRAY(
            SELECT btrim(piece)
            FROM regexp_split_to_table(
                rest, ',(?! *(inc|ltd|limited|l\.?l?\.?[cp]|plc|co|corp|gmbh|ag|[bn]\.?v|s\.? ?[al]u?)\M)', 'i') AS piece
            WHERE btrim(piece) <> ''));
    ELSE
        given := to_jsonb(rest);
    END IF;
    IF given IN ('[]', '""') AND rest <> '""' THEN
        PERFORM profidb._refuse('the filter gives no value for "%s"', name);
    END IF;

    given := CASE operator
        WHEN '=' THEN given
        WHEN '!=' THEN jsonb_build_object('not', given)
        WHEN '~' THEN jsonb_build_object('contains', given)
        WHEN '!~' THEN jsonb_build_object('not', jsonb_build_object('contains', given))
        ELSE jsonb_build_object(operator, given) END;
    RETURN jsonb_build_object(name, CASE WHEN absent AND operator <> '!~' THEN jsonb_build_array(given, NULL) ELSE given END);
END;
$$;

CREATE FUNCTION profidb._has_operators(given jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN jsonb_typeof(given) = 'object' AND given ?| '{>=, >, <=, <, not, contains}';

-- The entries of a JSON filter. With `keep_missing` each also admits images that lack its field, as `not` always does.
CREATE FUNCTION profidb._filter_entries(filter jsonb, keep_missing boolean) RETURNS TABLE (key text, value jsonb)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT entry.key, CASE
        WHEN NOT keep_missing OR profidb._has_operators(part) AND part ? 'not' OR jsonb_build_array(part) @? 'lax $[*] ? (@ == null)'
        THEN part ELSE '[]' || part || '[null]' END
    FROM jsonb_each(filter) AS entry, LATERAL (
        SELECT entry.value WHERE NOT (keep_missing AND profidb._has_operators(entry.value))
        UNION ALL
        SELECT jsonb_object_agg(o.key, o.value)
        FROM jsonb_each(CASE WHEN keep_missing AND profidb._has_operators(entry.value) THEN entry.value END) AS o
        GROUP BY CASE WHEN o.key IN ('not', 'contains') THEN o.key END
    ) AS parts (part);
END;

-- Entries go into one object where they can. One that cannot, such as a second `contains`, gets an object of its own.
CREATE FUNCTION profidb.parse_filter(filter jsonb, keep_missing boolean DEFAULT false) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    most   CONSTANT integer := 100;
    member jsonb;
    entry  record;
    before jsonb;
    joined jsonb := '{}';
    apart  jsonb := '[]';
BEGIN
    IF filter IS NULL OR filter = 'null' OR jsonb_typeof(filter) = 'object' AND keep_missing IS NOT TRUE THEN
        RETURN nullif(filter, 'null');
    ELSIF jsonb_typeof(filter) = 'array' AND filter -> most IS NOT NULL THEN
        PERFORM profidb._refuse('a filter may have at most %s entries', most::text);
    END IF;
    FOR member IN SELECT profidb._members(filter) LOOP
        IF jsonb_typeof(member) <> 'object' THEN
            member := profidb._typed_entry(coalesce(member #>> '{}', 'null'));
        END IF;
        FOR entry IN SELECT * FROM profidb._filter_entries(member, keep_missing IS TRUE) LOOP
            before := joined -> entry.key;
            IF before IS NULL THEN
                joined[entry.key] := entry.value;
            ELSIF profidb._has_operators(before) AND profidb._has_operators(entry.value) THEN
                IF before ?| ARRAY(SELECT jsonb_object_keys(entry.value)) THEN
                    apart := apart || jsonb_build_object(entry.key, entry.value);
                ELSE
                    joined[entry.key] := before || entry.value;
                END IF;
            ELSIF jsonb_build_array(before, entry.value) @? 'lax $[*] ? (@.type() == "object")' THEN
                apart := apart || jsonb_build_object(entry.key, entry.value);
            ELSE
                PERFORM profidb._refuse('"%s" is given twice; write %1$s=A,B for several values', entry.key);
            END IF;
        END LOOP;
    END LOOP;
    RETURN CASE WHEN apart = '[]' THEN joined ELSE jsonb_build_array(joined) || apart END;
END;
$$;
COMMENT ON FUNCTION profidb.parse_filter IS 'The JSON form of a filter that is typed, such as ["nice=9,42", "filed>=2020"].';
