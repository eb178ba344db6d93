-- The words channel, second part: what is stored. A mark's words are those stated in its metadata, or else those
-- that were read from its picture. Triggers keep the choice, and the index, up to date.

CREATE TABLE profidb.readings (
    image_id bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    text     text NOT NULL,  -- as the description gave it, perhaps corrected
    read     text            -- as OCR read it
);
COMMENT ON TABLE profidb.readings IS 'The lettering of each picture. Stated words take its place.';

CREATE TABLE profidb.words (
    image_id  bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    substance real NOT NULL,
    energy    real NOT NULL,
    stated    boolean NOT NULL,
    was_read  boolean NOT NULL,  -- by OCR, and not corrected since
    spelling  text COLLATE "C" NOT NULL,
    sounds    text[] COLLATE "C" NOT NULL,
    grams     sparsevec STORAGE MAIN NOT NULL,
    text      text NOT NULL,
    entries   integer[] NOT NULL
);
COMMENT ON TABLE profidb.words IS 'The words that each mark is matched by. Derived by triggers.';

-- A B-tree and not GIN: it gives a gram's best marks first, and row-level security does not stop its use.
CREATE TABLE profidb.word_index (
    image_id bigint NOT NULL,
    entry    integer NOT NULL,
    PRIMARY KEY (entry, image_id)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02);  -- vacuumed rows are read from the index alone
COMMENT ON TABLE profidb.word_index IS 'Derived from words by triggers.';

SELECT profidb._belongs_to('profidb.readings', writers => 'INSERT, DELETE'),
       profidb._belongs_to('profidb.words', writers => NULL),
       profidb._belongs_to('profidb.word_index', writers => NULL);

-- A longer query is refused. Of longer stated words, the beginning is matched.
CREATE FUNCTION profidb._longest_words() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1000;

CREATE FUNCTION profidb._stated_words(metadata jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN left(nullif(btrim(CASE jsonb_typeof(metadata -> 'words')
    WHEN 'string' THEN metadata ->> 'words'
    WHEN 'number' THEN metadata ->> 'words'
    WHEN 'array' THEN (SELECT string_agg(word, ' ') FROM jsonb_array_elements_text(metadata -> 'words') AS word)
END, E' \t\r\n'), ''), profidb._longest_words());

-- Gives marks the words `texts`, in place of any that they have.
CREATE FUNCTION profidb._set_words(ids bigint[], texts text[], stated boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM profidb.words WHERE image_id = ANY (ids);
    WITH added AS (
        INSERT INTO profidb.words (image_id, substance, energy, stated, was_read, spelling, sounds, grams, text, entries)
        SELECT id, (w).substance, (w).energy, _set_words.stated,
            NOT _set_words.stated AND EXISTS (SELECT FROM profidb.readings r WHERE r.image_id = id AND r.read = r.text OFFSET 0),
            (w).spelling, (w).sounds, (w).grams, text, (w).entries
        FROM (SELECT id, text, profidb._wording(text) AS w FROM unnest(ids, texts) AS given (id, text) WHERE text <> '' OFFSET 0) AS made
        WHERE (w).energy IS NOT NULL
        RETURNING image_id, entries
    )
    INSERT INTO profidb.word_index (entry, image_id) SELECT DISTINCT unnest(entries), image_id FROM added ORDER BY 1, 2;
END;
$$;

CREATE FUNCTION profidb._state_new_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb._set_words(array_agg(id), array_agg(profidb._stated_words(metadata)), true)
    FROM added WHERE metadata ? 'words' HAVING count(*) > 0;
    RETURN NULL;
END;
$$;

CREATE FUNCTION profidb._restate_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    stated  text := profidb._stated_words(NEW.metadata);
    reading text := (SELECT r.text FROM profidb.readings r WHERE r.image_id = NEW.id);
BEGIN
    PERFORM profidb._set_words(ARRAY[NEW.id], ARRAY[coalesce(stated, reading)], stated IS NOT NULL);
    -- Its stated words had saved reading the picture.
    IF stated IS NULL AND reading IS NULL THEN
        INSERT INTO profidb.pending (image_id, channel)
        SELECT o.image_id, 'words' FROM profidb.originals o WHERE o.image_id = NEW.id
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END;
$$;

CREATE FUNCTION profidb._use_readings() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM profidb._set_words(array_agg(a.image_id), array_agg(a.text), false)
    FROM added a WHERE NOT EXISTS (SELECT FROM profidb.words w WHERE w.image_id = a.image_id AND w.stated OFFSET 0)
    HAVING count(*) > 0;
    RETURN NULL;
END;
$$;

CREATE FUNCTION profidb._unindex_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        TRUNCATE profidb.word_index;
    ELSE
        DELETE FROM profidb.word_index WHERE entry = ANY (OLD.entries) AND image_id = OLD.image_id;
    END IF;
    RETURN NULL;
END;
$$;

-- Or anyone could put them on a table of their own, and so change any mark's words.
REVOKE EXECUTE ON FUNCTION profidb._state_new_words, profidb._restate_words, profidb._use_readings, profidb._unindex_words
FROM PUBLIC;

CREATE TRIGGER add_words AFTER INSERT ON profidb.images REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._state_new_words();
CREATE TRIGGER change_words AFTER UPDATE ON profidb.images
    FOR EACH ROW WHEN (NEW.metadata -> 'words' IS DISTINCT FROM OLD.metadata -> 'words') EXECUTE FUNCTION profidb._restate_words();
CREATE TRIGGER use_readings AFTER INSERT ON profidb.readings REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._use_readings();
CREATE TRIGGER unindex_words AFTER DELETE ON profidb.words
    FOR EACH ROW EXECUTE FUNCTION profidb._unindex_words();
CREATE TRIGGER empty_word_index AFTER TRUNCATE ON profidb.words
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._unindex_words();

CREATE FUNCTION profidb._words_check(given jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN jsonb_typeof(given -> 'text') IS DISTINCT FROM 'string' OR jsonb_typeof(given -> 'read') <> 'string'
        THEN 'its words must be text'
    WHEN greatest(length(given ->> 'text'), length(given ->> 'read')) > profidb._longest_words()
        THEN 'words may have ' || profidb._longest_words()::text || ' characters at most'
END;

-- A description that only repeats the stated words is not kept, so that the picture is read if they are taken away.
CREATE FUNCTION profidb._words_write(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM profidb.readings WHERE image_id = ANY (ids);
    INSERT INTO profidb.readings (image_id, text, read)
    SELECT id, fields ->> 'text', fields ->> 'read' FROM unnest(ids, descriptions) AS given (id, fields)
    WHERE fields -> 'read' IS NOT NULL OR NOT EXISTS (SELECT FROM profidb.words w WHERE w.image_id = id AND w.stated OFFSET 0);
END;
$$;

-- `read` is left out where stated words take its place.
CREATE FUNCTION profidb._words_read(image bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(
    (SELECT jsonb_build_object('text', w.text) FROM profidb.words w WHERE w.image_id = image AND w.stated),
    (SELECT jsonb_strip_nulls(jsonb_build_object('text', r.text, 'read', r.read)) FROM profidb.readings r WHERE r.image_id = image));
