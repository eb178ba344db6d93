-- Reindexing: `profidb reindex` and idle workers describe what is pending, and write it in place, a few images at a
-- time. Searches and adds go on meanwhile.

-- `supplied` is given where the objects are the user's own, which no extraction can bring back.
CREATE FUNCTION profidb._pending(after_id bigint, most integer, left_out text[] = '{}')
RETURNS TABLE (id bigint, key text, content bytea, words text, channels text[], supplied jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    wanted text[] := ARRAY(SELECT unnest(profidb._wanted_channels()) EXCEPT SELECT unnest(left_out));
    bytes  bigint := 0;
BEGIN
    FOR id IN
        SELECT DISTINCT next.image_id
        FROM unnest(wanted) AS name, unnest('{false, true}'::boolean[]) AS old, LATERAL (
            SELECT p.image_id FROM profidb.pending p
            WHERE p.channel = name AND p.outdated = old AND p.error IS NULL AND p.image_id > coalesce(after_id, 0)
            ORDER BY p.image_id LIMIT most) AS next
        ORDER BY 1 LIMIT most
    LOOP
        SELECT i.key, i.metadata ->> 'words' INTO key, words FROM profidb.images i WHERE i.id = _pending.id;
        content := (SELECT o.content FROM profidb.originals o WHERE o.image_id = id);
        channels := ARRAY(
            SELECT p.channel FROM profidb.pending p WHERE p.image_id = id AND p.error IS NULL AND p.channel = ANY (wanted) ORDER BY 1);
        supplied := CASE WHEN 'drawing' = ANY (channels) THEN profidb._supplied_objects(id) END;
        RETURN NEXT;
        bytes := bytes + coalesce(octet_length(content), 0);
        EXIT WHEN bytes >= profidb._batch_bytes();
    END LOOP;
END
$$;

-- Stores what a reindex described. An image that a writer has locked stays pending: waiting for it could deadlock.
CREATE FUNCTION profidb._fill(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    held    bigint[] := ARRAY(SELECT i.id FROM profidb.images i WHERE i.id = ANY (ids) FOR NO KEY UPDATE SKIP LOCKED);
    written record;
BEGIN
    SELECT array_agg(id), array_agg(description) INTO ids, descriptions
    FROM unnest(ids, descriptions) AS given (id, description) WHERE id = ANY (held);
    SELECT array_agg(w.image_id) AS ids, array_agg(w.channel) AS channels, array_agg(w.error) AS errors INTO written
    FROM profidb._write_channels(ids, descriptions) AS w;
    MERGE INTO profidb.pending p
    USING unnest(written.ids, written.channels, written.errors) AS w (id, channel, error)
    ON p.image_id = w.id AND p.channel = w.channel
    WHEN MATCHED AND w.error IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET error = w.error;
END
$$;

CREATE FUNCTION profidb._give_up(id bigint, channels text[], reason text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE profidb.pending SET error = reason WHERE image_id = id AND channel = ANY (channels);
END;

-- Images whose rows are incomplete. pg_restore leaves them so when the tables exist before it starts, since it
-- then loads some of them ahead of the images that their foreign keys name.
CREATE FUNCTION profidb._is_damaged(image bigint) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT EXISTS (SELECT FROM profidb.descriptions WHERE image_id = image)
    AND (EXISTS (SELECT FROM profidb.objects WHERE image_id = image) OR EXISTS (SELECT FROM profidb.parts WHERE image_id = image));

CREATE FUNCTION profidb._damaged() RETURNS SETOF bigint
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT image_id FROM profidb.objects WHERE number = 0 EXCEPT SELECT image_id FROM profidb.descriptions;
END;

-- Such a restore damages every image, so a look at the first and the last is enough, and cheap enough for each search.
CREATE FUNCTION profidb._check_damage() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
BEGIN
    IF profidb._is_damaged((SELECT image_id FROM profidb.objects ORDER BY image_id LIMIT 1))
        OR profidb._is_damaged((SELECT image_id FROM profidb.objects ORDER BY image_id DESC LIMIT 1))
    THEN
        RAISE 'stored images are damaged: their descriptions are missing, as after a restore into a database that '
              'already had profidb. Run `profidb reindex`' USING ERRCODE = 'PD002';
    END IF;
END
$$;

-- Makes damaged and failed images pending again, or all of them.
CREATE FUNCTION profidb._requeue(everything boolean) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE profidb.pending SET error = NULL, outdated = true WHERE error IS NOT NULL;
    INSERT INTO profidb.pending (image_id, channel, outdated)
    SELECT i.id, c.name, NOT redone.damaged
    FROM (SELECT profidb._damaged(), true UNION ALL SELECT id, false FROM profidb.images WHERE everything)
            AS redone (id, damaged)
        JOIN profidb.images i USING (id), profidb.channels c
    WHERE EXISTS (SELECT FROM profidb.originals o WHERE o.image_id = i.id)
        OR c.name = 'drawing' AND EXISTS (SELECT FROM profidb.objects o WHERE o.image_id = i.id)
    ON CONFLICT DO NOTHING;
END
$$;
