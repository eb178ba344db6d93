-- Adding, updating and removing images.

CREATE TYPE profidb._entry AS (key text, metadata jsonb, content bytea, description json, replace boolean);

-- A picture is bytes, or objects of the user's own. An entry with neither is a word mark, or only brings fields.
CREATE FUNCTION profidb._brings_picture(content bytea, description json) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(content) > 0 THEN true ELSE (description ->> 'supplied' = 'true') IS TRUE END;

CREATE FUNCTION profidb._has_picture(image profidb.images) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (image).digest <> sha256('') OR EXISTS (SELECT FROM profidb.objects WHERE image_id = (image).id);

-- Whether a description brings objects of the user's own that the stored image does not have.
CREATE FUNCTION profidb._supplies_other_objects(description json, image bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE WHEN description ->> 'supplied' = 'true' THEN
    NOT EXISTS (SELECT FROM profidb.descriptions WHERE image_id = image AND supplied)
    OR ARRAY(SELECT (o.class, o.outline) FROM json_to_recordset(description -> 'objects') AS o (class text, outline real[]))
    <> ARRAY(SELECT (o.class, o.outline) FROM profidb.objects o WHERE o.image_id = image ORDER BY o.number)
ELSE false END;

CREATE FUNCTION profidb._set_metadata(image profidb.images, metadata jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF metadata = image.metadata THEN
        RETURN false;
    END IF;
    UPDATE profidb.images SET metadata = _set_metadata.metadata WHERE id = image.id;
    RETURN true;
END
$$;

-- Settles one entry, whose key is locked. `new_id` is set when the image got a new row, which still needs its
-- original and description. A new picture always gets a new row, so that it is an arrival for watches.
CREATE FUNCTION profidb._place(entry profidb._entry, job bigint, OUT outcome text, OUT new_id bigint)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    image   profidb.images := profidb._lock_image(entry.key);
    picture boolean := profidb._brings_picture(entry.content, entry.description);
    sum     bytea := sha256(coalesce(entry.content, ''));
    held    bytea;  -- the digest of the stored picture, if there is one
    same    boolean := image.id IS NOT NULL AND NOT picture;
    fields  jsonb := image.metadata;
BEGIN
    IF job IS NOT NULL THEN
        IF NOT (SELECT profidb._is_vetted(j.vetted, image.metadata, j.metadata) FROM profidb.jobs j WHERE j.id = job) THEN
            outcome := 'forbidden';
            RETURN;
        END IF;
    END IF;
    IF picture AND image.id IS NOT NULL THEN
        held := CASE WHEN profidb._has_picture(image) THEN image.digest END;
        same := sum IS NOT DISTINCT FROM held AND NOT profidb._supplies_other_objects(entry.description, image.id);
    END IF;

    IF NOT same AND entry.description IS NULL THEN
        outcome := CASE WHEN held IS NULL THEN 'missing' ELSE 'conflict' END;
    -- New objects for the same pixels are an update, as new metadata is.
    ELSIF NOT same AND held IS NOT NULL AND NOT (entry.replace OR sum = held AND sum <> sha256('')) THEN
        outcome := 'conflict';
    END IF;
    IF outcome IS NOT NULL THEN
        RETURN;
    ELSIF picture THEN
        fields := profidb._cancel_jobs(entry.key, image, held, sum, entry.replace, job);
    END IF;
    fields := profidb._merged(fields, entry.metadata, entry.replace);

    IF same THEN
        outcome := CASE WHEN profidb._set_metadata(image, fields) THEN 'updated' ELSE 'unchanged' END;
    ELSE
        IF image.id IS NOT NULL THEN
            PERFORM profidb._delete_image(image);
        END IF;
        INSERT INTO profidb.images (key, metadata, digest) VALUES (entry.key, fields, sum)
        ON CONFLICT (key) DO NOTHING RETURNING id INTO new_id;
        -- A conflict here is with an image that the caller may not see.
        outcome := CASE WHEN new_id IS NULL THEN 'conflict' WHEN image.id IS NULL THEN 'added' ELSE 'updated' END;
    END IF;
    IF outcome <> 'conflict' AND NOT picture THEN
        PERFORM profidb._amend_jobs(entry.key, image.metadata, entry.metadata, entry.replace);
    END IF;
END
$$;

-- Gives new rows of profidb.images what their entries bring. `ids` has a place for each entry, with 0 if it got no row.
CREATE FUNCTION profidb._write_pictures(entries profidb._entry[], ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    descriptions json[];
BEGIN
    WITH pictures AS (
        SELECT e.id, e.content, e.description FROM unnest(entries, ids) AS e (key, metadata, content, description, replace, id)
        WHERE e.id <> 0 AND profidb._brings_picture(e.content, e.description)
    ), originals AS (
        INSERT INTO profidb.originals (image_id, content) SELECT id, content FROM pictures WHERE octet_length(content) > 0
    )
    SELECT array_agg(id), array_agg(description) INTO ids, descriptions FROM pictures;
    IF ids IS NOT NULL THEN
        PERFORM profidb._write_descriptions(ids, descriptions);
    END IF;
END
$$;

-- The one way in for marks. Entries for one key apply in their order. A worker passes the entries' jobs.
CREATE FUNCTION profidb._store(entries profidb._entry[], jobs bigint[] = NULL)
RETURNS TABLE (number bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    item    record;
    placed  record;
    ids     bigint[];  -- for each entry, the new row that it got and that is not yet whole, or 0
    last_new text;
BEGIN
    PERFORM profidb._check_entry(e.key, e.metadata) FROM unnest(entries) AS e;
    FOR key IN
        SELECT e.key FROM unnest(entries) AS e
        WHERE NOT profidb._brings_picture(e.content, e.description) AND e.description -> 'parts' IS NOT NULL
    LOOP
        RAISE 'the image % has neither bytes nor supplied objects', quote_literal(key) USING ERRCODE = 'invalid_parameter_value';
    END LOOP;
    PERFORM profidb._lock_keys(ARRAY(SELECT e.key FROM unnest(entries) AS e));

    -- The common case, in one statement: a key that is new, not queued, and in the batch once.
    WITH given AS (
        SELECT e.ordinality, e.key COLLATE "C", e.metadata, sha256(coalesce(e.content, '')) AS digest,
               jobs IS NULL AND e.description IS NOT NULL AND count(*) OVER (PARTITION BY e.key COLLATE "C") = 1 AS plain
        FROM unnest(entries) WITH ORDINALITY AS e
    ), added AS (
        INSERT INTO profidb.images AS i (key, metadata, digest)
        SELECT g.key, coalesce(g.metadata, '{}'), g.digest FROM given g
        WHERE g.plain AND NOT EXISTS (SELECT FROM profidb.images s WHERE s.key = g.key OFFSET 0)
          AND NOT EXISTS (SELECT FROM profidb.jobs j WHERE j.key = g.key OFFSET 0)
        ORDER BY g.key
        ON CONFLICT ON CONSTRAINT images_key_key DO NOTHING
        RETURNING i.id, i.key
    )
    -- FULL rules out a nested loop, which the planner would choose since it expects few rows.
    SELECT array_agg(coalesce(a.id, 0) ORDER BY g.ordinality) INTO ids FROM given g FULL JOIN added a ON a.key = g.key;
    RETURN QUERY SELECT e.ordinality, e.key, 'added' FROM unnest(entries) WITH ORDINALITY AS e WHERE ids[e.ordinality] <> 0;

    FOR item IN
        SELECT e.ordinality, e.key, (e.key, e.metadata, e.content, e.description, e.replace IS TRUE)::profidb._entry AS entry
        FROM unnest(entries) WITH ORDINALITY AS e WHERE ids[e.ordinality] = 0
        ORDER BY e.key COLLATE "C", e.ordinality
    LOOP
        IF item.key = last_new THEN  -- the earlier entry must be whole before this one is compared with it
            PERFORM profidb._write_pictures(entries, ids);
            ids := array_fill(0::bigint, ARRAY[cardinality(entries)]);
        END IF;
        placed := profidb._place(item.entry, jobs[item.ordinality]);
        IF placed.new_id IS NOT NULL THEN
            ids[item.ordinality] := placed.new_id;
            last_new := CASE WHEN profidb._brings_picture((item.entry).content, (item.entry).description) THEN item.key END;
        END IF;
        number := item.ordinality;
        key := item.key;
        outcome := placed.outcome;
        RETURN NEXT;
    END LOOP;
    PERFORM profidb._write_pictures(entries, ids);
END
$$;

CREATE FUNCTION profidb.store(key text, content bytea, description json, metadata jsonb = NULL, replace boolean = false)
RETURNS text
LANGUAGE sql
RETURN (SELECT s.outcome FROM profidb._store(ARRAY[(key, metadata, content, description, replace)::profidb._entry]) s);
COMMENT ON FUNCTION profidb.store IS 'Store an image that is already described. Gives added, updated, unchanged or conflict.';

CREATE FUNCTION profidb.store_words(key text, words text, metadata jsonb = NULL, replace boolean = false) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb._check_entry(key, metadata);
    IF coalesce(words, '') !~ '\S' THEN
        RAISE 'the word mark % has no words', quote_literal(key) USING ERRCODE = 'invalid_parameter_value';
    END IF;
    -- As for an image, a write that brings no metadata replaces none.
    RETURN profidb.store(
        key, '', '{}', coalesce(metadata, '{}') || jsonb_build_object('words', words), replace AND metadata IS NOT NULL);
END
$$;
COMMENT ON FUNCTION profidb.store_words IS 'Store a word mark, or state the words of a stored picture. Needs no worker.';

-- COPY is refused under row-level security, so a batch passes through a temporary table.
CREATE FUNCTION profidb._open_batch() RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CREATE TEMPORARY TABLE profidb_batch (
        number integer GENERATED ALWAYS AS IDENTITY (CACHE 1000),
        key text,
        metadata jsonb,
        content bytea STORAGE EXTERNAL,
        description json STORAGE EXTERNAL
    ) ON COMMIT DROP;
END
$$;

CREATE FUNCTION profidb._store_batch(replace boolean) RETURNS TABLE (number bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM profidb._store(ARRAY(
        SELECT (b.key, b.metadata, b.content, b.description, replace)::profidb._entry
        FROM pg_temp.profidb_batch b ORDER BY b.number)) AS s
    ORDER BY s.number;
    DROP TABLE pg_temp.profidb_batch;
END
$$;

-- `changed` is NULL for a key that has no image.
CREATE FUNCTION profidb._update(keys text[], changes jsonb[], merge boolean) RETURNS TABLE (key text, changed boolean)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    given   jsonb;
    removed text[];
    image   profidb.images;
BEGIN
    PERFORM profidb._lock_keys(keys);
    FOR key, given IN SELECT * FROM unnest(keys, changes) LOOP
        PERFORM profidb._check_entry(key, coalesce(given, 'null'));
        image := profidb._lock_image(key);
        changed := NULL;
        IF image.id IS NOT NULL THEN
            removed := ARRAY(SELECT field.key FROM jsonb_each(given) AS field WHERE merge AND field.value = 'null');
            changed := profidb._set_metadata(image, profidb._merged(image.metadata, given, NOT merge) - removed);
            PERFORM profidb._amend_jobs(key, image.metadata, given, NOT merge, removed);
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

CREATE FUNCTION profidb.update(key text, metadata jsonb, merge boolean = false) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    changed boolean := (SELECT u.changed FROM profidb._update(ARRAY[key], ARRAY[metadata], merge IS TRUE) u);
BEGIN
    IF changed IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN changed;
END
$$;
COMMENT ON FUNCTION profidb.update(text, jsonb, boolean) IS
    'Replace an image''s metadata, or with merge set the given fields and remove those given as null. Says whether it changed.';

CREATE FUNCTION profidb.remove(keys text[]) RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM profidb._lock_keys(keys);
    RETURN QUERY
    WITH cancelled AS (DELETE FROM profidb.jobs WHERE key = ANY (keys) RETURNING key),
         removed AS (DELETE FROM profidb.images WHERE key = ANY (keys) RETURNING key)
    SELECT key FROM cancelled UNION SELECT key FROM removed ORDER BY 1;
    PERFORM profidb._forbidden(key) FROM profidb.images WHERE key = ANY (keys);
END
$$;
COMMENT ON FUNCTION profidb.remove(text[]) IS 'Remove images, stored, queued or failed. Gives the keys that it found.';

CREATE FUNCTION profidb.remove(key text) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM profidb.remove(ARRAY[key]));
COMMENT ON FUNCTION profidb.remove(text) IS 'Remove an image, stored, queued or failed. Says whether there was one.';
