-- Storing marks.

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
    PERFORM profidb._own_write(true);
    UPDATE profidb.images SET metadata = _set_metadata.metadata WHERE id = image.id;
    PERFORM profidb._own_write(false);
    RETURN true;
END
$$;

-- Stores one entry, whose key is locked. `new_id` is set when the image got a new row, which still needs its
-- original and description. A new picture always gets a new row, so that watches see it as a new mark.
CREATE FUNCTION profidb._store_one(entry profidb._entry, job bigint, OUT outcome text, OUT new_id bigint)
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

-- Does what _store_one does for the common cases, in one statement: new keys, and fields alone for stored ones. The key
-- must be in the batch once and not be queued. Other entries get the outcome NULL, and entries with no new row the id 0.
CREATE FUNCTION profidb._store_simple(entries profidb._entry[], direct boolean, OUT outcomes text[], OUT ids bigint[])
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    WITH given AS (
        SELECT e.ordinality, e.key COLLATE "C", e.metadata, e.replace, sha256(coalesce(e.content, '')) AS digest,
            e.description IS NOT NULL AS described, profidb._brings_picture(e.content, e.description) AS picture,
            direct AND count(*) OVER (PARTITION BY e.key COLLATE "C") = 1
                AND NOT EXISTS (SELECT FROM profidb.jobs j WHERE j.key = e.key COLLATE "C" OFFSET 0) AS plain
        FROM unnest(entries) WITH ORDINALITY AS e
    ), added AS (
        INSERT INTO profidb.images AS i (key, metadata, digest)
        SELECT g.key, coalesce(g.metadata, '{}'), g.digest FROM given g
        WHERE g.plain AND g.described AND NOT EXISTS (SELECT FROM profidb.images s WHERE s.key = g.key OFFSET 0)
        ORDER BY g.key
        ON CONFLICT ON CONSTRAINT images_key_key DO NOTHING
        RETURNING i.id, i.key
    ), stored AS (
        SELECT s.id, g.key, merged AS fields, merged <> s.metadata AS differs
        FROM given g,
            LATERAL (SELECT i.id, i.metadata FROM profidb.images i WHERE i.key = g.key FOR NO KEY UPDATE) AS s,
            profidb._merged(s.metadata, g.metadata, g.replace) AS merged
        WHERE g.plain AND NOT g.picture
    ), changed AS (
        UPDATE profidb.images i SET metadata = s.fields FROM stored s WHERE i.id = s.id AND s.differs
    ), placed (key, outcome, id) AS (
        SELECT key, 'added', id FROM added
        UNION ALL
        SELECT key, CASE WHEN differs THEN 'updated' ELSE 'unchanged' END, 0 FROM stored
    )
    SELECT array_agg(p.outcome ORDER BY g.ordinality), array_agg(coalesce(p.id, 0) ORDER BY g.ordinality) INTO outcomes, ids
    FROM given g FULL JOIN placed p ON p.key = g.key;  -- FULL rules out a nested loop, which the planner would choose as it expects few rows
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
    item     record;
    placed   record;
    outcomes text[];
    ids      bigint[];  -- for each entry, the new row that it got and that still lacks its picture, or 0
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

    SELECT * INTO outcomes, ids FROM profidb._store_simple(entries, jobs IS NULL);
    RETURN QUERY
    SELECT e.ordinality, e.key, e.outcome
    FROM unnest(entries, outcomes) WITH ORDINALITY AS e (key, metadata, content, description, replace, outcome)
    WHERE e.outcome IS NOT NULL;

    FOR item IN
        SELECT e.ordinality, e.key, (e.key, e.metadata, e.content, e.description, e.replace IS TRUE)::profidb._entry AS entry
        FROM unnest(entries, outcomes) WITH ORDINALITY AS e (key, metadata, content, description, replace, outcome)
        WHERE e.outcome IS NULL
        ORDER BY e.key COLLATE "C", e.ordinality
    LOOP
        IF item.key = last_new THEN  -- the earlier entry must be fully stored before this one is compared with it
            PERFORM profidb._write_pictures(entries, ids);
            ids := array_fill(0::bigint, ARRAY[cardinality(entries)]);
        END IF;
        placed := profidb._store_one(item.entry, jobs[item.ordinality]);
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

CREATE FUNCTION profidb.store_many_words(keys text[], words text[], metadata jsonb[] = NULL, replace boolean = false)
RETURNS TABLE (key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    IF cardinality(keys) IS DISTINCT FROM cardinality(words) OR cardinality(metadata) <> cardinality(keys) THEN
        PERFORM profidb._refuse('keys, words and metadata must be lists of one length');
    END IF;
    PERFORM profidb._check_entry(e.key, e.fields),
        CASE WHEN coalesce(e.text, '') !~ '\S' THEN profidb._refuse('the word mark %L has no words', e.key) END
    FROM unnest(keys, words, metadata) AS e (key, text, fields);
    RETURN QUERY
    SELECT s.key, s.outcome
    FROM profidb._store(ARRAY(
        -- As for an image, a write that brings no metadata replaces none.
        SELECT (e.key, coalesce(e.fields, '{}') || jsonb_build_object('words', e.text), '', '{}',
                replace AND e.fields IS NOT NULL)::profidb._entry
        FROM unnest(keys, words, metadata) AS e (key, text, fields))) AS s
    ORDER BY s.number;
END
$$;
COMMENT ON FUNCTION profidb.store_many_words IS 'store_words for a batch, many times faster. Gives each outcome, in order.';

CREATE FUNCTION profidb.store_words(key text, words text, metadata jsonb = NULL, replace boolean = false) RETURNS text
LANGUAGE sql
RETURN (SELECT s.outcome FROM profidb.store_many_words(ARRAY[key], ARRAY[words], ARRAY[metadata], replace) s);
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
