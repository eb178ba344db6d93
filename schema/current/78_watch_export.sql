-- Watches out to JSON and back. Ids and log numbers mean nothing in another database, so marks go by key.

-- The first record gives the log number under which each mark arrived. Each further one is a watch.
CREATE FUNCTION profidb._export_watches() RETURNS SETOF jsonb
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT jsonb_build_object('arrivals', coalesce((
        SELECT jsonb_object_agg(l.key, l.number) FROM profidb._log_entries(watched.numbers) l WHERE l.kind = 'arrival'), '{}'))
    FROM (SELECT range_agg(unseen) FROM profidb.watches HAVING count(*) > 0) AS watched (numbers)
    UNION ALL (
        SELECT to_jsonb(w) - '{id, content}'::text[] || jsonb_build_object(
            'content', encode(w.content, 'base64'), 'description', d.description, 'versions', d.versions,
            'verdicts', ARRAY(SELECT to_jsonb(v) - 'watch_id' FROM profidb.verdicts v WHERE v.watch_id = w.id ORDER BY v.judged_at),
            'closed', ARRAY(
                SELECT jsonb_build_object('key', i.key, 'digest', i.digest, 'at', a.acknowledged_at, 'by', a.acknowledged_by)
                FROM profidb.acknowledgements a JOIN profidb.images i ON i.id = a.image_id WHERE a.watch_id = w.id ORDER BY i.key),
            'sent', ARRAY(
                SELECT jsonb_build_object('key', i.key, 'digest', i.digest, 'at', n.sent_at, 'recipient', n.recipient)
                FROM profidb.watch_notifications n JOIN profidb.images i ON i.id = n.image_id WHERE n.watch_id = w.id
                ORDER BY i.key, n.recipient))
        FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id
        ORDER BY w.id);
END;

-- Marks that were restored as a back file have no arrival, and need one to be hits again. This hides nothing from
-- anyone: at worst, a mark is listed that need not have been.
CREATE FUNCTION profidb._log_arrivals(keys text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM profidb._log('arrival', ARRAY(
        SELECT i.key FROM profidb.images i WHERE i.key = ANY (keys) AND NOT EXISTS (SELECT FROM profidb._arrival(i.key, '{(,)}'))));
END
$$;

SELECT profidb._allow('FUNCTION profidb._log_arrivals', writers => 'EXECUTE');

-- `unseen` holds the numbers, in this database, of the marks that were new to the watch.
CREATE FUNCTION profidb._restore_watch(given jsonb, unseen int8multirange) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
    watch profidb.watches := jsonb_populate_record(NULL::profidb.watches, given - 'content');
BEGIN
    PERFORM profidb._check_description(given -> 'description');
    watch.content := decode(given ->> 'content', 'base64');
    watch.unseen := unseen;
    watch.id := profidb._insert_watch(watch, given -> 'description');
    UPDATE profidb.watch_descriptions SET versions = given -> 'versions' WHERE watch_id = watch.id;

    INSERT INTO profidb.verdicts (watch_id, key, judged_at, judged_by, verdict, note, score, undone_at)
    SELECT watch.id, key, judged_at, judged_by, verdict, note, score, undone_at
    FROM jsonb_populate_recordset(NULL::profidb.verdicts, given -> 'verdicts');
    -- If a key holds another picture here, nobody has looked at that one.
    INSERT INTO profidb.acknowledgements (image_id, watch_id, acknowledged_at, acknowledged_by)
    SELECT i.id, watch.id, c.at, c.by
    FROM jsonb_to_recordset(given -> 'closed') AS c (key text COLLATE "C", digest bytea, at timestamptz, by name)
    JOIN profidb.images i USING (key, digest);
    INSERT INTO profidb.watch_notifications (image_id, watch_id, recipient, sent_at)
    SELECT i.id, watch.id, s.recipient, s.at
    FROM jsonb_to_recordset(given -> 'sent') AS s (key text COLLATE "C", digest bytea, at timestamptz, recipient bytea)
    JOIN profidb.images i USING (key, digest);
END
$$;

-- For each start that exported watches have, the numbers under which its marks have arrived here.
CREATE FUNCTION profidb._restore_starts(arrivals jsonb, starts int8multirange[]) RETURNS SETOF int8multirange
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    SELECT profidb._log_arrivals(ARRAY(SELECT i.key FROM profidb.images i WHERE arrivals ? i.key));
    WITH renumbered AS MATERIALIZED (
        SELECT given.value::bigint AS before, here.number
        FROM jsonb_each(arrivals) AS given, profidb._arrival(given.key, '{(,)}') AS here
    )
    SELECT (SELECT coalesce(range_agg(int8range(number, number + 1)), '{}') FROM renumbered WHERE before <@ start)
    FROM unnest(starts) WITH ORDINALITY AS s (start, place) ORDER BY place;
END;
