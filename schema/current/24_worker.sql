-- The worker's side of the queue. A claim is committed before the work starts, so an image that kills its
-- worker is still counted, and no transaction stays open during extraction.

CREATE FUNCTION profidb._fail(id bigint, reason text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE profidb.jobs j
    SET error = reason, failed_at = now(), claimed_by = NULL, claimed_at = NULL,
        content = CASE WHEN j.key IS NOT NULL THEN j.content END  -- kept for a retry
    WHERE j.id = _fail.id AND j.description IS NULL;
END;

-- What a client is handed at once, beyond the last image, so that big scans do not fill its memory.
CREATE FUNCTION profidb._batch_bytes() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 32 << 20;

-- A claim ends when its server process does. Behind a pooler that outlives the worker, so a claim also expires.
CREATE FUNCTION profidb._claim(most integer, lease interval = '10 minutes')
RETURNS TABLE (id bigint, key text, content bytea, words text, subject text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
    max_attempts CONSTANT integer := 3;
    job record;
    claimed bigint[] := '{}';
    bytes bigint := 0;
BEGIN
    DELETE FROM profidb.jobs gone WHERE gone.id = ANY (ARRAY(
        SELECT j.id FROM profidb.jobs j WHERE j.expires_at <= now() FOR UPDATE SKIP LOCKED));

    PERFORM pg_stat_clear_snapshot();
    FOR job IN
        SELECT j.id, j.attempts, coalesce(octet_length(j.content), 0) AS bytes FROM profidb.jobs j
        WHERE j.error IS NULL AND j.description IS NULL
          AND (j.claimed_at IS NULL OR j.claimed_at < now() - lease
               OR j.claimed_at < pg_postmaster_start_time()
               OR NOT EXISTS (SELECT FROM pg_stat_get_activity(j.claimed_by)))
          -- OFFSET 0 keeps this a look-up. Statistics from an empty queue would make it a scan for each job.
          AND NOT EXISTS (SELECT FROM profidb.jobs earlier
                          WHERE earlier.key = j.key AND earlier.id < j.id AND earlier.error IS NULL OFFSET 0)
        ORDER BY j.key IS NOT NULL, j.id  -- someone is waiting for each query image
        LIMIT most
        FOR UPDATE OF j SKIP LOCKED
    LOOP
        IF job.attempts >= max_attempts THEN
            PERFORM profidb._fail(job.id, format('the worker stopped %s times while working on this image', job.attempts));
            NOTIFY profidb_queue;
        ELSIF job.attempts = 0 THEN
            claimed := claimed || job.id;
            bytes := bytes + job.bytes;
            EXIT WHEN bytes >= profidb._batch_bytes();
        ELSE
            -- An interrupted job may crash its worker again. It is claimed alone, so as not to use up others' attempts.
            IF claimed = '{}' THEN
                claimed := ARRAY[job.id];
            END IF;
            EXIT;
        END IF;
    END LOOP;

    RETURN QUERY
    UPDATE profidb.jobs j SET attempts = j.attempts + 1, claimed_by = pg_backend_pid(), claimed_at = now()
    WHERE j.id = ANY (claimed)
    RETURNING j.id, j.key, j.content,
        CASE WHEN j.key IS NULL THEN j.words ELSE profidb._merged(
            (SELECT i.metadata FROM profidb.images i WHERE i.key = j.key), j.metadata, j.replace) ->> 'words' END,
        j.subject;
END
$$;

-- Jobs that were cancelled, or finished by another worker, are left out.
CREATE FUNCTION profidb._complete(ids bigint[], descriptions json[]) RETURNS TABLE (id bigint, key text, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    held bigint[];
    jobs bigint[];
    entries profidb._entry[];
BEGIN
    PERFORM profidb._lock_keys(ARRAY(SELECT j.key FROM profidb.jobs j WHERE j.id = ANY (ids)));
    held := ARRAY(
        SELECT j.id FROM profidb.jobs j
        WHERE j.id = ANY (ids) AND j.error IS NULL AND j.description IS NULL ORDER BY j.id FOR UPDATE);

    RETURN QUERY
    UPDATE profidb.jobs j SET description = done.description::jsonb, content = NULL, claimed_by = NULL, claimed_at = NULL
    FROM unnest(ids, descriptions) AS done (id, description)
    WHERE j.id = done.id AND j.id = ANY (held) AND j.key IS NULL
    RETURNING j.id, j.key, 'described';

    SELECT array_agg(j.id ORDER BY j.id),
           array_agg((j.key, j.metadata, j.content, done.description, j.replace)::profidb._entry ORDER BY j.id)
    INTO jobs, entries
    FROM profidb.jobs j JOIN unnest(ids, descriptions) AS done (id, description) ON j.id = done.id
    WHERE j.id = ANY (held) AND j.key IS NOT NULL;

    FOR id, key, outcome IN SELECT jobs[s.number], s.key, s.outcome FROM profidb._store(entries, jobs) s LOOP
        IF outcome = 'conflict' THEN
            PERFORM profidb._fail(id, 'the key holds another image; enqueue with replace => true to replace it');
        ELSIF outcome = 'forbidden' THEN
            PERFORM profidb._fail(id, 'the key was taken or changed after this was enqueued; enqueue it again');
            outcome := 'conflict';
        ELSE
            DELETE FROM profidb.jobs j WHERE j.id = _complete.id;
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

-- For a worker that stops in good order: the attempt does not count.
CREATE FUNCTION profidb._release(ids bigint[]) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE profidb.jobs SET attempts = attempts - 1, claimed_by = NULL, claimed_at = NULL
    WHERE id IN (SELECT j.id FROM profidb.jobs j WHERE j.id = ANY (ids) AND j.claimed_at IS NOT NULL FOR UPDATE SKIP LOCKED);
    SELECT pg_notify('profidb_queue', '');
END;
