-- An upgrade ends: what it set aside comes back, and its helpers go.

DO $$
DECLARE
    left_over text := (SELECT string_agg(oid::regprocedure::text, ', ') FROM profidb._upgrade_stubs);
BEGIN
    IF left_over IS NOT NULL THEN  -- public functions that the new release no longer has
        EXECUTE format('DROP FUNCTION %s', left_over);
    END IF;
    SET CONSTRAINTS ALL IMMEDIATE;  -- a table with checks outstanding cannot be altered
    EXECUTE coalesce(current_setting('profidb.upgrade_later', true), '');
    PERFORM set_config('profidb.upgrade_later', '', true);

    DROP ROUTINE profidb._upgrade_objects, profidb._upgrade_later, profidb._upgrade_retire;
    DROP VIEW profidb._upgrade_stubs;
    PERFORM set_config('role', current_setting('profidb.upgraded_by'), true);
END
$$;
