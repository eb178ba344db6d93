-- Metadata as searchable terms. Stored values and filters pass through the same functions, so that they
-- meet however each was typed. Unlike jsonb operators, text comparisons use an index under row-level security.

CREATE TABLE profidb.terms (
    image_id bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    field    text COLLATE "C" NOT NULL,
    value    text COLLATE "C" NOT NULL,
    PRIMARY KEY (image_id, field, value)
);
CREATE INDEX terms_value ON profidb.terms (field, value);
COMMENT ON TABLE profidb.terms IS 'Derived from images.metadata by a trigger.';

-- A field and a value of this many four-byte characters still fit one index entry.
CREATE FUNCTION profidb._term_length() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 200;

CREATE FUNCTION profidb._shortened(term text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN length(term) <= profidb._term_length() THEN term
    ELSE left(term, profidb._term_length()) || encode(sha256(convert_to(term, 'UTF8')), 'base64')
END;

CREATE FUNCTION profidb._field(name text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN name ~* '^(nice|vienna)$' THEN lower(name COLLATE "C") ELSE profidb._shortened(name) END;

-- "09; 35-37" gives 9, 35, 36 and 37. A trailing * is kept.
CREATE FUNCTION profidb._nice_classes(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ltrim(found[1], '0')
    FROM regexp_matches(typed, '[0-9]+\*?', 'g') AS found
    WHERE found[1] !~ '^0+$'
    UNION
    SELECT generate_series(span[1]::integer, span[2]::integer)::text
    FROM regexp_matches(typed, '\m([0-9]{1,2}) *[-\u2013] *([0-9]{1,2})\M', 'g') AS span;
END;

-- "A26.1.1, 270501" gives 26.01.01 and 27.05.01. A trailing * is kept, and since "26.1*" may mean
-- division 1 or divisions 10 to 19, it gives both.
CREATE FUNCTION profidb._vienna_codes(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT regexp_replace(code, '\m([0-9])\M' || reading, '0\1', 'g')
    FROM regexp_matches(typed, '([0-9]+(?:[.-][0-9]+){0,2})(\.?\*)?', 'g') AS found,
        regexp_replace(translate(found[1], '-', '.'), '^([0-9]{1,2})([0-9]{2})([0-9]{2})$', '\1.\2.\3') AS dotted,
        concat(dotted, right(found[2], 1)) AS code,
        unnest(CASE found[2] WHEN '*' THEN ARRAY['', '(?!\*)'] ELSE ARRAY[''] END) AS reading;
END;

-- The terms of one field's value, before shortening. Null, an empty list and a blank list of codes have none.
CREATE FUNCTION profidb._terms(field text, given jsonb) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    typed text;
BEGIN
    FOR typed IN
        SELECT CASE jsonb_typeof(item) WHEN 'number' THEN trim_scale(item::numeric)::text ELSE item #>> '{}' END
        FROM jsonb_path_query(given, 'lax $[*]') AS item
        WHERE item <> 'null'
    LOOP
        IF field !~* '^(nice([ _-]?class(es)?)?|vienna([ _-]?(codes?|class(es)?))?)$' THEN
            RETURN NEXT typed;
        ELSIF typed !~ '[1-9]' THEN
            RETURN QUERY SELECT btrim(typed) WHERE typed ~ '\S';
        ELSIF field ~* '^nice' THEN
            RETURN QUERY SELECT * FROM profidb._nice_classes(typed);
        ELSE
            RETURN QUERY SELECT * FROM profidb._vienna_codes(typed);
        END IF;
    END LOOP;
END;
$$;

CREATE FUNCTION profidb._keep_terms() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off  -- a plan made while the table is empty must still be good after a big load
AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        DELETE FROM profidb.terms WHERE image_id = NEW.id;
    END IF;
    INSERT INTO profidb.terms (image_id, field, value)
    SELECT NEW.id, profidb._field(entry.key), profidb._shortened(term)
    FROM jsonb_each(NEW.metadata) AS entry, profidb._terms(entry.key, entry.value) AS term
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END;
$$;

CREATE TRIGGER add_terms AFTER INSERT ON profidb.images
    FOR EACH ROW WHEN (NEW.metadata <> '{}') EXECUTE FUNCTION profidb._keep_terms();
CREATE TRIGGER change_terms AFTER UPDATE ON profidb.images
    FOR EACH ROW WHEN (NEW.metadata <> OLD.metadata) EXECUTE FUNCTION profidb._keep_terms();

-- Hops from each field to the next through the index.
CREATE FUNCTION profidb.fields() RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE hops (field) AS (
        (SELECT t.field FROM profidb.terms t ORDER BY t.field LIMIT 1)
        UNION ALL
        SELECT (SELECT t.field FROM profidb.terms t WHERE t.field > hops.field ORDER BY t.field LIMIT 1)
        FROM hops WHERE hops.field IS NOT NULL
    )
    SELECT field FROM hops WHERE field IS NOT NULL;
END;
COMMENT ON FUNCTION profidb.fields IS 'The metadata fields that a filter can name.';
