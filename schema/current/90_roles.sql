-- Who may do what. Rights go to roles that the administrator names: roles of our own would span every
-- database of a cluster, need CREATEROLE, and be missing wherever a dump is restored.

-- Whatever belongs to an image is visible just when the image is. The first test is made once per query.
DO $$
DECLARE
    child regclass;
BEGIN
    FOR child IN
        SELECT c.oid FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'image_id'
        WHERE c.relnamespace = 'profidb'::regnamespace AND c.relkind = 'r' AND NOT c.relrowsecurity
    LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', child);
        EXECUTE format($policy$
            CREATE POLICY follow_images ON %s USING (
                (SELECT NOT row_security_active('profidb.images'::regclass))
                OR (SELECT true FROM profidb.images i WHERE i.id = image_id))
        $policy$, child);
    END LOOP;
END
$$;

-- GRANT by anyone else only warns, and would leave the caller believing that it worked.
CREATE FUNCTION profidb._check_owner() RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'profidb.images'::regclass), 'USAGE') THEN
        RAISE 'only the owner of the profidb tables may do this' USING ERRCODE = 'insufficient_privilege';
    END IF;
END
$$;

CREATE FUNCTION profidb.grant_reader(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    pgvector regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'vector');
BEGIN
    PERFORM profidb._check_owner();
    EXECUTE format('GRANT USAGE ON SCHEMA profidb TO %s', role);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA profidb TO %s', role);
    EXECUTE format('GRANT INSERT (content, expires_at) ON profidb.jobs TO %s', role);  -- query images
    IF NOT has_schema_privilege(role, pgvector, 'USAGE') THEN
        IF NOT has_schema_privilege(pgvector, 'USAGE WITH GRANT OPTION') THEN
            RAISE 'role % first needs USAGE on schema %, which holds pgvector', role, pgvector
                USING ERRCODE = 'insufficient_privilege';
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA %s TO %s', pgvector, role);
    END IF;
END
$$;
COMMENT ON FUNCTION profidb.grant_reader IS 'Let a role search, read, and submit query images.';

CREATE FUNCTION profidb.grant_writer(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    granted record;
BEGIN
    PERFORM profidb.grant_reader(role);
    -- An image's own rows go with it by cascade, so no writer needs, or gets, the means to take one apart.
    FOR granted IN
        SELECT oid::regclass::text AS target, CASE relname
            WHEN 'images' THEN 'INSERT, UPDATE (metadata), DELETE'
            WHEN 'originals' THEN 'INSERT'
            WHEN 'descriptions' THEN 'INSERT, UPDATE (signature, pcv)'
            WHEN 'objects' THEN 'INSERT, UPDATE (class)'
            WHEN 'parts' THEN 'INSERT'
            WHEN 'staged_descriptions' THEN 'DELETE'  -- teaching makes them stale
            WHEN 'jobs' THEN 'INSERT (key, metadata, replace), UPDATE (error, failed_at, attempts), DELETE'
            ELSE 'INSERT, UPDATE, DELETE' END AS rights
        FROM pg_class
        WHERE relnamespace = 'profidb'::regnamespace AND relkind = 'r'
          AND relname NOT IN ('revision', 'settings', 'deferred_indexes')
        UNION ALL
        SELECT 'FUNCTION ' || oid::regprocedure, 'EXECUTE' FROM pg_proc
        WHERE pronamespace = 'profidb'::regnamespace AND prosecdef AND prorettype <> 'trigger'::regtype
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s', granted.rights, granted.target, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.grant_writer IS 'Let a role read, add, enqueue, update and remove images, and teach classes.';

CREATE FUNCTION profidb.grant_worker(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb.grant_writer(role);
    EXECUTE format('GRANT UPDATE (claimed_by, claimed_at, content, description) ON profidb.jobs TO %s', role);
    EXECUTE format('GRANT EXECUTE ON FUNCTION profidb._claim TO %s', role);
END
$$;
COMMENT ON FUNCTION profidb.grant_worker IS 'Let a role write, and run `profidb worker`, which sees everyone''s queued and query images.';

CREATE FUNCTION profidb.revoke_access(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM profidb._check_owner();
    EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA profidb FROM %s', role);
    EXECUTE format('REVOKE ALL ON ALL ROUTINES IN SCHEMA profidb FROM %s', role);
    EXECUTE format('REVOKE ALL ON SCHEMA profidb FROM %s', role);
END
$$;
COMMENT ON FUNCTION profidb.revoke_access IS 'Take back all that grant_reader, grant_writer or grant_worker gave.';
