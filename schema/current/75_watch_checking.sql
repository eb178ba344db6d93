-- Checks: scoring what is new to a watch once, and recording the hits. A check waits for nobody.

CREATE FUNCTION profidb._may_check() RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT current_setting('transaction_read_only')::boolean
    AND current_setting('transaction_isolation') LIKE 'read %'  -- or another check could fail the caller's transaction
    AND has_table_privilege('profidb.watch_checks', 'UPDATE') AND has_any_column_privilege('profidb.images', 'UPDATE')
    AND profidb._unlimited() AND profidb._can_read_watches();

-- Why a filter cannot be applied, or NULL. One that was given to an empty collection may name no real field.
CREATE FUNCTION profidb._filter_fault(filter jsonb, unclassified boolean) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM profidb._watch_conditions(filter, unclassified);
    RETURN NULL;
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN SQLERRM;
END
$$;

-- The next step of a check: the first `most` entries that some watch has yet to check, from number `start` on.
-- It gives those watches, the numbers that the step covers, and the marks to score. No row if there is nothing to do.
CREATE FUNCTION profidb._next_check(start bigint, most integer, chosen bigint[] DEFAULT NULL)
RETURNS TABLE (watches bigint[], bases bigint[], numbers int8multirange, marks bigint[], next_start bigint)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    unseen int8multirange;
    fields text[];
BEGIN
    IF NOT profidb._may_check() THEN
        RETURN;
    END IF;
    -- Every entry that will ever have one of these numbers is visible from here on.
    numbers := int8multirange(int8range(start, NULL)) - profidb._unseen_numbers();
    WITH behind AS MATERIALIZED (
        SELECT * FROM profidb._watch_states() s WHERE s.unchecked && numbers AND (chosen IS NULL OR s.id = ANY (chosen))
    ), faulty AS MATERIALIZED (
        SELECT * FROM (SELECT DISTINCT filter, unclassified FROM behind WHERE filter IS NOT NULL OFFSET 0) AS filters
        WHERE profidb._filter_fault(filter, unclassified) IS NOT NULL
    ), sound AS (
        SELECT * FROM behind b WHERE NOT EXISTS (SELECT FROM faulty f WHERE (f.filter, f.unclassified) = (b.filter, b.unclassified))
    ), step AS MATERIALIZED (
        SELECT due * int8multirange(int8range(start, beyond)) AS covered, beyond
        FROM (SELECT range_agg(unchecked) * numbers AS due FROM sound) AS all_watches,
            LATERAL (SELECT (
                SELECT l.number FROM profidb._log_entries(due) l WHERE most IS NOT NULL OFFSET most LIMIT 1) OFFSET 0
            ) AS b (beyond)
    )
    SELECT array_agg(s.id ORDER BY s.id), array_agg(s.basis ORDER BY s.id), range_agg(s.unseen),
        ARRAY(SELECT DISTINCT unnest(profidb._watched_fields(filter, owners)) FROM sound),
        (SELECT covered FROM step), (SELECT beyond FROM step)
    INTO watches, bases, unseen, fields, numbers, next_start
    FROM sound s WHERE s.unchecked && (SELECT covered FROM step);
    IF watches IS NOT NULL THEN
        marks := profidb._changed_marks(numbers, unseen, fields);
        RETURN NEXT;
    END IF;
END
$$;

-- Records one watch's part of a step. `candidates` are those of its `marks` that may reach the watch's minimum.
-- False if that has to wait for the next check: the watch has changed, or another session holds it or one of its hits.
CREATE FUNCTION profidb._record_check(
    watch bigint, basis bigint, numbers int8multirange, marks bigint[], candidates bigint[]) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
#variable_conflict use_variable
DECLARE
    state    record;
    outdated bigint[];
    touched  bigint[];
BEGIN
    PERFORM FROM profidb.watch_checks c JOIN profidb.watches w ON w.id = c.watch_id WHERE c.watch_id = watch
    FOR NO KEY UPDATE OF c SKIP LOCKED FOR KEY SHARE OF w SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    SELECT s.recorded, s.unchecked,
        ARRAY(SELECT (watch, h.image_id, h.score, h.evidence)::profidb.watch_scores FROM profidb._score_watch(watch, candidates) h) AS hits
    INTO state FROM profidb._watch_states() s WHERE s.id = watch AND s.basis = basis;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    outdated := ARRAY(
        SELECT s.image_id FROM profidb.watch_scores s
        WHERE s.watch_id = watch AND (NOT state.recorded OR s.image_id = ANY (marks) OR EXISTS (
            SELECT FROM profidb.acknowledgements a WHERE a.image_id = s.image_id AND a.watch_id = watch OFFSET 0)));
    touched := ARRAY(SELECT unnest(outdated) UNION SELECT image_id FROM unnest(state.hits));
    IF cardinality(touched) > (
        SELECT count(*) FROM (SELECT FROM profidb.images WHERE id = ANY (touched) FOR KEY SHARE SKIP LOCKED) AS held)
    THEN
        RETURN false;
    END IF;
    DELETE FROM profidb.watch_scores s WHERE s.watch_id = watch AND s.image_id = ANY (outdated);
    INSERT INTO profidb.watch_scores SELECT * FROM unnest(state.hits);
    UPDATE profidb.watch_checks c SET basis = basis, unchecked = state.unchecked - numbers WHERE c.watch_id = watch;
    RETURN true;
END
$$;

CREATE FUNCTION profidb.check_watches() RETURNS integer
LANGUAGE sql VOLATILE
RETURN (
    SELECT count(*) FILTER (WHERE profidb._record_check(w.id, w.basis, step.numbers, step.marks, step.marks))
    FROM profidb._next_check(0, NULL) AS step, unnest(step.watches, step.bases) AS w (id, basis));

COMMENT ON FUNCTION profidb.check_watches IS
    'Score what is new to each watch and record its hits, so that listing them is quick. Gives the number of watches.';

-- One channel's weights, for a client that screens the pairs of a step. The settings are those of a search.
CREATE FUNCTION profidb._channel_weights(query jsonb, ids bigint[]) RETURNS TABLE (image_id bigint, weight double precision)
LANGUAGE sql STABLE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    SELECT s.image_id, s.weight FROM profidb._channel_scores(query, 'overall', ids, NULL, false) AS s;
END;
