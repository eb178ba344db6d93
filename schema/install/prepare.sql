-- Runs before every install or upgrade, in the same transaction.

DO $$
DECLARE
    pgvector record;
BEGIN
    IF current_setting('server_version_num')::integer < 160000 THEN
        RAISE 'profidb needs PostgreSQL 16 or later, and this server is %', current_setting('server_version')
            USING ERRCODE = 'feature_not_supported';
    END IF;
    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE 'profidb needs a UTF8 database, and this one is %', current_setting('server_encoding')
            USING ERRCODE = 'feature_not_supported';
    END IF;

    IF NOT EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'vector') THEN
        IF NOT EXISTS (SELECT FROM pg_catalog.pg_available_extensions WHERE name = 'vector') THEN
            RAISE 'profidb needs pgvector 0.8 or later, which is not installed on this server'
                USING ERRCODE = 'feature_not_supported';
        END IF;
        BEGIN
            CREATE EXTENSION vector;
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE 'profidb needs pgvector: have an administrator run CREATE EXTENSION vector in this database'
                USING ERRCODE = 'insufficient_privilege';
        END;
    END IF;

    SELECT extversion AS version, extnamespace AS schema INTO pgvector
    FROM pg_catalog.pg_extension WHERE extname = 'vector';
    IF string_to_array(substring(pgvector.version FROM '^\d+\.\d+'), '.')::integer[] < '{0,8}' THEN
        RAISE 'profidb needs pgvector 0.8 or later, and this database has %: '
              'install a newer one and run ALTER EXTENSION vector UPDATE', pgvector.version
            USING ERRCODE = 'feature_not_supported';
    END IF;
    IF NOT has_schema_privilege(pgvector.schema, 'USAGE') THEN
        RAISE 'role % needs USAGE on schema %, which holds pgvector', current_user, pgvector.schema::regnamespace
            USING ERRCODE = 'insufficient_privilege';
    END IF;

    -- Not IF NOT EXISTS, which asks for the right to create schemas even when this one was made for us.
    IF to_regnamespace('profidb') IS NULL THEN
        CREATE SCHEMA profidb;
    END IF;

    -- Functions keep this path (SET search_path FROM CURRENT), so the caller's never matters.
    PERFORM set_config('search_path', format('pg_catalog, %s, pg_temp', pgvector.schema::regnamespace), true);
END
$$;
