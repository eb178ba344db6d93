-- Adding, updating and removing images.
--
-- Writers cannot deadlock because all lock in one order: jobs by id, then images by key, then the rows that
-- images share. Plans are cached, and one made for an empty table would go on scanning it during a first
-- load; hence enable_seqscan.

CREATE FUNCTION profidb._check_entry(key text, metadata jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    -- A B-tree entry holds 2,704 bytes.
    IF key IS NULL OR octet_length(key) NOT BETWEEN 1 AND 2000 THEN
        RAISE 'a key must have 1 to 2,000 bytes' USING ERRCODE = 'invalid_parameter_value';
    ELSIF jsonb_typeof(metadata) <> 'object' THEN
        RAISE 'metadata must be a JSON object, and that of % is of type %', quote_literal(key), jsonb_typeof(metadata)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
END
$$;

CREATE FUNCTION profidb._forbidden(key text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'row-level security forbids changing the image %', quote_literal(key) USING ERRCODE = 'insufficient_privilege';
END
$$;

-- The image under a key, locked, or NULL. One that is replaced while we wait has a new row, so look again.
CREATE FUNCTION profidb._lock_image(key text) RETURNS profidb.images
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    image profidb.images;
    seen bigint;
    missed bigint;
BEGIN
    LOOP
        SELECT i.id INTO seen FROM profidb.images i WHERE i.key = _lock_image.key;
        IF NOT FOUND THEN
            RETURN NULL;
        ELSIF seen = missed THEN
            PERFORM profidb._forbidden(key);
        END IF;
        SELECT * INTO image FROM profidb.images WHERE id = seen FOR UPDATE;
        IF FOUND THEN
            RETURN image;
        END IF;
        missed := seen;
    END LOOP;
END
$$;

CREATE FUNCTION profidb._delete_image(image profidb.images) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    DELETE FROM profidb.images WHERE id = image.id;
    IF NOT FOUND THEN
        PERFORM profidb._forbidden(image.key);
    END IF;
END
$$;

CREATE FUNCTION profidb._set_metadata(image profidb.images, metadata jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF metadata IS NULL OR metadata = image.metadata THEN
        RETURN false;
    END IF;
    UPDATE profidb.images SET metadata = _set_metadata.metadata WHERE id = image.id;
    RETURN true;
END
$$;

-- Whether a description brings objects of the user's own that the stored image does not have.
CREATE FUNCTION profidb._supplies_other_objects(description json, stored jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (description ->> 'supplied')::boolean AND (
    NOT (stored ->> 'supplied')::boolean
    OR ARRAY(SELECT o FROM json_to_recordset(description -> 'objects') AS o (class text, outline real[]))::text
    <> ARRAY(SELECT o FROM jsonb_to_recordset(stored -> 'objects') AS o (class text, outline real[]))::text);

-- Settles one key. `new_id` is set when the image got a new row, which still needs its original and description.
CREATE FUNCTION profidb._place(
    entry_key text, metadata jsonb, content bytea, description json, replace boolean, vetted jsonb[],
    OUT outcome text, OUT new_id bigint)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    sum bytea := sha256(coalesce(content, ''));
    image profidb.images;
    rival boolean := false;
BEGIN
    PERFORM profidb._check_entry(entry_key, metadata);
    IF coalesce(content, '') = '' AND (description ->> 'supplied') <> 'true' THEN
        RAISE 'the image % has neither bytes nor supplied objects', quote_literal(entry_key)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;

    LOOP
        image := profidb._lock_image(entry_key);
        EXIT WHEN image.id IS NOT NULL;
        IF description IS NULL THEN
            outcome := 'missing';
            RETURN;
        ELSIF rival AND row_security_active('profidb.images') THEN
            outcome := 'conflict';  -- with an image that the caller may not see
            RETURN;
        END IF;
        INSERT INTO profidb.images (key, metadata, digest) VALUES (entry_key, coalesce(metadata, '{}'), sum)
        ON CONFLICT (key) DO NOTHING RETURNING id, 'added' INTO new_id, outcome;
        IF FOUND THEN
            RETURN;
        END IF;
        rival := true;
    END LOOP;

    IF image.metadata <> ALL (vetted) THEN
        outcome := 'forbidden';
    ELSIF description IS NULL AND content IS NULL
        OR sum = image.digest AND profidb._supplies_other_objects(description, profidb._description(image.id)) IS NOT TRUE
    THEN
        outcome := CASE WHEN profidb._set_metadata(image, metadata) THEN 'updated' ELSE 'unchanged' END;
    -- New objects for the same pixels are an update, as new metadata is.
    ELSIF description IS NOT NULL AND (replace OR sum = image.digest AND content <> '') THEN
        PERFORM profidb._delete_image(image);
        INSERT INTO profidb.images (key, metadata, digest) VALUES (entry_key, coalesce(metadata, image.metadata), sum)
        RETURNING id, 'updated' INTO new_id, outcome;
    ELSE
        outcome := 'conflict';
    END IF;
END
$$;

CREATE TYPE profidb._entry AS (key text, metadata jsonb, content bytea, description json, replace boolean);

-- The one way in for images. Entries for one key apply in their order. A worker passes the entries' jobs.
CREATE FUNCTION profidb._store(entries profidb._entry[], jobs bigint[] = NULL)
RETURNS TABLE (number bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    entry record;
    placed record;
    stored text[] := '{}';
    ids bigint[] := '{}';
    descriptions json[] := '{}';
    last_new text;
    vetted jsonb[];
BEGIN
    FOR entry IN
        SELECT * FROM unnest(entries) WITH ORDINALITY AS e ORDER BY e.key COLLATE "C", e.ordinality
    LOOP
        IF entry.key = last_new THEN  -- the earlier entry must be whole before this one is compared with it
            PERFORM profidb._write_descriptions(ids, descriptions);
            ids := '{}';
            descriptions := '{}';
        END IF;
        IF jobs IS NOT NULL THEN
            vetted := (SELECT j.vetted FROM profidb.jobs j WHERE j.id = jobs[entry.ordinality]);
        END IF;
        placed := profidb._place(entry.key, entry.metadata, entry.content, entry.description, entry.replace, vetted);
        IF placed.new_id IS NOT NULL THEN
            INSERT INTO profidb.originals SELECT placed.new_id, entry.content WHERE entry.content <> '';
            ids := ids || placed.new_id;
            descriptions := array_append(descriptions, entry.description);
            last_new := entry.key;
        END IF;
        IF placed.outcome NOT IN ('conflict', 'missing', 'forbidden') THEN
            stored := stored || entry.key;
        END IF;
        number := entry.ordinality;
        key := entry.key;
        outcome := placed.outcome;
        RETURN NEXT;
    END LOOP;
    PERFORM profidb._write_descriptions(ids, descriptions);

    -- Earlier failures are now history. Waiting for one here would break the order of locks.
    DELETE FROM profidb.jobs WHERE id = ANY (ARRAY(
        SELECT j.id FROM profidb.jobs j WHERE j.key = ANY (stored) AND j.error IS NOT NULL FOR UPDATE SKIP LOCKED));
END
$$;

CREATE FUNCTION profidb.store(key text, content bytea, description json, metadata jsonb = NULL, replace boolean = false)
RETURNS text
LANGUAGE sql
RETURN (SELECT s.outcome FROM profidb._store(ARRAY[(key, metadata, content, description, replace)::profidb._entry]) s);
COMMENT ON FUNCTION profidb.store IS 'Store an image that is already described. Gives added, updated, unchanged or conflict.';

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

CREATE FUNCTION profidb.update(key text, metadata jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    image profidb.images := profidb._lock_image(key);
BEGIN
    PERFORM profidb._check_entry(key, coalesce(metadata, 'null'));
    IF image.id IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN profidb._set_metadata(image, metadata);
END
$$;
COMMENT ON FUNCTION profidb.update IS 'Replace an image''s metadata. Says whether it changed.';

CREATE FUNCTION profidb.remove(keys text[]) RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    one record;
    image profidb.images;
    cancelled text[];
BEGIN
    PERFORM profidb._hold_lessons();  -- teaching locks the objects of many images, in an order of its own
    -- Jobs first: if a worker is storing one just now, we wait, and then find its image.
    WITH gone AS (
        DELETE FROM profidb.jobs
        WHERE id = ANY (ARRAY(SELECT id FROM profidb.jobs WHERE key = ANY (keys) ORDER BY id FOR UPDATE))
        RETURNING key
    )
    SELECT array_agg(key) INTO cancelled FROM gone;

    FOR one IN
        SELECT DISTINCT key COLLATE "C" AS key, key IN (SELECT unnest(cancelled)) AS queued FROM unnest(keys) AS key ORDER BY 1
    LOOP
        image := profidb._lock_image(one.key);
        IF image.id IS NOT NULL THEN
            PERFORM profidb._delete_image(image);
        END IF;
        IF image.id IS NOT NULL OR one.queued THEN
            RETURN NEXT one.key;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.remove(text[]) IS 'Remove images, stored, queued or failed. Gives the keys that it found.';

CREATE FUNCTION profidb.remove(key text) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM profidb.remove(ARRAY[key]));
COMMENT ON FUNCTION profidb.remove(text) IS 'Remove an image, stored, queued or failed. Says whether there was one.';
