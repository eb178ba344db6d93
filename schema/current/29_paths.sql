-- Functions name pgvector's schema in their own search_path. After ALTER EXTENSION vector SET SCHEMA,
-- `profidb migrate` calls this to point them at the new one. Says whether any had to change.
CREATE FUNCTION profidb._follow_pgvector() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    path text := (
        SELECT format('pg_catalog, %s, pg_temp', extnamespace::regnamespace) FROM pg_extension WHERE extname = 'vector');
    stale regprocedure;
BEGIN
    FOR stale IN
        SELECT p.oid FROM pg_proc p, unnest(p.proconfig) AS setting
        WHERE p.pronamespace = 'profidb'::regnamespace
          AND setting LIKE 'search_path=pg_catalog, %, pg_temp' AND setting <> 'search_path=' || path
    LOOP
        EXECUTE format('ALTER ROUTINE %s SET search_path = %s', stale, path);
    END LOOP;
    RETURN FOUND;
END
$$;
