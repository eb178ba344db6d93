-- The one rule for writes to a key: they take effect in the order in which they were made, queued or not.
--
-- Every writer, the worker too, first locks its keys, in sorted order. A write that overtakes a queued image must
-- not be undone by it later. So a picture cancels the queued one, and new fields are copied into it.
--
-- Plans are cached, and one made for an empty table would go on scanning it during a first load; hence
-- enable_seqscan in these files.

-- Always empty. A row that a transaction has inserted, even if it has deleted it again, makes others that insert
-- the same value wait until it ends. That locks keys which have no image yet, and any number of them, whereas
-- advisory locks run out at a few thousand.
CREATE TABLE profidb.key_locks (
    hash bigint PRIMARY KEY
);
SELECT profidb._allow('profidb.key_locks', readers => 'SELECT', writers => 'INSERT, DELETE');

CREATE FUNCTION profidb._lock_keys(keys text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    hashes bigint[] := ARRAY(
        SELECT hashtextextended(key COLLATE "C", 0) FROM unnest(keys) AS key WHERE key IS NOT NULL
        GROUP BY 1 ORDER BY min(key COLLATE "C"));
BEGIN
    PERFORM pg_advisory_xact_lock_shared(profidb._lessons_lock());  -- teaching changes every image
    INSERT INTO profidb.key_locks SELECT unnest(hashes);
    DELETE FROM profidb.key_locks WHERE hash = ANY (hashes);
END
$$;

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

-- Fields that a write does not mention stay, unless it brings metadata and is asked to replace.
CREATE FUNCTION profidb._merged(stored jsonb, given jsonb, replace boolean) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN replace AND given IS NOT NULL THEN given ELSE coalesce(stored, '{}') || coalesce(given, '{}') END;

CREATE FUNCTION profidb._forbidden(key text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RAISE 'row-level security forbids changing the image %', quote_literal(key) USING ERRCODE = 'insufficient_privilege';
END
$$;

-- The image under a key, locked, or NULL. Locking takes the policy for UPDATE.
CREATE FUNCTION profidb._lock_image(key text) RETURNS profidb.images
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    image profidb.images;
BEGIN
    SELECT * INTO image FROM profidb.images i WHERE i.key = _lock_image.key FOR NO KEY UPDATE;
    IF NOT FOUND AND EXISTS (SELECT FROM profidb.images i WHERE i.key = _lock_image.key) THEN
        PERFORM profidb._forbidden(key);
    END IF;
    RETURN image;
END
$$;

-- Tells the trigger _follow_plain_write to skip the next change to profidb.images: our caller updates the queue itself.
CREATE FUNCTION profidb._own_write(begins boolean) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT set_config('profidb.own_write', CASE WHEN begins THEN 'on' ELSE '' END, true);
END;

CREATE FUNCTION profidb._delete_image(image profidb.images) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM profidb._own_write(true);
    DELETE FROM profidb.images WHERE id = image.id;
    IF NOT FOUND THEN
        PERFORM profidb._forbidden(image.key);
    END IF;
    PERFORM profidb._own_write(false);
END
$$;

-- Whether a job may be applied to an image with this metadata. NULL is no image, so the job would add one.
CREATE FUNCTION profidb._is_vetted(vetted jsonb[], stored jsonb, given jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN vetted IS NULL OR coalesce(stored, given, '{}') = ANY (vetted);

-- After a write of fields alone to an image that had the metadata `before`. The write replaced all fields, or
-- merged `given` and took `removed` away. Queued and failed pictures keep their place, and get that change too.
CREATE FUNCTION profidb._amend_jobs(key text, before jsonb, given jsonb, replace boolean, removed text[] = '{}')
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    job bigint;
BEGIN
    FOR job IN
        SELECT j.id FROM profidb.jobs j
        WHERE j.key = _amend_jobs.key AND given IS NOT NULL AND profidb._is_vetted(j.vetted, before, j.metadata)
        ORDER BY j.id
    LOOP
        UPDATE profidb.jobs j SET metadata = CASE WHEN NOT _amend_jobs.replace THEN (j.metadata || given) - removed END
        WHERE j.id = job;
    END LOOP;
END
$$;

-- For a write that stores a picture under a key, which holds `image` with the picture `held`, or none. Cancels
-- the jobs made before it, and gives the metadata that they would have left. A worker passes its own job.
CREATE FUNCTION profidb._cancel_jobs(
    key text, image profidb.images, held bytea, digest bytea, replace boolean, own_job bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    job record;
    fields jsonb := image.metadata;
BEGIN
    FOR job IN
        SELECT j.id, j.metadata, j.replace, j.vetted, j.error, sha256(j.content) AS digest FROM profidb.jobs j
        WHERE j.key = _cancel_jobs.key AND (own_job IS NULL OR j.id < own_job)
        ORDER BY j.id FOR UPDATE
    LOOP
        -- Two pictures, and nobody asked to replace: the job stays, and fails as a conflict for all to see.
        CONTINUE WHEN job.error IS NULL AND NOT job.replace AND NOT replace AND job.digest <> digest;
        DELETE FROM profidb.jobs WHERE id = job.id;
        -- A job older than the worker's own must have failed, even if it has been retried since, so its fields are ignored.
        IF job.error IS NULL AND own_job IS NULL AND (job.replace OR job.digest = coalesce(held, job.digest))
            AND profidb._is_vetted(job.vetted, fields, job.metadata)
        THEN
            fields := profidb._merged(fields, job.metadata, job.replace);
            held := job.digest;
        END IF;
    END LOOP;
    RETURN fields;
END
$$;
