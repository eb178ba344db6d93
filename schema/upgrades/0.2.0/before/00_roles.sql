-- 0.1.0 kept no list of its roles, so each one's level is read from its rights, and granted again at the end.

DO $$
DECLARE
    tables text[] := ARRAY(SELECT name FROM profidb._upgrade_objects() WHERE ours AND kind = 'table');
    role record;
    lacking text;
BEGIN
    FOR role IN
        WITH rights AS (
            SELECT grantee, concat_ws(' ', privilege_type, relname, attname) AS right, is_grantable
            FROM pg_class c,
                 LATERAL (SELECT NULL::name, c.relacl UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid) AS a (attname, acl),
                 aclexplode(acl)
            WHERE relnamespace = 'profidb'::regnamespace AND relname = ANY (tables) AND grantee <> relowner
        )
        SELECT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS name, grantee, held, passes_on,
               CASE WHEN grantee = 0 THEN NULL
                    WHEN 'INSERT originals' = ANY (held) AND held && '{UPDATE jobs claimed_by, UPDATE jobs}' THEN 'worker'
                    WHEN 'INSERT originals' = ANY (held) THEN 'writer'
                    WHEN 'INSERT jobs content' = ANY (held) THEN 'reader' END AS level
        FROM (SELECT grantee, array_agg(r.right) AS held, bool_or(is_grantable AND r.right !~ '^SELECT') AS passes_on
              FROM rights r GROUP BY grantee) AS roles
    LOOP
        IF role.level IS NULL THEN
            -- A role that was given SELECT by hand could search, and now needs the new tables for that.
            IF role.held @> '{SELECT images, SELECT descriptions, SELECT parts}' THEN
                CALL profidb._upgrade_later(format($grant$
                    DO $new$ DECLARE r record; BEGIN
                        FOR r IN SELECT object, substring(readers FROM '^(SELECT|EXECUTE)') AS privilege FROM profidb.rights LOOP
                            CONTINUE WHEN r.privilege IS NULL
                                OR r.object IN (SELECT identity FROM profidb._upgrade_objects() WHERE ours AND name !~ '^_');
                            EXECUTE format('GRANT %%s ON %%s TO %%s', r.privilege, r.object, %L);
                        END LOOP;
                    END $new$
                $grant$, role.name));
            END IF;
            CONTINUE;
        END IF;

        -- Writers now have fewer rights to the tables that hang on images. Those to images stay as they
        -- are, since they may cover columns that the user added.
        IF NOT role.passes_on THEN
            EXECUTE format('REVOKE INSERT, UPDATE, DELETE ON %s FROM %s',
                (SELECT string_agg(format('profidb.%I', name), ', ') FROM unnest(tables) name WHERE name <> 'images'), role.name);
        END IF;
        CALL profidb._upgrade_later(format('SELECT profidb._grant(%L, %L)', role.name, role.level));

        -- What an administrator took away from the level stays away.
        FOR lacking IN
            SELECT format('%s ON profidb.%I', privilege, on_table)
            FROM (VALUES ('INSERT', 'images', '{INSERT images}'::text[]),
                         ('DELETE', 'images', '{DELETE images}'),
                         ('UPDATE (metadata)', 'images', '{UPDATE images metadata, UPDATE images}'),
                         ('SELECT', 'originals', '{SELECT originals, SELECT originals image_id}')) AS r (privilege, on_table, signs)
            WHERE NOT role.held && signs
            UNION
            SELECT 'EXECUTE ON FUNCTION ' || CASE name WHEN 'remove' THEN identity ELSE format('profidb.%I', name) END
            FROM (SELECT *, bool_or(has_function_privilege(role.grantee, oid, 'EXECUTE')) OVER () AS may_run_some
                  FROM profidb._upgrade_objects() WHERE ours AND kind = 'function' AND name !~ '^_') f
            WHERE may_run_some AND NOT has_function_privilege(role.grantee, oid, 'EXECUTE')
        LOOP
            CALL profidb._upgrade_later(format('REVOKE %s FROM %s', lacking, role.name));
        END LOOP;
    END LOOP;
END
$$;
