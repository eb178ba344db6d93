-- Who may do what. Rights go to roles that the administrator names: roles of our own would span every
-- database of a cluster, need CREATEROLE, and be missing wherever a dump is restored.

-- GRANT by anyone else only warns, and would leave the caller believing that it worked.
CREATE FUNCTION profidb._check_owner() RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'profidb.images'::regclass), 'USAGE') THEN
        RAISE 'only the owner of the profidb tables may do this' USING ERRCODE = 'insufficient_privilege';
    END IF;
END
$$;

-- These give a role nothing that it could not do without them. They are granted by name, since some
-- administrators take EXECUTE from PUBLIC.
CREATE FUNCTION profidb._invoker_functions() RETURNS text
LANGUAGE sql STABLE SET search_path FROM CURRENT
RETURN (
    SELECT 'ROUTINE ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
    WHERE pronamespace = 'profidb'::regnamespace AND NOT prosecdef AND pg_has_role(proowner, 'USAGE'));

-- The use of this schema, and of pgvector.
CREATE FUNCTION profidb._grant_usage(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    lacking record;
BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA profidb TO %s', role);
    FOR lacking IN
        SELECT format('USAGE ON SCHEMA %s', extnamespace::regnamespace) AS privilege,
               has_schema_privilege(extnamespace, 'USAGE WITH GRANT OPTION') AS grantable
        FROM pg_extension WHERE extname = 'vector' AND NOT has_schema_privilege(role, extnamespace, 'USAGE')
        UNION ALL
        SELECT format('EXECUTE ON ROUTINE %s', d.objid::regprocedure), has_function_privilege(d.objid, 'EXECUTE WITH GRANT OPTION')
        FROM pg_extension e JOIN pg_depend d ON d.refclassid = 'pg_extension'::regclass AND d.refobjid = e.oid
        WHERE e.extname = 'vector' AND d.classid = 'pg_proc'::regclass AND NOT has_function_privilege(role, d.objid, 'EXECUTE')
    LOOP
        IF NOT lacking.grantable THEN
            RAISE 'role % first needs %, for pgvector', role, lacking.privilege USING ERRCODE = 'insufficient_privilege';
        END IF;
        EXECUTE format('GRANT %s TO %s', lacking.privilege, role);
    END LOOP;
END
$$;

-- The declared rights of a reader, writer or worker. An upgrade calls this too, where role 0 is PUBLIC.
CREATE FUNCTION profidb._grant(role regrole, level text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    rank integer := array_position('{reader, writer, worker}'::text[], level);
    declared record;
BEGIN
    PERFORM profidb._check_owner();
    FOR declared IN
        SELECT object, array_to_string((ARRAY[readers, writers, workers])[:rank], ', ') AS privileges FROM profidb.rights
        UNION ALL
        VALUES (profidb._invoker_functions(), 'EXECUTE')
    LOOP
        CONTINUE WHEN declared.privileges = '';
        EXECUTE format('GRANT %s ON %s TO %s',
            declared.privileges, declared.object, CASE role::oid WHEN 0 THEN 'PUBLIC' ELSE role::text END);
    END LOOP;
END
$$;

CREATE FUNCTION profidb.grant_reader(role regrole) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT profidb._grant(role, 'reader');
    SELECT profidb._grant_usage(role);
END;
COMMENT ON FUNCTION profidb.grant_reader IS 'Let a role search, read, and submit query images.';

CREATE FUNCTION profidb.grant_writer(role regrole) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT profidb._grant(role, 'writer');
    SELECT profidb._grant_usage(role);
END;
COMMENT ON FUNCTION profidb.grant_writer IS 'Let a role read, change images, teach classes, and keep watches and matters.';

CREATE FUNCTION profidb.grant_worker(role regrole) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT profidb._grant(role, 'worker');
    SELECT profidb._grant_usage(role);
END;
COMMENT ON FUNCTION profidb.grant_worker IS 'Let a role write, and run `profidb worker`, which sees everyone''s queued and query images.';

CREATE FUNCTION profidb.revoke_access(role regrole) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    target text;
BEGIN
    PERFORM profidb._check_owner();
    FOR target IN SELECT object FROM profidb.rights UNION ALL VALUES (profidb._invoker_functions()), ('SCHEMA profidb') LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', target, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION profidb.revoke_access IS 'Take back all that grant_reader, grant_writer or grant_worker gave.';
