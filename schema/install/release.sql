-- Ends the extension's script. What an extension owns, pg_dump leaves out (rows, policies, owners, added
-- indexes) and DROP EXTENSION deletes. So it gives up the tables, and with them the functions that they
-- depend on or that depend on them.

DO $$
DECLARE
    member record;
BEGIN
    PERFORM set_config('profidb.restoring', '', true);
    LOOP
        -- One at a time, since releasing a table also releases its types.
        SELECT o.type, o.identity INTO member
        FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) AS o
        WHERE d.deptype = 'e' AND d.refclassid = 'pg_extension'::regclass
          AND d.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'profidb')
        ORDER BY d.classid = 'pg_type'::regclass, o.identity LIKE '%[]'
        LIMIT 1;
        EXIT WHEN NOT FOUND;
        EXECUTE format('ALTER EXTENSION profidb DROP %s %s', replace(member.type, 'composite ', ''), member.identity);
    END LOOP;
END
$$;
