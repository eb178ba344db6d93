-- Metadata in the form that filters match, kept by triggers on profidb.images. Unlike jsonb operators,
-- comparisons of text and numbers use an index under row-level security.
--
-- These tables have no foreign keys: checking one for each term would cost as much as storing it.

CREATE TABLE profidb.terms (
    image_id bigint NOT NULL,
    field    text COLLATE "C" NOT NULL,
    value    text COLLATE "C" NOT NULL,
    number   double precision,
    PRIMARY KEY (image_id, field, value)
);
CREATE INDEX terms_value ON profidb.terms (field, value);
CREATE INDEX terms_number ON profidb.terms (field, number) WHERE number IS NOT NULL;
COMMENT ON TABLE profidb.terms IS 'Derived from images.metadata by a trigger.';

-- Longer terms, such as lists of goods, are shortened in profidb.terms, which keeps its indexes small.
CREATE FUNCTION profidb._term_length() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 64;

CREATE TABLE profidb.long_terms (
    image_id bigint NOT NULL,
    field    text COLLATE "C" NOT NULL,
    terms    text[] STORAGE EXTERNAL COLLATE "C" NOT NULL,  -- compressing would slow loads and searches
    PRIMARY KEY (image_id, field)
);
COMMENT ON TABLE profidb.long_terms IS 'The terms that are shortened in profidb.terms, in full.';

-- Images with dates and numbers in the same fields form a group. There are few groups, so the images that a
-- range leaves out for lack of a value can be counted without looking at each.
CREATE TABLE profidb.field_groups (
    image_id    bigint PRIMARY KEY,
    field_group bigint NOT NULL  -- a hash of those fields
);
CREATE INDEX field_groups_members ON profidb.field_groups (field_group);

SELECT profidb._belongs_to(derived, writers => NULL)
FROM unnest('{profidb.terms, profidb.long_terms, profidb.field_groups}'::regclass[]) AS derived;

CREATE FUNCTION profidb._unusual_terms(field text, typed text) RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    days daterange;
BEGIN
    IF profidb._field_type(field) IN ('classes', 'design') THEN
        RETURN (profidb._read_codes(field, typed)).codes;
    ELSIF profidb._field_type(field) = 'date' THEN
        days := (profidb._read_date(typed)).days;
        RETURN ARRAY[profidb._fold(typed)] || CASE WHEN upper(days) - lower(days) = 1 THEN ARRAY[profidb._iso(lower(days))] END;
    -- A "class" may be any label, but a list of numbers in it also counts as each of them.
    ELSIF field ~* '^(class(es?)?|klassen?|clases?)$' AND profidb._plain_digits(left(typed, 1000)) ~ '^[0-9 ,;/|&-]+$' THEN
        RETURN normalize(typed) || (profidb._read_codes('nice', typed)).codes;
    END IF;
    RETURN ARRAY[normalize(typed)];
END;
$$;

-- The terms of one value, before shortening. Values that are in their usual form already take the quick way.
CREATE FUNCTION profidb._terms(field text, typed text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN profidb._field_type(field) = 'text' THEN ARRAY[profidb._fold(btrim(typed))]
    WHEN CASE profidb._field_type(field)
        WHEN 'date' THEN octet_length(typed) = 10 AND profidb._is_date(typed)
        WHEN 'classes' THEN typed COLLATE "C" ~ '^[1-9][0-9]?$'
        WHEN 'design' THEN typed COLLATE "C" ~ '^[0-9][0-9]\.[0-9][0-9]\.[0-9][0-9]$'
        ELSE octet_length(typed) = length(typed) AND lower(field COLLATE "C") NOT LIKE '_las%' END THEN ARRAY[typed]
    ELSE profidb._unusual_terms(field, typed)
END;

-- Brings the three tables in line with these images, whether new, changed or removed.
CREATE FUNCTION profidb._write_terms(ids bigint[]) RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off  -- a plan made while the tables are empty must still be good after a big load
SET enable_bitmapscan = off
SET work_mem = '16MB'
SET jit = off
AS $$
BEGIN
    DELETE FROM profidb.terms WHERE image_id = ANY (ids);
    DELETE FROM profidb.long_terms WHERE image_id = ANY (ids);
    DELETE FROM profidb.field_groups WHERE image_id = ANY (ids);

    -- OFFSET 0 has each step worked out once, however often the next one names it.
    WITH entries AS (
        SELECT id, jsonb_each(metadata) AS entry FROM profidb.images WHERE id = ANY (ids)
    ), members AS (
        SELECT id, profidb._field((entry).key) COLLATE "C" AS field, profidb._members((entry).value) AS member FROM entries
    ), texts AS (
        SELECT id, field, profidb._value_text(member) AS typed FROM members WHERE member <> 'null' OFFSET 0
    ), whole AS MATERIALIZED (
        SELECT id, field, unnest(profidb._terms(field, typed)) COLLATE "C" AS term FROM texts
    ), long AS (
        INSERT INTO profidb.long_terms (image_id, field, terms)
        SELECT id, field, array_agg(term) FROM whole WHERE length(term) > profidb._term_length() GROUP BY id, field
    ), written AS (
        INSERT INTO profidb.terms (image_id, field, value, number)
        SELECT id, field, value, profidb._number(field, value)
        FROM (SELECT DISTINCT id, field, profidb._shortened(term, profidb._term_length()) AS value FROM whole ORDER BY 1, 2, 3) AS t
        RETURNING image_id, CASE WHEN number IS NOT NULL THEN hashtextextended(field, 1)
            WHEN profidb._is_date(value) THEN hashtextextended(field, 2) END AS hash
    )
    INSERT INTO profidb.field_groups (image_id, field_group)
    SELECT image_id, bit_xor(hash)
    FROM (
        SELECT image_id, hash FROM written WHERE hash IS NOT NULL
        UNION
        SELECT id, 0 FROM profidb.images WHERE id = ANY (ids)) AS ranged
    GROUP BY image_id
    ORDER BY image_id;
END;
$$;

CREATE FUNCTION profidb._keep_terms() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    batch CONSTANT integer := 2000;
    ids bigint[];
BEGIN
    CASE TG_OP
        WHEN 'INSERT' THEN ids := ARRAY(SELECT id FROM new_images);
        WHEN 'DELETE' THEN ids := ARRAY(SELECT id FROM old_images);
        WHEN 'UPDATE' THEN ids := ARRAY(
            SELECT id FROM (SELECT id, metadata FROM new_images EXCEPT SELECT id, metadata FROM old_images) AS changed);
        ELSE TRUNCATE profidb.terms, profidb.long_terms, profidb.field_groups;
    END CASE;
    FOR place IN 1..coalesce(cardinality(ids), 0) BY batch LOOP
        PERFORM profidb._write_terms(ids[place:place + batch - 1]);
    END LOOP;
    RETURN NULL;
END;
$$;

CREATE TRIGGER add_terms AFTER INSERT ON profidb.images REFERENCING NEW TABLE AS new_images
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_terms();
CREATE TRIGGER change_terms AFTER UPDATE ON profidb.images REFERENCING OLD TABLE AS old_images NEW TABLE AS new_images
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_terms();
CREATE TRIGGER remove_terms AFTER DELETE ON profidb.images REFERENCING OLD TABLE AS old_images
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_terms();
CREATE TRIGGER remove_all_terms AFTER TRUNCATE ON profidb.images
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_terms();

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
