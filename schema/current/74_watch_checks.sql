-- What a watch has checked, and the hits that it found.
--
-- What is recorded only saves time. It counts while the watch, the channels and the release are those that it
-- was worked out with, and for marks that have not changed since. Listing scores all the rest afresh.

CREATE TABLE profidb.watch_checks (
    watch_id  bigint PRIMARY KEY REFERENCES profidb.watches ON DELETE CASCADE,
    basis     bigint,                  -- a hash of all that the recorded hits depend on, apart from the marks
    unchecked int8multirange NOT NULL  -- the log numbers that they do not cover
);
CREATE INDEX watch_checks_reach ON profidb.watch_checks (upper('{(,)}' - unchecked));

CREATE TABLE profidb.watch_scores (
    watch_id bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    image_id bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    score    double precision NOT NULL,
    evidence jsonb NOT NULL,
    PRIMARY KEY (watch_id, image_id)
);
CREATE INDEX watch_scores_image ON profidb.watch_scores (image_id);

CREATE TABLE profidb.acknowledgements (
    image_id        bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    watch_id        bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    acknowledged_at timestamptz NOT NULL DEFAULT now(),
    acknowledged_by name NOT NULL DEFAULT current_user,
    PRIMARY KEY (image_id, watch_id)
);
CREATE INDEX acknowledgements_watch_id_idx ON profidb.acknowledgements (watch_id);
COMMENT ON TABLE profidb.acknowledgements IS 'The hits that are closed. profidb.verdicts says how each was judged.';

SELECT profidb._belongs_to('profidb.acknowledgements', 'profidb.watches', 'watch_id', 'INSERT, UPDATE, DELETE'),
       profidb._belongs_to('profidb.watch_scores', 'profidb.watches', 'watch_id'),
       profidb._belongs_to('profidb.watch_checks', 'profidb.watches', 'watch_id', 'UPDATE');

-- A check is recorded for everyone who can see the watch, so it must have looked at every mark.
CREATE POLICY unlimited_roles ON profidb.watch_checks AS RESTRICTIVE FOR UPDATE USING ((SELECT profidb._unlimited()));

CREATE FUNCTION profidb._add_check() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
AS $$
BEGIN
    INSERT INTO profidb.watch_checks (watch_id, unchecked) VALUES (NEW.id, NEW.unseen + profidb._unseen_numbers());
    RETURN NULL;
END
$$;

CREATE TRIGGER add_check AFTER INSERT ON profidb.watches FOR EACH ROW EXECUTE FUNCTION profidb._add_check();

-- Checks record no hit that is closed, so one that is opened again has to be checked again.
CREATE FUNCTION profidb._uncheck() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    UPDATE profidb.watch_checks c SET unchecked = c.unchecked + reopened.numbers
    FROM (
        SELECT r.watch_id, range_agg(int8range(a.number, a.number + 1)) AS numbers
        FROM removed r JOIN profidb.images i ON i.id = r.image_id, profidb._arrival(i.key, '{(,)}') AS a
        GROUP BY r.watch_id
    ) AS reopened
    WHERE c.watch_id = reopened.watch_id;
    RETURN NULL;
END
$$;

CREATE TRIGGER uncheck AFTER DELETE ON profidb.acknowledgements REFERENCING OLD TABLE AS removed
FOR EACH STATEMENT EXECUTE FUNCTION profidb._uncheck();

CREATE FUNCTION profidb._scoring_basis() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN hashtextextended(concat(
        (SELECT min(version_num) FROM profidb.revision),
        (SELECT array_agg((name, version, counting) ORDER BY name) FROM profidb.channels WHERE enabled)), 0);
END
$$;

-- Each watch with what it has yet to check. `recorded` says whether its rows in watch_scores count.
CREATE FUNCTION profidb._watch_states()
RETURNS TABLE (
    id bigint, name text, filter jsonb, unclassified boolean, owners text[], unseen int8multirange,
    basis bigint, recorded boolean, unchecked int8multirange)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT w.id, w.name, w.filter, w.unclassified, w.owners, w.unseen, now.basis, (c.basis = now.basis) IS TRUE,
        CASE WHEN c.basis = now.basis THEN c.unchecked ELSE w.unseen END
    FROM profidb.watches w
    JOIN profidb.watch_descriptions d ON d.watch_id = w.id
    LEFT JOIN profidb.watch_checks c ON c.watch_id = w.id,
    LATERAL (SELECT hashtextextended(
        ROW(w.minimum::numeric, w.drawing_minimum::numeric, w.filter, w.owners, w.unclassified, d.digest)::text,
        (SELECT profidb._scoring_basis()))
        OFFSET 0) AS now (basis);
END;

-- The metadata fields that decide whether a mark is a hit.
CREATE FUNCTION profidb._watched_fields(filter jsonb, owners text[]) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT profidb._logged_field(name #>> '{}') FROM jsonb_path_query(filter, 'lax $[*].keyvalue().key') AS name
    UNION SELECT 'owner' AS field WHERE owners <> '{}');

-- The marks that arrived under `unseen` numbers and whose score or `fields` changed under these `numbers`.
CREATE FUNCTION profidb._changed_marks(numbers int8multirange, unseen int8multirange, fields text[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT i.id
        FROM profidb._log_entries(numbers) AS l, profidb._arrival(l.key, unseen),
            LATERAL (SELECT id FROM profidb.images WHERE key = l.key OFFSET 0) AS i
        WHERE l.kind <> 'field' OR l.field = ANY (fields));
END
$$;

-- Those of the given marks that are open hits of a watch.
CREATE FUNCTION profidb._score_watch(chosen bigint, ids bigint[])
RETURNS TABLE (image_id bigint, score double precision, evidence jsonb)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    watch      record;
    conditions profidb._condition[];
    mark       jsonb;
    query      jsonb;
BEGIN
    IF ids = '{}' THEN
        RETURN;
    END IF;
    SELECT id, name, minimum, drawing_minimum, filter, unclassified, owners, unseen INTO watch
    FROM profidb.watches WHERE id = chosen;
    BEGIN
        conditions := profidb._watch_conditions(watch.filter, watch.unclassified);
    EXCEPTION WHEN invalid_parameter_value THEN
        -- An error would hide the hits of every other watch too.
        RAISE WARNING 'the hits of the watch % are not filtered: %', quote_literal(watch.name), SQLERRM;
    END;
    conditions := conditions || profidb._other_owners(watch.owners);
    ids := ARRAY(
        SELECT i.id
        FROM unnest(ids) AS given (id), LATERAL (SELECT id, key FROM profidb.images WHERE id = given.id OFFSET 0) AS i,
            profidb._arrival(i.key, watch.unseen)
        WHERE NOT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = i.id AND a.watch_id = watch.id OFFSET 0)
            AND (conditions IS NULL OR NOT EXISTS (SELECT FROM profidb._unmet(i.id, conditions) OFFSET 0)));
    IF ids = '{}' THEN
        RETURN;
    END IF;
    mark := (SELECT d.description - 'objects' FROM profidb.watch_descriptions d WHERE d.watch_id = watch.id);
    query := profidb._watch_query(mark);
    IF query = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM profidb._score_images(mark, ids, 'overall', watch.minimum);
    IF watch.drawing_minimum IS NOT NULL THEN
        ids := ARRAY(
            SELECT s.image_id FROM profidb._drawing_scores(query -> 'drawing', 'overall', ids, NULL, false) AS s
            WHERE s.score >= watch.drawing_minimum AND s.weight < watch.minimum);
        RETURN QUERY SELECT * FROM profidb._score_images(mark, ids) AS s WHERE ids <> '{}' AND s.score < watch.minimum;
    END IF;
END
$$;
