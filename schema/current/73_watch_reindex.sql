-- Keeping the watched marks' descriptions up to date with lessons and channels.

CREATE FUNCTION profidb._watch_descriptions() RETURNS TABLE (id bigint, description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT d.watch_id, d.description FROM profidb.watch_descriptions d WHERE d.description ?& '{parts, objects}';
END;

CREATE FUNCTION profidb._describe_watch(watch bigint, new_description jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    UPDATE profidb.watch_descriptions SET description = new_description WHERE watch_id = watch;
END;

-- The enabled channels that have yet to describe a watch's picture. A watch without one keeps the description
-- that it was given: its outlines say less than its pixels did, so describing those would lose copies.
CREATE FUNCTION profidb._watch_backlog() RETURNS TABLE (id bigint, channel text, counting boolean, error text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT w.id, c.name, c.counting, d.error
    FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id, profidb.channels c
    WHERE w.content IS NOT NULL AND NOT w.selected AND c.enabled AND coalesce((d.versions -> c.name)::integer, 0) < c.version;
END;

-- A user's policy on profidb.watches may read a setting that only tenants' sessions have. A worker then leaves
-- the watches alone, and goes on with the queue.
CREATE FUNCTION profidb._can_read_watches() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM profidb.watches LIMIT 1;
    RETURN true;
EXCEPTION WHEN undefined_object THEN
    RETURN false;
END
$$;

-- What a worker or reindex has to describe. `retry` includes the watches that it failed on before.
CREATE FUNCTION profidb._stale_watches(retry boolean)
RETURNS TABLE (
    id bigint, name text, digest bigint, content bytea, crop real[], words text, channels text[], supplied jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT profidb._can_read_watches() THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT w.id, w.name, d.digest, w.content, w.crop, w.words, stale.channels,
        CASE WHEN d.description @> '{"supplied": true}' THEN d.description END
    FROM (
        SELECT b.id, array_agg(b.channel ORDER BY b.channel) AS channels
        FROM profidb._watch_backlog() b WHERE retry OR b.error IS NULL GROUP BY b.id
    ) AS stale
    JOIN profidb.watches w ON w.id = stale.id
    JOIN profidb.watch_descriptions d ON d.watch_id = stale.id
    ORDER BY w.id;
END
$$;

-- Takes over the channels that `given` holds. `digest` is from _stale_watches: a watch that has changed since stays stale.
CREATE FUNCTION profidb._fill_watch(watch bigint, digest bigint, given jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    SELECT profidb._check_description(given);
    UPDATE profidb.watch_descriptions d
    SET description = d.description || CASE WHEN given ? 'parts' THEN given ELSE '{}' END || jsonb_build_object(
            'channels', coalesce(d.description -> 'channels', '{}') || coalesce(given -> 'channels', '{}')),
        versions = d.versions || profidb._channel_versions(given),
        error = NULL
    WHERE d.watch_id = watch AND d.digest = _fill_watch.digest;
END;

CREATE FUNCTION profidb._give_up_watch(watch bigint, digest bigint, reason text) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    UPDATE profidb.watch_descriptions d SET error = reason WHERE d.watch_id = watch AND d.digest = _give_up_watch.digest;
END;
