-- What applications hand to `profidb worker`: images to store, and private images only to search with.

CREATE TABLE profidb.jobs (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    attempts      integer NOT NULL DEFAULT 0,
    claimed_by    integer,  -- the process id of the worker's backend
    claimed_at    timestamptz,
    submitted_at  timestamptz NOT NULL DEFAULT now(),
    failed_at     timestamptz,
    expires_at    timestamptz,
    replace       boolean NOT NULL DEFAULT false,
    submitted_by  text NOT NULL DEFAULT current_user,
    key           text COLLATE "C",  -- NULL for a query image
    metadata      jsonb,
    vetted        jsonb[],  -- under row-level security: the metadata of the images that the submitter may overwrite
    error         text,
    content       bytea STORAGE EXTERNAL,  -- NULL once a query image is described
    description   jsonb,
    CONSTRAINT only_queries_expire CHECK ((key IS NULL) = (expires_at IS NOT NULL))
);
CREATE INDEX jobs_waiting ON profidb.jobs ((key IS NOT NULL), id) WHERE error IS NULL AND description IS NULL;
CREATE INDEX jobs_key ON profidb.jobs (key, id);
CREATE INDEX jobs_expiry ON profidb.jobs (expires_at) WHERE expires_at IS NOT NULL;

CREATE VIEW profidb.queue WITH (security_invoker) AS
SELECT id, key, metadata, replace, attempts, submitted_by, submitted_at
FROM profidb.jobs WHERE key IS NOT NULL AND error IS NULL;
COMMENT ON VIEW profidb.queue IS 'Images that wait for a worker.';

CREATE VIEW profidb.failures WITH (security_invoker) AS
SELECT id, key, metadata, error, attempts, submitted_by, submitted_at, failed_at
FROM profidb.jobs WHERE key IS NOT NULL AND error IS NOT NULL;
COMMENT ON VIEW profidb.failures IS 'Queued images that could not be stored, until their key is stored, retried or removed.';

CREATE VIEW profidb.queries WITH (security_invoker) AS
SELECT id,
       CASE WHEN error IS NOT NULL THEN 'failed' WHEN description IS NOT NULL THEN 'ready' ELSE 'queued' END AS state,
       error, description, submitted_at, expires_at
FROM profidb.jobs WHERE key IS NULL AND submitted_by = current_user AND expires_at > clock_timestamp();
COMMENT ON VIEW profidb.queries IS 'The caller''s own query images.';

-- A trigger, so that the rules also hold for a plain INSERT.
CREATE FUNCTION profidb._admit_job() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    image profidb.images;
    state jsonb;
BEGIN
    IF coalesce(octet_length(NEW.content), 0) = 0 THEN
        RAISE 'the image is empty' USING ERRCODE = 'invalid_parameter_value';
    ELSIF octet_length(NEW.content) > 256 << 20 THEN  -- what a worker would refuse, after loading it
        RAISE 'the image is larger than 256 MiB' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    IF NEW.key IS NOT NULL THEN
        PERFORM profidb._check_entry(NEW.key, NEW.metadata);
        IF NOT has_table_privilege('profidb.images', 'INSERT') THEN
            RAISE 'role % may not add images', current_user USING ERRCODE = 'insufficient_privilege';
        END IF;
    END IF;

    -- The worker stores with its own rights. So try the change with the caller's, after those queued before it,
    -- and take it back. The worker then overwrites only an image in one of the states that were tried.
    IF NEW.key IS NOT NULL AND row_security_active('profidb.images') THEN
        BEGIN
            image := profidb._lock_image(NEW.key);
            NEW.vetted := array_remove(ARRAY[image.metadata], NULL);
            IF image.id IS NOT NULL AND NEW.replace THEN
                PERFORM profidb._delete_image(image);
            END IF;
            FOREACH state IN ARRAY array_append(
                ARRAY(SELECT q.metadata FROM profidb.queue q WHERE q.key = NEW.key ORDER BY q.id), NEW.metadata)
            LOOP
                image.metadata := coalesce(state, image.metadata, '{}');
                INSERT INTO profidb.images (key, metadata, digest) VALUES (NEW.key, image.metadata, '')
                ON CONFLICT (key) DO UPDATE SET metadata = excluded.metadata;
                NEW.vetted := array_append(NEW.vetted, image.metadata);
            END LOOP;
            RAISE SQLSTATE 'PD000';
        EXCEPTION WHEN SQLSTATE 'PD000' THEN
        END;
    END IF;
    NOTIFY profidb_queue;
    RETURN NEW;
END
$$;
CREATE TRIGGER admit BEFORE INSERT ON profidb.jobs FOR EACH ROW EXECUTE FUNCTION profidb._admit_job();

CREATE FUNCTION profidb.enqueue(key text, content bytea, metadata jsonb = NULL, replace boolean = false) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO profidb.jobs (key, content, metadata, replace)
    VALUES (coalesce(key, ''), content, metadata, replace) RETURNING id;
END;
COMMENT ON FUNCTION profidb.enqueue IS 'Queue an image for `profidb worker`, as part of the caller''s transaction.';

CREATE FUNCTION profidb.retry(key text = NULL) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    SELECT pg_notify('profidb_queue', '');
    WITH again AS (
        UPDATE profidb.jobs SET error = NULL, failed_at = NULL, attempts = 0
        WHERE id IN (SELECT j.id FROM profidb.jobs j
                     WHERE j.error IS NOT NULL AND j.key = coalesce(retry.key, j.key) FOR UPDATE SKIP LOCKED)
        RETURNING id
    )
    SELECT count(*) FROM again;
END;
COMMENT ON FUNCTION profidb.retry IS 'Queue a failed image again, or all of them. Gives their number.';

CREATE FUNCTION profidb.submit_query(content bytea, keep interval = '1 hour') RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    submitted bigint;
BEGIN
    IF keep IS NULL OR keep <= '0' OR keep > '7 days' THEN
        RAISE 'keep must be more than 0 and at most 7 days' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    INSERT INTO profidb.jobs (content, expires_at) VALUES (content, clock_timestamp() + keep) RETURNING id INTO submitted;
    RETURN submitted;
END
$$;
COMMENT ON FUNCTION profidb.submit_query IS 'Hand in a private image only to search with. Commit, then call query_description.';

CREATE FUNCTION profidb.query_description(id bigint, wait interval = '30 seconds') RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + coalesce(wait, '0');
    job profidb.queries;
BEGIN
    LOOP
        SELECT * INTO job FROM profidb.queries q WHERE q.id = query_description.id;
        IF NOT FOUND THEN
            RAISE 'query image % is unknown, expired or another role''s', id USING ERRCODE = 'PD001';
        ELSIF job.state = 'ready' THEN
            RETURN job.description;
        ELSIF job.state = 'failed' THEN
            RAISE 'query image % cannot be read: %', id, job.error USING ERRCODE = 'PD004';
        ELSIF job.submitted_at = now() THEN
            RAISE 'query image % is not committed, so no worker can see it', id USING ERRCODE = 'PD003';
        -- A transaction with one snapshot would never see the worker's answer.
        ELSIF clock_timestamp() >= deadline OR current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            RAISE 'query image % is not described yet', id
                USING ERRCODE = 'PD003', HINT = 'Is `profidb worker` running?';
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.query_description IS 'Wait for the description of a query image, to pass to search_by.';
