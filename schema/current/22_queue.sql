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
    tenancy       jsonb,
    words         text,  -- typed, for a query
    subject       text,
    CONSTRAINT only_queries_expire CHECK ((key IS NULL) = (expires_at IS NOT NULL))
);
CREATE INDEX jobs_waiting ON profidb.jobs ((key IS NOT NULL), id) WHERE error IS NULL AND description IS NULL;
CREATE INDEX jobs_key ON profidb.jobs (key, id);
CREATE INDEX jobs_expiry ON profidb.jobs (expires_at) WHERE expires_at IS NOT NULL;

-- A worker is a role that grant_worker named. Only that grants this one column by name, so neither rights to
-- functions nor a GRANT ALL on the table show a role what others have submitted.
CREATE FUNCTION profidb._is_worker() RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT row_security_active('profidb.jobs'::regclass) OR EXISTS (
    SELECT FROM pg_attribute, aclexplode(attacl) AS granted
    WHERE attrelid = 'profidb.jobs'::regclass AND attname = 'claimed_by' AND privilege_type = 'UPDATE'
      AND CASE grantee WHEN 0 THEN true ELSE pg_has_role(grantee, 'USAGE') END);

-- A queued image is judged as the image that it will be. A query image is its submitter's alone, even with no
-- policy, though a role that may read all data must be able to back it up.
SELECT profidb._protect('profidb.jobs',
    format(shared, 'OR (SELECT pg_has_role(''pg_read_all_data'', ''USAGE''))', profidb._tenant_condition('r')),
    format(shared, '', profidb._tenant_condition('r') || ' AND ' || profidb._tenant_condition('a')))
FROM (VALUES ('(SELECT profidb._is_worker()) OR (key IS NOT NULL %s) AND (SELECT profidb._unlimited()) OR %s')) AS v (shared);

SELECT profidb._allow('profidb.jobs',
           readers => 'SELECT, INSERT (content, expires_at, metadata, words, subject)',
           writers => 'INSERT (key, replace, vetted), UPDATE (metadata, error, failed_at, attempts), DELETE',
           workers => 'UPDATE (claimed_by, claimed_at, content, description)'),
       profidb._allow('profidb.queue', readers => 'SELECT'),
       profidb._allow('profidb.failures', readers => 'SELECT'),
       profidb._allow('profidb.queries', readers => 'SELECT');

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
FROM profidb.jobs
WHERE key IS NULL AND expires_at > clock_timestamp()
  AND profidb._admits(tenancy, (SELECT profidb._policy('r')), (SELECT profidb._role()));
COMMENT ON VIEW profidb.queries IS 'The caller''s own query images.';

-- The worker stores with its own rights. So this tries a job with the caller's, after the jobs before it, which
-- leave the metadata `earlier`, and takes it back. `vetted` is the metadata that the caller could thus overwrite.
CREATE FUNCTION profidb._try_job(job profidb.jobs, earlier jsonb[], OUT vetted jsonb[], OUT tried jsonb)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    image profidb.images;
    state jsonb;
    alone jsonb;
BEGIN
    PERFORM profidb._lock_keys(ARRAY[job.key]);
    image := profidb._lock_image(job.key);
    vetted := array_remove(ARRAY[image.metadata], NULL);
    IF image.id IS NOT NULL AND job.replace THEN
        PERFORM profidb._delete_image(image);
    END IF;
    PERFORM profidb._own_write(true);
    FOREACH state IN ARRAY array_append(
        earlier, profidb._merged(coalesce(earlier[cardinality(earlier)], image.metadata), job.metadata, job.replace))
    LOOP
        INSERT INTO profidb.images AS i (key, metadata, digest) VALUES (job.key, state, '')
        ON CONFLICT (key) DO UPDATE SET metadata = excluded.metadata
        RETURNING to_jsonb(i) - '{id, digest}'::text[] INTO tried;
        vetted := array_append(vetted, state);
    END LOOP;
    -- The jobs before it may fail.
    alone := profidb._merged(image.metadata, job.metadata, job.replace);
    IF alone <> state AND profidb._passes(tried || jsonb_build_object('metadata', alone), profidb._policy('a')) THEN
        vetted := array_append(vetted, alone);
    END IF;
    RAISE SQLSTATE 'PD000';
EXCEPTION WHEN SQLSTATE 'PD000' THEN
END
$$;

-- A trigger, so that the rules also hold for a plain INSERT or UPDATE.
CREATE FUNCTION profidb._admit_job() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    image   jsonb;
    earlier jsonb[];
    -- A tenant's job that is restored from an export may overwrite no more than it could before.
    restored jsonb[] := CASE WHEN TG_OP = 'INSERT' AND NEW.vetted IS NOT NULL AND profidb._unlimited() THEN NEW.vetted END;
BEGIN
    IF NEW.content = '' OR NEW.content IS NULL AND (NEW.key IS NOT NULL OR concat(NEW.words, NEW.subject) !~ '\S') THEN
        RAISE 'the image is empty' USING ERRCODE = 'invalid_parameter_value';
    ELSIF octet_length(NEW.content) > 256 << 20 THEN  -- what a worker would refuse, after loading it
        RAISE 'the image is larger than 256 MiB' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    NOTIFY profidb_queue;
    IF NEW.key IS NULL THEN
        NEW.tenancy := profidb._tenancy(NULL, NEW.metadata) || jsonb_build_object('maker', profidb._maker());
        RETURN NEW;
    END IF;

    PERFORM profidb._check_entry(NEW.key, NEW.metadata);
    IF NOT has_table_privilege('profidb.images', 'INSERT') THEN
        RAISE 'role % may not add images', current_user USING ERRCODE = 'insufficient_privilege';
    END IF;
    earlier := ARRAY(
        SELECT j.tenancy #> '{image, metadata}' FROM profidb.jobs j
        WHERE j.key = NEW.key AND j.id < NEW.id AND j.error IS NULL ORDER BY j.id);
    IF row_security_active('profidb.images') THEN
        SELECT * INTO NEW.vetted, image FROM profidb._try_job(NEW, earlier);
    ELSE
        NEW.vetted := NULL;
        image := profidb._stand_in(NEW.key);
        image := image || jsonb_build_object('metadata',
            profidb._merged(coalesce(earlier[cardinality(earlier)], image -> 'metadata'), NEW.metadata, NEW.replace));
    END IF;
    NEW.vetted := coalesce(restored, NEW.vetted);
    NEW.tenancy := jsonb_build_object('image', image);
    RETURN NEW;
END
$$;
CREATE TRIGGER admit BEFORE INSERT OR UPDATE OF metadata ON profidb.jobs FOR EACH ROW EXECUTE FUNCTION profidb._admit_job();

CREATE FUNCTION profidb.enqueue(key text, content bytea, metadata jsonb = NULL, replace boolean = false) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO profidb.jobs (key, content, metadata, replace)
    VALUES (coalesce(key, ''), content, metadata, replace) RETURNING id;
END;
COMMENT ON FUNCTION profidb.enqueue IS 'Queue an image for `profidb worker`, as part of the caller''s transaction.';

-- A job keeps its place among the writes to its key.
CREATE FUNCTION profidb.retry(key text = NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    keys  text[] := ARRAY(SELECT f.key FROM profidb.failures f WHERE f.key = retry.key OR retry.key IS NULL);
    again bigint;
BEGIN
    PERFORM profidb._lock_keys(keys);
    UPDATE profidb.jobs j SET error = NULL, failed_at = NULL, attempts = 0 WHERE j.key = ANY (keys) AND j.error IS NOT NULL;
    GET DIAGNOSTICS again = ROW_COUNT;
    NOTIFY profidb_queue;
    RETURN again;
END
$$;
COMMENT ON FUNCTION profidb.retry IS 'Queue a failed image again, or all of them. Gives their number.';

CREATE FUNCTION profidb.submit_query(
    content bytea = NULL, keep interval = '1 hour', words text = NULL, subject text = NULL, metadata jsonb = NULL)
RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    submitted bigint;
BEGIN
    IF keep IS NULL OR keep <= '0' OR keep > '7 days' THEN
        RAISE 'keep must be more than 0 and at most 7 days' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    INSERT INTO profidb.jobs (content, expires_at, words, subject, metadata)
    VALUES (content, clock_timestamp() + keep, words, subject, metadata) RETURNING id INTO submitted;
    RETURN submitted;
END
$$;
COMMENT ON FUNCTION profidb.submit_query(bytea, interval, text, text, jsonb) IS
    'Hand in a private image, or a typed subject, only to search with. Commit, then call query_description.';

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
        ELSIF clock_timestamp() >= deadline OR profidb._has_one_snapshot() THEN
            RAISE 'query image % is not described yet', id
                USING ERRCODE = 'PD003', HINT = 'Is `profidb worker` running?';
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.query_description IS 'Wait for the description of a query image, to pass to search_by.';
