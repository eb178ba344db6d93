-- Listing hits: those that checks have recorded, and a fresh scoring of all that is unchecked. It writes nothing.

CREATE FUNCTION profidb._opposition_deadline(metadata jsonb) RETURNS date
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN metadata ->> 'opposition_ends' ~ '^\d{4}-\d\d-\d\d' AND pg_input_is_valid(left(metadata ->> 'opposition_ends', 10), 'date')
    THEN left(metadata ->> 'opposition_ends', 10)::date END;

-- Says which watches cannot see all that a search would.
CREATE FUNCTION profidb._warn_of_watches(chosen bigint[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off
AS $$
DECLARE
    concern record;
BEGIN
    FOR concern IN
        SELECT reason, count(DISTINCT w.id) AS watches, min(w.name) AS first
        FROM (
            SELECT b.id, 'lacks channels that searches use: ' || coalesce(b.error, 'run `profidb reindex` or a worker')
            FROM profidb._watch_backlog() b WHERE b.counting
            UNION ALL
            SELECT d.watch_id, 'can find nothing, since none of its channels is in use: see `profidb channels`'
            FROM profidb.watch_descriptions d
            WHERE NOT d.versions ?| ARRAY(SELECT name FROM profidb.channels WHERE enabled)
        ) AS concerns (id, reason) JOIN profidb.watches w USING (id)
        WHERE chosen IS NULL OR w.id = ANY (chosen)
        GROUP BY reason
    LOOP
        RAISE WARNING 'the watch % %', concat(
            quote_literal(concern.first), ' (and ' || nullif(concern.watches - 1, 0) || ' more)'), concern.reason;
    END LOOP;
END
$$;

CREATE FUNCTION profidb.open_hits(name text DEFAULT NULL)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint, watch_id bigint, deadline date)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    chosen bigint[] := profidb._chosen_watches(name);
BEGIN
    PERFORM profidb._warn_of_watches(chosen);
    RETURN QUERY
    WITH states AS MATERIALIZED (
        SELECT s.id, s.name, s.recorded, CASE
            WHEN EXISTS (SELECT FROM profidb._log_entries(s.unchecked))
            THEN profidb._changed_marks(s.unchecked, s.unseen, profidb._watched_fields(s.filter, s.owners))
            ELSE '{}' END AS changed
        FROM profidb._watch_states() s WHERE chosen IS NULL OR s.id = ANY (chosen)
    ), hits AS (
        SELECT s.id, s.name, r.image_id, r.score, r.evidence
        FROM states s, LATERAL (SELECT * FROM profidb.watch_scores WHERE watch_id = s.id OFFSET 0) AS r
        WHERE s.recorded AND r.image_id <> ALL (s.changed) AND NOT EXISTS (
            SELECT FROM profidb.acknowledgements a WHERE a.image_id = r.image_id AND a.watch_id = s.id OFFSET 0)
        UNION ALL
        SELECT s.id, s.name, f.image_id, f.score, f.evidence
        FROM states s, profidb._score_watch(s.id, s.changed) AS f
        WHERE s.changed <> '{}'
    )
    SELECT h.name, i.key::text COLLATE "default", h.score, i.metadata, h.evidence, i.added_at, i.id, h.id,
        profidb._opposition_deadline(i.metadata) AS due
    FROM hits h, LATERAL (SELECT * FROM profidb.images WHERE id = h.image_id OFFSET 0) AS i  -- a join might read them all
    ORDER BY due, h.name COLLATE "C", h.id, h.score DESC, i.key;
END
$$;

COMMENT ON FUNCTION profidb.open_hits IS
    'What watch_hits lists, with each watch''s id and each mark''s opposition deadline.';

CREATE FUNCTION profidb.watch_hits(name text DEFAULT NULL)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT h.watch, h.key, h.score, h.metadata, h.evidence, h.added_at, h.image_id FROM profidb.open_hits(name) h;
END;

COMMENT ON FUNCTION profidb.watch_hits IS
    'Marks that are new to a watch, reach its minimum and have no verdict; the nearest opposition deadline first.';
