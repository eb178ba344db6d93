-- Runs those of the steps above that this database needs.

DO $choose$
DECLARE
    installed text := 'none';
    steps text;
    message text;
    detail text;
    hint text;
BEGIN
    IF current_setting('profidb.restoring', true) = 'on' THEN
        RETURN;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('profidb migrate'));
    -- Not to_regclass: its cache may predate the migration that this one has just waited for.
    IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'profidb' AND tablename = 'revision') THEN
        SELECT version_num INTO installed FROM profidb.revision;
    END IF;

    steps := current_setting('profidb.steps_from_' || translate(installed, '.', '_'), true);
    IF installed = :'revision' THEN
        PERFORM profidb._follow_pgvector();
    ELSIF steps <> '' THEN
        EXECUTE steps;
    ELSE
        RAISE 'the database''s schema is %, newer than this script''s %: upgrade profidb', installed, :'revision'
            USING ERRCODE = 'feature_not_supported';
    END IF;
EXCEPTION WHEN OTHERS THEN  -- raised anew, or the error would quote all of the steps
    GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = concat_ws(E'\n', message, nullif(detail, ''), nullif(hint, ''));
END
$choose$;
