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

-- Every name for Nice classes is the field nice, and every name for Vienna codes the field vienna.
-- Manifests know the same names, in profidb/files/headings.py.
CREATE FUNCTION profidb._field(name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    filler CONSTANT text := '(class(es?|i|ifications?|ificazione)?|clas(es?|ificaci.n)|(bild)?klass(en?|ifikation)'
        '|codes?|numbers?|n[or]|d[ei]|e?s|int(l|ernational)?|[0-9 _.()#:-])*';
BEGIN
    IF name !~* 'ni[cz]|ncl|int|vien|wien|vcl|cfe' THEN
        NULL;
    ELSIF name ~* ('^(' || filler || '(vienn[ae]|viena|wien(er)?|vcl|cfe))+' || filler || '$') THEN
        RETURN 'vienna';
    ELSIF name ~* ('^(' || filler || '(nice|nizz?a|ncl|int(l|ernational)?[ _.-]*class))+' || filler || '$') THEN
        RETURN 'nice';
    END IF;
    RETURN profidb._shortened(normalize(name));
END;
$$;

-- Full-width and Arabic digits, and the dashes and commas of other scripts, in ASCII.
CREATE FUNCTION profidb._plain_codes(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN translate(
    normalize(typed, NFKC),
    U&'\0660\0661\0662\0663\0664\0665\0666\0667\0668\0669\06F0\06F1\06F2\06F3\06F4\06F5\06F6\06F7\06F8\06F9'
        || U&'\2010\2013\2014\2212\301C~\3001\060C\30FB',
    '01234567890123456789------,,,');

-- "09; 35-37" gives 9, 35, 36 and 37. A trailing * is kept.
CREATE FUNCTION profidb._nice_classes(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT ltrim(found[1], '0')
    FROM regexp_matches(typed, '[0-9]+\*?', 'g') AS found
    WHERE found[1] !~ '^0+$'
    UNION
    SELECT generate_series(span[1]::integer, span[2]::integer)::text
    FROM regexp_matches(typed, '\m([0-9]{1,2}) *- *([0-9]{1,2})\M', 'g') AS span;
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

-- What else stored codes may mean: "26.1.1, 4" and "26.1.1-4" give 26.01.04, and "26,1,1" gives 26.01.01.
-- Metadata is never refused, so an image is filed under every reading.
CREATE FUNCTION profidb._vienna_readings(typed text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT profidb._vienna_codes(found[1] || number)
    FROM regexp_matches(
            typed, '((?:[0-9]+\.){1,2})([0-9]+(?:(?:[\s,;/+&-]|and)+[0-9]{1,2}(?![0-9*]|\.[0-9]))+)', 'g') AS found,
        profidb._nice_classes(found[2]) AS number
    UNION
    SELECT profidb._vienna_codes(concat_ws('.', found[1], found[2], found[3]))
    FROM regexp_matches(
        typed, '(?<![0-9.])([0-9]{1,2})[, ] ?([0-9]{1,2})(?:[, ] ?([0-9]{1,2}))?(?![0-9.])', 'g') AS found;
END;

-- A field's values as text: itself, or the members of a list.
CREATE FUNCTION profidb._texts(given jsonb) RETURNS TABLE (typed text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT CASE jsonb_typeof(item) WHEN 'number' THEN trim_scale(item::numeric)::text ELSE normalize(item #>> '{}') END
    FROM jsonb_path_query(given, 'lax $[*]') AS item
    WHERE item <> 'null';
END;

-- The terms of one field's value, before shortening. Null, an empty list and a blank list of codes have none.
-- `field` is as _field gives it.
CREATE FUNCTION profidb._terms(field text, given jsonb, stored boolean) RETURNS SETOF text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    typed text;
BEGIN
    FOR typed IN SELECT * FROM profidb._texts(given) LOOP
        IF field NOT IN ('nice', 'vienna') THEN
            RETURN NEXT typed;
            -- A "class" may be any label, but a list of numbers in it also counts as each of them.
            IF field ~* '^(class(es?)?|klassen?|clases?)$' AND profidb._plain_codes(typed) ~ '^[0-9\s,;/|&-]+$' THEN
                RETURN QUERY SELECT * FROM profidb._nice_classes(profidb._plain_codes(typed));
            END IF;
            CONTINUE;
        END IF;
        typed := profidb._plain_codes(typed);
        IF typed !~ '[1-9]' THEN
            RETURN QUERY SELECT btrim(typed) WHERE typed ~ '\S';
        ELSIF field = 'nice' THEN
            RETURN QUERY SELECT * FROM profidb._nice_classes(typed);
        ELSE
            typed := regexp_replace(typed, '(?<![0-9.])([0-9]+)/([0-9]+)/([0-9]+)(?![0-9.])', '\1.\2.\3', 'g');
            RETURN QUERY SELECT * FROM profidb._vienna_codes(typed);
            IF stored AND typed ~ '[^0-9.]' THEN
                RETURN QUERY SELECT * FROM profidb._vienna_readings(typed);
            END IF;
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
    SELECT NEW.id, name, profidb._shortened(term)
    FROM jsonb_each(NEW.metadata) AS entry, profidb._field(entry.key) AS name,
        profidb._terms(name, entry.value, stored => true) AS term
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
