-- Takes down all of the old release but its tables, for the new schema to put up again.
--
-- Public functions, views and types stay, since users' objects and grants hang on them. Until they are
-- replaced, the functions and views are stubs, which hold on to no column and no private function.

DO $$
DECLARE
    object record;
    listed text;
BEGIN
    FOR object IN
        SELECT * FROM profidb._upgrade_objects()
        WHERE ours AND (kind IN ('trigger', 'policy') OR kind IN ('function', 'view') AND name !~ '^_' OR kind = 'table' AND name <> 'images')
    LOOP
        EXECUTE CASE object.kind
            WHEN 'table' THEN format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', object.identity)
            WHEN 'function' THEN format(
                'CREATE OR REPLACE FUNCTION profidb.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
                object.name, pg_get_function_arguments(object.oid), pg_get_function_result(object.oid),
                'BEGIN RAISE ''profidb is being upgraded''; END')
            WHEN 'view' THEN (
                SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s', object.identity, string_agg(
                    format('NULL::%s %s AS %I', format_type(atttypid, atttypmod),
                           'COLLATE ' || nullif(attcollation, 0)::regcollation, attname), ', ' ORDER BY attnum))
                FROM pg_attribute WHERE attrelid = object.oid)
            ELSE format('DROP %s %s', object.kind, object.identity) END;
    END LOOP;

    -- Without CASCADE, so that an object of a user's that calls a private function stops the upgrade.
    FOR object IN SELECT * FROM unnest('{function, view, type}'::text[]) AS kind LOOP
        SELECT string_agg(identity, ', ') INTO listed
        FROM profidb._upgrade_objects() WHERE ours AND kind = object.kind AND name ~ '^_';
        CONTINUE WHEN listed IS NULL;
        EXECUTE format('DROP %s %s', object.kind, listed);
    END LOOP;
END
$$;

CREATE VIEW profidb._upgrade_stubs AS
SELECT oid, proname, pronargs, proargtypes, proacl, prosrc FROM pg_proc
WHERE pronamespace = 'profidb'::regnamespace AND prosrc = 'BEGIN RAISE ''profidb is being upgraded''; END';

-- A function that gains arguments is a new one to PostgreSQL. It takes over the old one's grants, and the
-- old one goes. If a user's view or function is bound to it, it stays under a private name and passes calls on.
CREATE PROCEDURE profidb._upgrade_retire(function_name text)
LANGUAGE plpgsql AS $$
DECLARE
    stub record;
    grantee text;
    private text;
BEGIN
    FOR stub IN
        SELECT s.*, longer.oid::regprocedure AS successor
        FROM profidb._upgrade_stubs s
        JOIN pg_proc longer ON (longer.pronamespace, longer.proname) = ('profidb'::regnamespace, s.proname)
        WHERE s.proname = function_name AND longer.prosrc <> s.prosrc AND longer.pronargs > s.pronargs
          AND (longer.proargtypes::oid[])[0:s.pronargs - 1] = (s.proargtypes::oid[])[0:s.pronargs - 1]
    LOOP
        IF stub.proacl IS NOT NULL THEN
            EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', stub.successor);
            FOR grantee IN
                SELECT coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC') || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END
                FROM aclexplode(stub.proacl) a
            LOOP
                EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %s', stub.successor, grantee);
            END LOOP;
        END IF;
        BEGIN
            EXECUTE format('DROP FUNCTION %s', stub.oid::regprocedure);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            private := format('_%s_%s', function_name, translate((SELECT version_num FROM profidb.revision), '.', '_'));
            EXECUTE format('ALTER FUNCTION %s RENAME TO %I', stub.oid::regprocedure, private);
            EXECUTE format(
                'CREATE OR REPLACE FUNCTION profidb.%I(%s) RETURNS %s LANGUAGE sql AS %L',
                private, pg_get_function_arguments(stub.oid), pg_get_function_result(stub.oid),
                format('SELECT * FROM profidb.%I(%s)', function_name,
                       (SELECT string_agg('$' || n, ', ') FROM generate_series(1, stub.pronargs) n)));
        END;
    END LOOP;
END
$$;
