-- Dropping the vector indexes for a first big load: building one afterwards takes a quarter of the time of
-- inserting into it. These functions run with the owner's rights, since only the owner can drop or build an index.

CREATE TABLE profidb.deferred_indexes (
    name         text PRIMARY KEY,
    on_table     text NOT NULL,
    definition   text NOT NULL,
    loader       integer NOT NULL DEFAULT pg_backend_pid(),
    deferred_at  timestamptz NOT NULL DEFAULT now()
);

CREATE VIEW profidb._vector_indexes WITH (security_invoker) AS
SELECT c.oid, c.relname::text AS name, t.relname::text AS on_table, i.indisvalid AS valid
FROM pg_class c
JOIN pg_index i ON i.indexrelid = c.oid
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_am am ON am.oid = c.relam
WHERE am.amname = 'hnsw' AND c.relnamespace = 'profidb'::regnamespace;

CREATE FUNCTION profidb._defer_indexes(expected bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET row_security = off SET lock_timeout = '100ms' AS $$
DECLARE
    -- Searches among so few make no use of the indexes. A larger collection may be in service, and would
    -- slow down as the load grew.
    nearly_empty CONSTANT integer := 100;
    big_load CONSTANT integer := 200;
    stored bigint;
    index record;
BEGIN
    SELECT count(*) INTO stored FROM (SELECT FROM profidb.images LIMIT nearly_empty) AS few;
    IF stored >= nearly_empty OR expected < big_load THEN
        RETURN false;
    END IF;
    LOCK TABLE profidb.deferred_indexes IN EXCLUSIVE MODE;
    FOR index IN SELECT * FROM profidb._vector_indexes LOOP
        INSERT INTO profidb.deferred_indexes (name, on_table, definition)
        VALUES (index.name, index.on_table, pg_get_indexdef(index.oid))
        ON CONFLICT (name) DO UPDATE SET definition = excluded.definition;
        EXECUTE format('DROP INDEX profidb.%I', index.name);
    END LOOP;
    UPDATE profidb.deferred_indexes SET loader = pg_backend_pid(), deferred_at = now();
    RETURN true;
-- The tables are in use, or row-level security hides their size. The load is only slower for it.
EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
    RETURN false;
END
$$;

-- A graph that outgrows maintenance_work_mem is built many times more slowly.
CREATE FUNCTION profidb._build_memory(on_table regclass) RETURNS text
LANGUAGE sql STABLE
RETURN greatest(
    pg_size_bytes(current_setting('maintenance_work_mem')),
    least(3 * pg_table_size(on_table), pg_size_bytes(current_setting('effective_cache_size')) / 4)) / 1024 || 'kB';

-- Builds the deferred indexes and gives their number. Searches go on meanwhile; writers wait.
CREATE FUNCTION profidb._finish_load(abandoned_only boolean = false) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET client_min_messages = error AS $$
DECLARE
    memory text := current_setting('maintenance_work_mem');
    index profidb.deferred_indexes;
    built integer := 0;
    grown regclass;
BEGIN
    IF EXISTS (
        SELECT FROM profidb.deferred_indexes
        WHERE NOT abandoned_only OR deferred_at < pg_postmaster_start_time()
           OR NOT EXISTS (SELECT FROM pg_stat_get_activity(loader)))
    THEN
        LOCK TABLE profidb.deferred_indexes IN EXCLUSIVE MODE;
        FOR index IN DELETE FROM profidb.deferred_indexes RETURNING * LOOP
            CONTINUE WHEN to_regclass(format('profidb.%I', index.name)) IS NOT NULL;  -- made by hand meanwhile
            PERFORM set_config('maintenance_work_mem', profidb._build_memory(format('profidb.%I', index.on_table)), true);
            EXECUTE index.definition;
            built := built + 1;
        END LOOP;
        PERFORM set_config('maintenance_work_mem', memory, true);
    END IF;

    -- Autovacuum would get to it within minutes, but the first search may come at once.
    FOR grown IN
        SELECT c.oid FROM pg_class c
        WHERE c.relnamespace = 'profidb'::regnamespace AND c.relkind = 'r'
          AND pg_relation_size(c.oid) / current_setting('block_size')::integer
              > CASE WHEN built > 0 THEN 0 ELSE 1.1 * c.relpages + 8 END
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', grown);
    END LOOP;
    RETURN built;
END
$$;

SELECT profidb._allow('profidb.deferred_indexes', readers => 'SELECT'),
       profidb._allow('profidb._vector_indexes', readers => 'SELECT'),
       profidb._allow('FUNCTION profidb._defer_indexes', writers => 'EXECUTE'),
       profidb._allow('FUNCTION profidb._finish_load', writers => 'EXECUTE');
