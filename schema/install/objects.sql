-- Everything in the schema, whoever made it. `kind` and `identity` are what DROP and ALTER take.
SELECT CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'S' THEN 'sequence'
                    WHEN 'f' THEN 'foreign table' ELSE 'table' END AS kind,
       format('profidb.%I', relname) AS identity, relname::text AS name, oid, relowner AS owner
FROM pg_class WHERE relnamespace = 'profidb'::regnamespace AND relkind IN ('r', 'p', 'v', 'm', 'S', 'f')
UNION ALL
SELECT CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END,
       format('profidb.%I(%s)', proname, oidvectortypes(proargtypes)), proname, oid, proowner
FROM pg_proc WHERE pronamespace = 'profidb'::regnamespace
UNION ALL
SELECT 'type', format('profidb.%I', typname), typname, oid, typowner
FROM pg_type t
WHERE typnamespace = 'profidb'::regnamespace  -- but not those that come with a table or another type
  AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (t.tableoid, t.oid, 'i'))
UNION ALL
SELECT 'trigger', format('%I ON profidb.%I', tgname, relname), tgname, t.oid, relowner
FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid
WHERE relnamespace = 'profidb'::regnamespace AND NOT tgisinternal
UNION ALL
SELECT 'policy', format('%I ON profidb.%I', polname, relname), polname, p.oid, relowner
FROM pg_policy p JOIN pg_class c ON c.oid = polrelid
WHERE relnamespace = 'profidb'::regnamespace
