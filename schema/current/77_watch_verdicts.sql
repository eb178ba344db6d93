-- What people made of hits, and which hits they have been sent.

-- By key, so that a verdict and its note outlast the replacement of the mark's picture.
CREATE TABLE profidb.verdicts (
    watch_id  bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    key       text COLLATE "C" NOT NULL,
    judged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    judged_by name NOT NULL DEFAULT current_user,
    verdict   text NOT NULL CHECK (verdict IN ('seen', 'oppose', 'monitor', 'ignore')),
    note      text,
    score     double precision,
    undone_at timestamptz,
    PRIMARY KEY (watch_id, key, judged_at)
);
COMMENT ON TABLE profidb.verdicts IS 'Every verdict ever given on a hit of a watch.';

CREATE TABLE profidb.watch_notifications (
    watch_id  bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    image_id  bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    recipient bytea NOT NULL,  -- a slow hash of the address, which may hold a password
    sent_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (image_id, watch_id, recipient)
);
CREATE INDEX watch_notifications_watch ON profidb.watch_notifications (watch_id);

SELECT profidb._belongs_to('profidb.verdicts', 'profidb.watches', 'watch_id', 'INSERT, UPDATE (undone_at)'),
       profidb._belongs_to('profidb.watch_notifications', 'profidb.watches', 'watch_id');

-- An administrator may judge another tenant's mark. Once the mark is removed, only its judge sees the verdict.
CREATE POLICY visible_marks ON profidb.verdicts AS RESTRICTIVE FOR SELECT USING (
    (SELECT profidb._unlimited()) OR judged_by = current_user
    OR (SELECT true FROM profidb.images i WHERE i.key = verdicts.key));

CREATE FUNCTION profidb.acknowledge(
    watch text, key text, image_id bigint DEFAULT NULL, verdict text DEFAULT 'seen', note text DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    chosen bigint := profidb._watch_id(watch);
    stored bigint := (SELECT i.id FROM profidb.images i WHERE i.key = key);
    hit    record;
    latest profidb.verdicts;
BEGIN
    verdict := coalesce(verdict, 'seen');
    note := nullif(btrim(note), '');
    IF verdict NOT IN ('seen', 'oppose', 'monitor', 'ignore') THEN
        PERFORM profidb._refuse('a verdict is seen, oppose, monitor or ignore, not %L', verdict);
    ELSIF stored IS NULL AND image_id IS NULL THEN
        PERFORM profidb._unknown_key(key);
    ELSIF stored IS DISTINCT FROM coalesce(image_id, stored) THEN
        RETURN false;
    END IF;

    -- One statement, so that it sees another session's verdict or replacement wholly or not at all.
    SELECT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = stored AND a.watch_id = chosen) AS closed,
        EXISTS (SELECT FROM profidb.images i WHERE i.id = stored) AS present,
        (SELECT s.score FROM profidb._score_watch(chosen, ARRAY[stored]) s) AS score
    INTO hit;
    IF hit.present AND NOT hit.closed AND hit.score IS NULL THEN
        RAISE '% is not a hit of the watch %', quote_literal(key), quote_literal(watch) USING ERRCODE = 'PD001';
    END IF;

    INSERT INTO profidb.acknowledgements (image_id, watch_id) VALUES (stored, chosen) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        SELECT * INTO latest FROM profidb.verdicts v WHERE v.watch_id = chosen AND v.key = key ORDER BY v.judged_at DESC LIMIT 1;
        -- Merely acknowledging a hit again must not overrule a colleague's verdict.
        IF note IS NULL AND verdict IN ('seen', latest.verdict) OR (verdict, note) = (latest.verdict, latest.note) THEN
            RETURN true;
        END IF;
    END IF;
    INSERT INTO profidb.verdicts (watch_id, key, verdict, note, score)
    VALUES (chosen, key, CASE WHEN verdict = 'seen' THEN coalesce(latest.verdict, verdict) ELSE verdict END,
        coalesce(note, latest.note), coalesce(hit.score, latest.score));
    RETURN true;
EXCEPTION WHEN foreign_key_violation THEN
    RETURN false;  -- replaced or removed at this very moment
END
$$;

COMMENT ON FUNCTION profidb.acknowledge IS
    'Close a hit with a verdict. Given the hit''s image_id, it returns false and does nothing if the image has been replaced.';

CREATE FUNCTION profidb.reopen(watch text, key text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    chosen bigint := profidb._watch_id(watch);
BEGIN
    DELETE FROM profidb.acknowledgements a USING profidb.images i
    WHERE i.key = key AND a.image_id = i.id AND a.watch_id = chosen;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE profidb.verdicts v SET undone_at = clock_timestamp()
    WHERE v.watch_id = chosen AND v.key = key
        AND v.judged_at = (SELECT max(l.judged_at) FROM profidb.verdicts l WHERE l.watch_id = chosen AND l.key = key);
    RETURN true;
END
$$;

COMMENT ON FUNCTION profidb.reopen IS 'Undo the verdict on a hit, which is then listed again. False if it had none.';

CREATE FUNCTION profidb.watch_verdicts(name text DEFAULT NULL, key text DEFAULT NULL)
RETURNS TABLE (
    watch text, watch_id bigint, key text, verdict text, note text, score double precision, judged_at timestamptz,
    judged_by text, undone_at timestamptz, current boolean, metadata jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT w.name, w.id, v.key, v.verdict, v.note, v.score, v.judged_at, v.judged_by, v.undone_at,
        a.image_id IS NOT NULL AND v.judged_at = max(v.judged_at) OVER (PARTITION BY w.id, v.key), i.metadata
    FROM (SELECT profidb._chosen_watches(watch_verdicts.name) OFFSET 0) AS chosen (ids)
    JOIN profidb.watches w ON chosen.ids IS NULL OR w.id = ANY (chosen.ids)
    JOIN profidb.verdicts v ON v.watch_id = w.id
    LEFT JOIN profidb.images i ON i.key = v.key
    LEFT JOIN profidb.acknowledgements a ON a.image_id = i.id AND a.watch_id = w.id
    WHERE watch_verdicts.key IS NULL OR v.key = watch_verdicts.key COLLATE "C"
    ORDER BY v.judged_at DESC, w.name, v.key;
END;

COMMENT ON FUNCTION profidb.watch_verdicts IS
    'The verdicts on hits, newest first. `current` is false once one is revised or undone, or its mark has changed.';

-- A hit that was replaced or removed since it was sent needs no record.
CREATE FUNCTION profidb._record_sent(recipient bytea, watches bigint[], images bigint[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
DECLARE
    sent record;
BEGIN
    FOR sent IN SELECT * FROM unnest(watches, images) AS hit (watch_id, image_id) LOOP
        BEGIN
            INSERT INTO profidb.watch_notifications (watch_id, image_id, recipient)
            SELECT w.id, i.id, recipient FROM profidb.watches w, profidb.images i WHERE w.id = sent.watch_id AND i.id = sent.image_id
            ON CONFLICT DO NOTHING;
        EXCEPTION WHEN foreign_key_violation THEN
            NULL;
        END;
    END LOOP;
END
$$;
