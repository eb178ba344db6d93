-- Begins the extension's script. A dump creates the schema, then the extension, and then the tables itself,
-- so for a dump the script must create nothing. It is known by its preamble's settings and by pg_dump's
-- own wording of the statement.

DO $$
BEGIN
    PERFORM set_config('profidb.restoring', 'on', true)
    WHERE (SELECT count(*) FROM pg_settings WHERE name IN ('row_security', 'xmloption') AND source = 'session') = 2
      AND current_query() ~ 'CREATE EXTENSION IF NOT EXISTS profidb WITH SCHEMA profidb;';
END
$$;
