-- How a file says who may use its tables. grant_reader, grant_writer and grant_worker give what is declared
-- here and nothing else, so a user's own tables in this schema stay private.

CREATE TABLE profidb.rights (
    object   text PRIMARY KEY,  -- as GRANT names it: 'profidb.images', 'FUNCTION profidb._finish_load'
    readers  text,
    writers  text,              -- on top of the readers' privileges
    workers  text               -- on top of the writers'
);
DELETE FROM profidb.rights;  -- an upgrade declares them all again

-- Functions that run with the caller's rights need no declaration. A declared one is taken from PUBLIC.
CREATE FUNCTION profidb._allow(object text, readers text = NULL, writers text = NULL, workers text = NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO profidb.rights VALUES (object, readers, writers, workers);
    IF starts_with(object, 'FUNCTION ') THEN
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', object);
    END IF;
END
$$;

-- Turns row-level security on, with one condition for reading rows and one for changing them.
CREATE FUNCTION profidb._protect(target regclass, may_read text, may_change text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
DECLARE
    policy record;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', target);
    FOR policy IN
        SELECT 'profidb_' || command AS name, * FROM (VALUES
            ('select', 'USING', may_read), ('insert', 'WITH CHECK', may_change),
            ('update', 'USING', may_change), ('delete', 'USING', may_change)) AS p (command, clause, condition)
    LOOP
        EXECUTE format('DROP POLICY IF EXISTS %I ON %s', policy.name, target);
        EXECUTE format('CREATE POLICY %I ON %s FOR %s %s (%s)',
            policy.name, target, policy.command, policy.clause, policy.condition);
    END LOOP;
END
$$;

-- The one rule for rows that belong to an image, a watch or a matter: they are visible when their parent is,
-- and changeable by those who may change it. If they also name an image, they are hidden when that is.
CREATE FUNCTION profidb._belongs_to(
    child regclass, parent regclass = 'profidb.images', link name = 'image_id',
    writers text = 'INSERT, DELETE', workers text = NULL) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- The first test is made once per query.
    follows CONSTANT text :=
        '((SELECT NOT row_security_active(%1$L::regclass)) OR (SELECT true FROM %1$s p WHERE p.id = %2$s.%3$I %4$s))';
    may_read text := format(follows, parent, child, link, '');
    -- Locking a row takes the parent's policy for UPDATE.
    may_change text := format(follows, parent, child, link, 'FOR KEY SHARE');
    image_visible text := ' AND ' || format(follows, 'profidb.images', child, 'image_id', '');
BEGIN
    IF parent = 'profidb.images'::regclass THEN
        -- A role that may only add images must still be able to finish the one that it is adding.
        may_change := format(follows, parent, child, link, 'AND p.added_at = now()') || ' OR ' || may_change;
    ELSIF EXISTS (SELECT FROM pg_attribute WHERE attrelid = child AND attname = 'image_id') THEN
        may_read := may_read || image_visible;
        may_change := may_change || image_visible;
    END IF;
    PERFORM profidb._protect(child, may_read, may_change);
    PERFORM profidb._allow(child::text, 'SELECT', writers, workers);
END
$$;

SELECT profidb._allow('profidb.rights', readers => 'SELECT'),
       profidb._allow('profidb.revision', readers => 'SELECT'),
       profidb._allow('profidb.settings', readers => 'SELECT'),
       profidb._allow('profidb.images', readers => 'SELECT', writers => 'INSERT, UPDATE (metadata), DELETE'),
       profidb._belongs_to('profidb.originals', writers => 'INSERT'),
       profidb._belongs_to('profidb.descriptions', writers => 'INSERT, UPDATE (signature, pcv), DELETE'),
       profidb._belongs_to('profidb.objects', writers => 'INSERT, UPDATE (class), DELETE'),
       profidb._belongs_to('profidb.parts');
