-- What a search could and could not see. Reports print it, and matters keep it with each search.

CREATE FUNCTION profidb.coverage(filter jsonb DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    eligible record;
    channels record;
BEGIN
    SELECT count(*) AS marks,
        max(left(i.metadata ->> 'filed', 10) COLLATE "C") FILTER (WHERE i.metadata ->> 'filed' ~ '^\d{4}-\d\d-\d\d') AS filed,
        count(*) FILTER (
            WHERE i.digest = sha256('') AND lower(i.metadata ->> 'kind') IN ('figurative', 'combined')
                AND NOT EXISTS (SELECT FROM profidb.descriptions d WHERE d.image_id = i.id)) AS no_picture
    INTO eligible
    FROM profidb.filtered(filter) AS i;

    SELECT jsonb_agg(c.name) FILTER (WHERE c.counting) AS counting,
        jsonb_object_agg(c.name, c.pending) FILTER (WHERE c.pending > 0 OR NOT c.counting) AS pending,
        jsonb_object_agg(c.name, c.failed) FILTER (WHERE c.failed > 0) AS failed
    INTO channels
    FROM profidb.channel_status() AS c WHERE c.enabled;

    RETURN jsonb_build_object(
        'marks', (SELECT count(*) FROM profidb.images),
        'eligible', eligible.marks,
        'latest_filed', eligible.filed,
        'no_picture', eligible.no_picture,
        'queued', (SELECT count(*) FROM profidb.queue),
        'failed', (SELECT count(*) FROM profidb.failures),
        'channels', coalesce(channels.counting, '[]'),
        'pending', coalesce(channels.pending, '{}'),
        'undescribed', coalesce(channels.failed, '{}'));
END
$$;
COMMENT ON FUNCTION profidb.coverage IS
    'How many marks a search with this filter covers, up to which filing date, and what it cannot find.';
