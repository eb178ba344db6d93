-- Changing the metadata of stored marks, and removing marks.

-- `changed` is NULL for a key that has no image.
CREATE FUNCTION profidb._update(keys text[], changes jsonb[], merge boolean) RETURNS TABLE (key text, changed boolean)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    given   jsonb;
    removed text[];
    fields  jsonb;
    image   profidb.images;
BEGIN
    PERFORM profidb._lock_keys(keys);
    FOR key, given IN SELECT * FROM unnest(keys, changes) LOOP
        PERFORM profidb._check_entry(key, coalesce(given, 'null'));
        image := profidb._lock_image(key);
        changed := NULL;
        IF image.id IS NOT NULL THEN
            removed := ARRAY(SELECT field.key FROM jsonb_each(given) AS field WHERE merge AND field.value = 'null');
            fields := profidb._merged(image.metadata, given, NOT merge) - removed;
            IF image.metadata ->> 'words' ~ '\S' AND coalesce(fields ->> 'words', '') !~ '\S' AND NOT profidb._has_picture(image) THEN
                PERFORM profidb._refuse(
                    'no search could find the word mark %L without its words: keep that field, or remove the mark', key);
            END IF;
            changed := profidb._set_metadata(image, fields);
            PERFORM profidb._amend_jobs(key, image.metadata, given, NOT merge, removed);
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

CREATE FUNCTION profidb.update(key text, metadata jsonb, merge boolean = false) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    changed boolean := (SELECT u.changed FROM profidb._update(ARRAY[key], ARRAY[metadata], merge IS TRUE) u);
BEGIN
    IF changed IS NULL THEN
        PERFORM profidb._unknown_key(key);
    END IF;
    RETURN changed;
END
$$;
COMMENT ON FUNCTION profidb.update(text, jsonb, boolean) IS
    'Replace an image''s metadata, or with merge set the given fields and remove those given as null. Says whether it changed.';

CREATE FUNCTION profidb.remove(keys text[]) RETURNS SETOF text
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM profidb._lock_keys(keys);
    RETURN QUERY
    WITH cancelled AS (DELETE FROM profidb.jobs WHERE key = ANY (keys) RETURNING key),
         removed AS (DELETE FROM profidb.images WHERE key = ANY (keys) RETURNING key)
    SELECT key FROM cancelled UNION SELECT key FROM removed ORDER BY 1;
    PERFORM profidb._forbidden(key) FROM profidb.images WHERE key = ANY (keys);
END
$$;
COMMENT ON FUNCTION profidb.remove(text[]) IS 'Remove images, stored, queued or failed. Gives the keys that it found.';

CREATE FUNCTION profidb.remove(key text) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM profidb.remove(ARRAY[key]));
COMMENT ON FUNCTION profidb.remove(text) IS 'Remove an image, stored, queued or failed. Says whether there was one.';

-- A plain UPDATE or DELETE, or a user's cascading foreign key, takes its place among the writes to the key too.
CREATE FUNCTION profidb._follow_plain_write() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM profidb.jobs WHERE key = OLD.key) THEN
        RETURN NULL;
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM profidb.jobs WHERE key = OLD.key AND profidb._is_vetted(vetted, OLD.metadata, metadata);
    ELSE
        PERFORM profidb._amend_jobs(OLD.key, OLD.metadata,
            (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(NEW.metadata)
             WHERE value IS DISTINCT FROM OLD.metadata -> key),
            false, ARRAY(SELECT jsonb_object_keys(OLD.metadata) EXCEPT SELECT jsonb_object_keys(NEW.metadata)));
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER follow_plain_delete AFTER DELETE ON profidb.images FOR EACH ROW
WHEN (current_setting('profidb.own_write', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION profidb._follow_plain_write();
CREATE TRIGGER follow_plain_update AFTER UPDATE ON profidb.images FOR EACH ROW
WHEN (OLD.metadata <> NEW.metadata AND current_setting('profidb.own_write', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION profidb._follow_plain_write();
