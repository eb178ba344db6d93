-- Watches, matters, and queued and query images are not rows of profidb.images, yet the policies on that table
-- decide who sees them. Each has a `tenancy`, with some of these entries, all of which must hold:
--
--   image      A row that profidb.images might hold. The caller's policies are evaluated on it.
--   own_only   That image must also be the caller's own, and not one that tenants share.
--   maker      The role that made it, and the values that it then had for the settings that policies read.
--              This keeps a thing without metadata private, also where tenants share a role.

-- The caller's policies on profidb.images as one SQL condition, combined as PostgreSQL combines them.
-- `command` is as in pg_policy: r to read a row, a to add one.
CREATE FUNCTION profidb._policy(command "char") RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT row_security_active('profidb.images'::regclass) THEN
        RETURN 'true';
    END IF;
    RETURN (
        SELECT concat_ws(' AND ',
            CASE WHEN bool_or(polpermissive AND condition = 'true') THEN 'true'
                 ELSE '(' || coalesce(string_agg(condition, ' OR ') FILTER (WHERE polpermissive), 'false') || ')' END,
            string_agg(condition, ' AND ') FILTER (WHERE NOT polpermissive))
        FROM pg_policy,
            pg_get_expr(CASE command WHEN 'a' THEN coalesce(polwithcheck, polqual) ELSE polqual END, polrelid) AS condition
        WHERE polrelid = 'profidb.images'::regclass AND polcmd IN ('*', command)
          AND EXISTS (SELECT FROM unnest(polroles) AS role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END));
END
$$;

-- Whether the caller may read and add every image, as the owner may.
CREATE FUNCTION profidb._unlimited() RETURNS boolean
LANGUAGE sql STABLE
RETURN profidb._policy('r') = 'true' AND profidb._policy('a') = 'true';

CREATE FUNCTION profidb._passes(image jsonb, policy text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    passes boolean := true;
BEGIN
    IF policy <> 'true' THEN
        EXECUTE format('SELECT %s FROM jsonb_populate_record(NULL::profidb.images, $1) AS images', policy)
        INTO passes USING image;
    END IF;
    RETURN passes IS TRUE;
END
$$;

-- Whether a stored image is the caller's own. It is shared if `policy` would not have let the caller add it,
-- and may be if that also lets through an image that names no tenant.
CREATE FUNCTION profidb._is_own(image jsonb, policy text) RETURNS boolean
LANGUAGE sql STABLE
RETURN profidb._passes(image, policy) AND NOT profidb._passes('{"key": "", "metadata": {}}', policy);

-- The settings that the policies read, also through the functions, views and other tables that they name.
CREATE FUNCTION profidb._policy_settings() RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    ours oid[] := ARRAY['pg_catalog', 'information_schema', 'profidb']::regnamespace[];
BEGIN
    RETURN QUERY
    WITH RECURSIVE reached (source) AS (
        SELECT (profidb._policy('r') || ' ' || profidb._policy('a')) COLLATE "C"
        UNION
        SELECT named.source
        FROM reached, regexp_matches(reached.source, '[\w$]+', 'g') AS word, LATERAL (
            SELECT pg_get_functiondef(f.oid) FROM pg_proc f
            WHERE f.proname IN (word[1]::name, lower(word[1])::name) AND f.prokind = 'f' AND f.pronamespace <> ALL (ours)
            UNION ALL
            SELECT concat(pg_get_viewdef(t.oid), ' ', pg_get_expr(p.polqual, t.oid))
            FROM pg_class t LEFT JOIN pg_policy p ON p.polrelid = t.oid
            WHERE t.relname IN (word[1]::name, lower(word[1])::name) AND t.relnamespace <> ALL (ours)
        ) AS named (source)
    )
    SELECT DISTINCT setting[1] FROM reached, regexp_matches(source, 'current_setting\s*\(\s*''([^'']+)''', 'gi') AS setting;
END
$$;

-- A setting may hold a secret, such as a token.
CREATE FUNCTION profidb._setting_digest(setting text) RETURNS text
LANGUAGE sql STABLE
RETURN encode(sha256(convert_to(coalesce(current_setting(setting, true), ''), 'UTF8')), 'base64');

-- A role is known by its number in the cluster where that was noted, so it may be renamed, and by its name in
-- any other. A regrole column would do both, but could not be restored where one of its roles is missing.
CREATE FUNCTION profidb._role(role_name name = current_user) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'name', role_name, 'oid', to_regrole(quote_ident(role_name))::oid,
    'cluster', (pg_control_system()).system_identifier::text);

CREATE FUNCTION profidb._maker() RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT row_security_active('profidb.images'::regclass) THEN
        RETURN profidb._role();
    END IF;
    RETURN profidb._role() || jsonb_build_object('settings', (
        SELECT coalesce(jsonb_object_agg(name, profidb._setting_digest(name)), '{}') FROM profidb._policy_settings() AS name));
END
$$;

-- `policy` and `caller` are those of _policy and _role, which a query works out once for all its rows.
CREATE FUNCTION profidb._admits(tenancy jsonb, policy text, caller jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    maker jsonb := tenancy -> 'maker';
    known_by text := CASE WHEN maker -> 'cluster' = caller -> 'cluster' THEN 'oid' ELSE 'name' END;
    may_add text;
BEGIN
    IF tenancy ? 'own_only' THEN
        may_add := profidb._policy('a');
        -- A tenant that may add nothing has only its policy for reading to go by.
        IF NOT profidb._is_own(tenancy -> 'image', CASE WHEN starts_with(may_add, '(false)') THEN policy ELSE may_add END) THEN
            RETURN false;
        END IF;
    END IF;
    IF maker IS NULL THEN
        RETURN (tenancy ? 'image' AND profidb._passes(tenancy -> 'image', policy)) IS TRUE;
    END IF;
    RETURN maker -> known_by IS NOT DISTINCT FROM caller -> known_by
        AND NOT EXISTS (SELECT FROM jsonb_each_text(maker -> 'settings') s WHERE s.value <> profidb._setting_digest(s.key))
        AND (NOT tenancy ? 'image' OR profidb._passes(tenancy -> 'image', policy));
END
$$;

-- The stored image under a key, with any columns that the user has added, or a blank one.
CREATE FUNCTION profidb._stand_in(key text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN coalesce(
        (SELECT to_jsonb(i) - 'digest' FROM profidb.images i WHERE i.key = _stand_in.key),
        jsonb_build_object('key', key, 'metadata', '{}'::jsonb));
END
$$;

-- The tenancy of something that the caller makes now: with metadata, or from the stored image under `key`.
CREATE FUNCTION profidb._tenancy(key text, metadata jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    image jsonb := profidb._stand_in(key);
    may_add text := profidb._policy('a');
BEGIN
    IF jsonb_typeof(metadata) <> 'object' THEN
        RAISE 'metadata must be a JSON object, not of type %', jsonb_typeof(metadata) USING ERRCODE = 'invalid_parameter_value';
    ELSIF metadata <> '{}' THEN
        image := image || jsonb_build_object('metadata', metadata);
        IF NOT profidb._passes(image, may_add) THEN
            RAISE 'row-level security forbids the metadata %', metadata USING ERRCODE = 'insufficient_privilege',
                HINT = 'Give metadata that this role could store an image with, or none.';
        END IF;
    -- A mark that tenants share must not tell them who is interested in it. The policies of an unlimited
    -- role cannot say which marks those are, so those of each reader do.
    ELSIF image ? 'id' AND profidb._unlimited() THEN
        RETURN jsonb_build_object('image', image, 'own_only', true);
    ELSIF NOT (image ? 'id' AND profidb._is_own(image, may_add)) THEN
        RETURN jsonb_build_object('maker', profidb._maker());
    END IF;
    RETURN jsonb_build_object('image', image);
END
$$;

-- The trigger has an argument if its table has a `key`, which names the stored image that a row was made from.
CREATE FUNCTION profidb._set_tenancy() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    mark text;
BEGIN
    IF NEW.tenancy IS NOT NULL AND NEW.tenancy IS DISTINCT FROM OLD.tenancy AND profidb._unlimited() THEN
        RETURN NEW;  -- restored from an export, or handed over by an administrator
    ELSIF TG_OP = 'UPDATE' AND NEW.metadata IS NOT DISTINCT FROM OLD.metadata THEN
        NEW.tenancy := OLD.tenancy;
        RETURN NEW;
    ELSIF TG_NARGS > 0 THEN
        mark := NEW.key;
    END IF;
    NEW.tenancy := profidb._tenancy(mark, NEW.metadata);
    NEW.metadata := NEW.tenancy #> '{image, metadata}';
    RETURN NEW;
END
$$;

-- The condition of a policy on a table with a `tenancy`.
CREATE FUNCTION profidb._tenant_condition(command "char") RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'profidb._admits(tenancy, (SELECT profidb._policy(' || quote_literal(command::text) || ')), (SELECT profidb._role()))';

-- Puts a table with the columns `metadata jsonb` and `tenancy jsonb` under the policies on profidb.images.
CREATE FUNCTION profidb._belongs_to_tenant(target regclass, writers text = 'INSERT, UPDATE, DELETE', workers text = NULL)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    unlimited CONSTANT text := '(SELECT profidb._unlimited()) OR ';
BEGIN
    EXECUTE format(
        'CREATE OR REPLACE TRIGGER set_tenancy BEFORE INSERT OR UPDATE OF metadata, tenancy ON %s '
        'FOR EACH ROW EXECUTE FUNCTION profidb._set_tenancy(%s)',
        target, (SELECT quote_literal(attname) FROM pg_attribute WHERE attrelid = target AND attname = 'key'));
    -- Its maker may change whatever it may see. Others must also be able to add such an image.
    PERFORM profidb._protect(target, unlimited || profidb._tenant_condition('r'),
        unlimited || profidb._tenant_condition('r') || ' AND (tenancy ? ''maker'' OR ' || profidb._tenant_condition('a') || ')');
    PERFORM profidb._allow(target::text, 'SELECT', writers, workers);
END
$$;

-- The tenancy of a row from release 0.1.0, which was its maker's alone. It stays so, and where tenants share
-- that role, the stored image that it was made from tells them apart.
CREATE FUNCTION profidb._upgraded_tenancy(made_by name, key text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object('maker', profidb._role(made_by))
    || (SELECT CASE WHEN image ? 'id' THEN jsonb_build_object('image', image) ELSE '{}' END
        FROM profidb._stand_in(key) AS image);
