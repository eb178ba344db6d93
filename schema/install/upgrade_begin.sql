-- An upgrade begins: it takes the owner's role and the tables' locks, and sets aside what would disturb it.

DO $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = 'profidb.images'::regclass);
BEGIN
    IF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE 'only %, who owns the profidb tables, or a superuser may upgrade them', owner
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    -- Whatever the upgrade creates then belongs to the owner, whoever runs it.
    PERFORM set_config('profidb.upgraded_by', current_setting('role'), true);
    EXECUTE format('SET LOCAL ROLE %s', owner);
END
$$;

-- `ours` tells the objects that the old release made from those that users have put beside them.
-- `taken` says that the new release creates something of that name.
CREATE FUNCTION profidb._upgrade_objects()
RETURNS TABLE (kind text, identity text, name text, oid oid, owner oid, ours boolean, taken boolean)
LANGUAGE sql STABLE AS $$
    SELECT *, :ours,
           CASE WHEN kind IN ('trigger', 'policy') THEN false
                WHEN kind IN ('function', 'procedure', 'aggregate') THEN name = ANY (string_to_array(:'routines', ' '))
                ELSE name = ANY (string_to_array(:'relations', ' ')) END
    FROM (:objects) AS objects
$$;

-- Keeps a statement to run when the new schema stands.
CREATE PROCEDURE profidb._upgrade_later(statement text)
LANGUAGE sql AS $$
    SELECT set_config('profidb.upgrade_later', concat(current_setting('profidb.upgrade_later', true), statement, ';'), true)
$$;

DO $$
DECLARE
    tables text := (SELECT string_agg(identity, ', ' ORDER BY oid) FROM profidb._upgrade_objects() WHERE ours AND kind = 'table');
    listed text;
BEGIN
    SELECT string_agg(identity, ', ') INTO listed
    FROM profidb._upgrade_objects() WHERE ours AND NOT pg_has_role(owner, 'USAGE');
    IF listed IS NOT NULL THEN
        RAISE 'role % owns profidb.images but not the rest of profidb', current_user
            USING ERRCODE = 'insufficient_privilege', DETAIL = 'Others own ' || listed,
                  HINT = 'Give them one owner with ALTER ... OWNER TO, and upgrade again.';
    END IF;
    SELECT string_agg(kind || ' ' || identity, ', ') INTO listed FROM profidb._upgrade_objects() WHERE taken AND NOT ours;
    IF listed IS NOT NULL THEN
        RAISE 'the new release needs the names of your own %', listed
            USING ERRCODE = 'duplicate_object', HINT = 'Move them with ALTER ... SET SCHEMA public, and upgrade again.';
    END IF;

    -- Under a snapshot from before the wait, the upgrade would overlook what it had waited for.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        EXECUTE format('LOCK TABLE %s NOWAIT', tables);
    END IF;
    LOOP
        BEGIN
            EXECUTE format('LOCK TABLE %s', tables);
            EXIT;
        EXCEPTION WHEN deadlock_detected THEN  -- a client took them in another order, and now goes first
        END;
    END LOOP;
END
$$;

-- Each table that is there already would bring a notice.
DO $$
BEGIN
    CALL profidb._upgrade_later(format('SET LOCAL client_min_messages = %L', current_setting('client_min_messages')));
    SET LOCAL client_min_messages = warning;
END
$$;

-- An extension's script may replace only the extension's members, so they join it until release.sql.
DO $$
DECLARE
    owner text := current_setting('role');
    object record;
BEGIN
    IF EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_proc'::regclass, 'profidb._upgrade_objects'::regproc, 'e')) THEN
        PERFORM set_config('role', current_setting('profidb.upgraded_by'), true);  -- who owns the extension
        FOR object IN
            SELECT kind, identity FROM profidb._upgrade_objects() WHERE ours AND kind IN ('table', 'sequence', 'view', 'function')
        LOOP
            EXECUTE format('ALTER EXTENSION profidb ADD %s %s', object.kind, object.identity);
        END LOOP;
        PERFORM set_config('role', owner, true);
    END IF;
END
$$;

-- The steps must see every row, and what they fill in is no change for users' triggers to act on.
DO $$
DECLARE
    paused record;
BEGIN
    FOR paused IN
        WITH tables AS (SELECT identity, oid FROM profidb._upgrade_objects() WHERE ours AND kind = 'table')
        SELECT identity, 'NO FORCE ROW LEVEL SECURITY' AS pause, 'FORCE ROW LEVEL SECURITY' AS resume
        FROM tables JOIN pg_class USING (oid) WHERE relforcerowsecurity
        UNION ALL
        SELECT identity, format('DISABLE TRIGGER %I', tgname),
               format('ENABLE %s TRIGGER %I', CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname)
        FROM tables JOIN pg_trigger t ON tgrelid = tables.oid
        WHERE tgenabled <> 'D' AND t.oid IN (SELECT oid FROM profidb._upgrade_objects() WHERE kind = 'trigger' AND NOT ours)
    LOOP
        EXECUTE format('ALTER TABLE %s %s', paused.identity, paused.pause);
        CALL profidb._upgrade_later(format('ALTER TABLE IF EXISTS %s %s', paused.identity, paused.resume));
    END LOOP;
END
$$;
