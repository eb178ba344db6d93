-- Rights that their own files do not declare yet.
DO $$
DECLARE
    d record;
BEGIN
    FOR d IN SELECT * FROM (VALUES
        ('profidb.vectors', 'SELECT profidb._allow(%L, ''SELECT'')')) AS v (object, call)
        WHERE object NOT IN (SELECT r.object FROM profidb.rights r)
          AND CASE WHEN object LIKE 'FUNCTION %' THEN to_regproc(substr(object, 10))::oid ELSE to_regclass(object) END IS NOT NULL
    LOOP
        EXECUTE format(d.call, d.object);
    END LOOP;
END
$$;
