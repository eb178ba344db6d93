-- Matters: a client's mark, with the searches made for it and a shortlist. A matter keeps its own copy of the mark.

CREATE TABLE profidb.matters (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        text NOT NULL,
    client      text,
    note        text,
    words       text,
    nice        integer[] NOT NULL DEFAULT '{}',
    key         text COLLATE "C",  -- the stored mark that it was copied from, which its searches leave out
    content     bytea STORAGE EXTERNAL,
    crop        real[],
    digest      bytea GENERATED ALWAYS AS (sha256(content)) STORED,
    description jsonb,             -- NULL for words alone
    metadata    jsonb,
    tenancy     jsonb,
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    created_by  text NOT NULL DEFAULT current_user
);
-- Not unique, or one tenant's name would block and reveal another's. A name is unique among those a caller sees.
CREATE INDEX matters_name ON profidb.matters (name);
COMMENT ON TABLE profidb.matters IS 'Saved clearances. The policies on profidb.images decide who sees them.';
SELECT profidb._belongs_to_tenant('profidb.matters', writers => 'INSERT, UPDATE (name, client, note, words, nice, metadata), DELETE');

-- A matter is named by its name or as '#id'. Gives NULL if the caller sees no such matter.
CREATE FUNCTION profidb._find_matter(matter text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    number bigint := substring(matter FROM '^#([0-9]{1,18})$');
    ids    bigint[] := ARRAY(SELECT m.id FROM profidb.matters m WHERE m.id = number OR m.name = btrim(matter) ORDER BY m.id);
BEGIN
    IF cardinality(ids) > 1 THEN
        PERFORM profidb._refuse('several matters are named %L: choose one of #%s', matter, array_to_string(ids, ', #'));
    END IF;
    RETURN ids[1];
END
$$;

CREATE FUNCTION profidb._matter_id(matter text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := profidb._find_matter(matter);
BEGIN
    IF chosen IS NULL THEN
        RAISE 'there is no matter %', quote_nullable(matter) USING ERRCODE = 'PD001';
    END IF;
    RETURN chosen;
END
$$;

-- Every change to a matter starts here, so that people who work on it at once take turns.
CREATE FUNCTION profidb._lock_matter(matter text) RETURNS profidb.matters
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := profidb._matter_id(matter);
    locked profidb.matters;
BEGIN
    SELECT * INTO locked FROM profidb.matters m WHERE m.id = chosen FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM profidb._matter_id('#' || chosen);  -- it may just have been removed
        RAISE 'row-level security forbids changing the matter %', quote_literal(matter) USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN locked;
END
$$;

-- The name, trimmed. No other session can take it before this transaction ends.
CREATE FUNCTION profidb._free_matter_name(given text) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    given := btrim(given);
    IF coalesce(given, '') !~ '\S' OR length(given) > 500 OR given ~ '^#[0-9]+$' THEN
        PERFORM profidb._refuse('a matter needs a name of 1 to 500 characters, other than # and a number');
    END IF;
    PERFORM pg_advisory_xact_lock(hashtextextended('profidb.matter ' || (hashtext(given) & 255), 0));
    IF EXISTS (SELECT FROM profidb.matters m WHERE m.name = given) THEN
        RAISE 'there is already a matter named %', quote_literal(given) USING ERRCODE = 'PD005';
    END IF;
    RETURN given;
END
$$;

CREATE FUNCTION profidb._matter_classes(nice integer[]) RETURNS integer[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF (1 <= ALL (nice) AND 45 >= ALL (nice)) IS NOT TRUE THEN
        PERFORM profidb._refuse('Nice classes run from 1 to 45, and %s do not', nice::text);
    END IF;
    RETURN ARRAY(SELECT DISTINCT unnest(nice) ORDER BY 1);
END
$$;

-- NULL for text that is only white space.
CREATE FUNCTION profidb._unless_blank(given text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN given ~ '\S' THEN given END;

CREATE FUNCTION profidb.create_matter(
    name text, key text = NULL, words text = NULL, nice integer[] = NULL, client text = NULL, note text = NULL,
    metadata jsonb = NULL, description jsonb = NULL, content bytea = NULL, crop real[] = NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    stored  bigint := CASE WHEN key IS NOT NULL THEN profidb._image_id(key) END;
    created bigint;
BEGIN
    IF stored IS NOT NULL THEN
        description := coalesce(description, profidb._description(stored));
        content := coalesce(content, (SELECT o.content FROM profidb.originals o WHERE o.image_id = stored));
        words := coalesce(words, (SELECT i.metadata ->> 'words' FROM profidb.images i WHERE i.id = stored));
        nice := coalesce(nice, ARRAY(
            SELECT t.value::integer FROM profidb.terms t
            WHERE t.image_id = stored AND t.field = 'nice' AND t.value ~ '^(0?[1-9]|[1-3][0-9]|4[0-5])$'));
    END IF;
    content := nullif(content, '');
    words := profidb._unless_blank(words);
    IF description IS NOT NULL THEN
        PERFORM profidb._check_description(description);
    END IF;
    IF content IS NOT NULL AND description IS NULL THEN
        PERFORM profidb._refuse('a picture needs its description, from `profidb describe` or query_description');
    ELSIF content IS NULL AND (description ? 'parts') IS NOT TRUE THEN
        description := NULL;
    END IF;
    IF description IS NULL AND words IS NULL THEN
        PERFORM profidb._refuse('a matter needs the client''s mark: a picture, a stored mark or words');
    END IF;

    INSERT INTO profidb.matters AS m (name, client, note, words, nice, key, content, crop, description, metadata)
    VALUES (profidb._free_matter_name(name), profidb._unless_blank(client), profidb._unless_blank(note), words,
        profidb._matter_classes(coalesce(nice, '{}')), key, content, crop, description, metadata)
    RETURNING m.id INTO created;
    RETURN created;
END
$$;
COMMENT ON FUNCTION profidb.create_matter IS 'Open a matter for a stored mark, words, or a described picture. Gives its id.';

CREATE FUNCTION profidb.update_matter(
    matter text, name text = NULL, client text = NULL, note text = NULL, words text = NULL, nice integer[] = NULL,
    metadata jsonb = NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    was profidb.matters := profidb._lock_matter(matter);
BEGIN
    words := profidb._unless_blank(coalesce(words, was.words));
    IF words IS NULL AND was.description IS NULL THEN
        PERFORM profidb._refuse('the mark of the matter %L is its words, so it must keep some', was.name);
    END IF;
    name := CASE WHEN btrim(name) <> was.name THEN profidb._free_matter_name(name) ELSE was.name END;
    UPDATE profidb.matters m
    SET name = name, words = words, nice = profidb._matter_classes(coalesce(nice, m.nice)),
        client = profidb._unless_blank(coalesce(client, m.client)), note = profidb._unless_blank(coalesce(note, m.note)),
        metadata = coalesce(metadata, m.metadata)
    WHERE m.id = was.id;
    RETURN was.id;
END
$$;
COMMENT ON FUNCTION profidb.update_matter IS 'Change what is given, and give the matter''s id. An empty text clears a field.';

CREATE FUNCTION profidb.remove_matter(matter text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    chosen bigint := profidb._find_matter(matter);
BEGIN
    IF chosen IS NULL THEN
        RETURN false;
    END IF;
    PERFORM profidb._lock_matter('#' || chosen);
    DELETE FROM profidb.matters m WHERE m.id = chosen;
    RETURN true;
END
$$;
COMMENT ON FUNCTION profidb.remove_matter IS 'Delete a matter with its searches and shortlist. False if there was none.';

CREATE FUNCTION profidb.matter_description(matter text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(m.description, '{}')
        || CASE WHEN m.words IS NULL THEN '{}' ELSE jsonb_build_object('channels',
            coalesce(m.description -> 'channels', '{}') || (profidb.words_description(m.words) -> 'channels')) END
        || jsonb_strip_nulls(jsonb_build_object('except', m.key))
    FROM profidb._matter_id(matter) AS chosen LEFT JOIN profidb.matters m ON m.id = chosen);
COMMENT ON FUNCTION profidb.matter_description IS 'A matter''s mark with its words, as search_by and watch_by take it.';
