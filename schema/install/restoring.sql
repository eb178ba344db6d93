-- Begins the extension's script. A dump creates the schema, then the extension, and then the tables itself,
-- so for a dump the script must create nothing. It is known by its preamble's settings and by pg_dump's
-- own wording of the statement.

DO $$
BEGIN
    PERFORM set_config('profidb.restoring', 'on', true)
    WHERE (SELECT count(*) FROM pg_settings WHERE name IN ('row_security', 'xmloption') AND source = 'session') = 2
      AND CASE WHEN statement_timestamp() = transaction_timestamp()
                    AND (SELECT xmin FROM pg_namespace WHERE nspname = 'profidb') = pg_current_xact_id()::xid
               -- The schema is as new as this text, which is either a whole dump or no dump.
               THEN current_query() ~ '\nCREATE TABLE profidb\.revision '
               ELSE current_query() ~ 'CREATE EXTENSION IF NOT EXISTS profidb WITH SCHEMA profidb;' END;
END
$$;
