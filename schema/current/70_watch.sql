-- Watches: marks to protect, and the images stored since that look like them.
--
-- Hits are not stored. They are worked out on request, with the caller's rights, from the image ids that a
-- watch had not seen when it began. Unlike transaction ids, those survive a dump; unlike times, they show
-- an image that was still uncommitted then. Replacing an image gives it a new id, and reindexing does not.

-- Chosen from the misses and false alarms that benchmarks/watch.py measures.
CREATE FUNCTION profidb.default_watch_minimum() RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 0.2;

COMMENT ON FUNCTION profidb.default_watch_minimum IS 'The score from which a watch reports, unless told otherwise.';

CREATE TABLE profidb.watches (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text COLLATE "C" NOT NULL UNIQUE,
    minimum    double precision NOT NULL CHECK (minimum BETWEEN 0 AND 1),
    filter     jsonb,
    key        text,                     -- the stored image that it was copied from, if any
    content    bytea,                    -- kept, with the crop, so that reindex can describe it again
    crop       real[],
    unseen     int8multirange NOT NULL,  -- ids of the images that are new to it
    created_at timestamptz NOT NULL DEFAULT now(),
    created_by name NOT NULL DEFAULT current_user
);

-- Two rows for a watch while a reindex is under way, so that it switches over with the images.
CREATE TABLE profidb.watch_descriptions (
    watch_id    bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    version     integer NOT NULL,
    description jsonb NOT NULL,
    PRIMARY KEY (watch_id, version)
);

CREATE TABLE profidb.acknowledgements (
    image_id        bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    watch_id        bigint NOT NULL REFERENCES profidb.watches ON DELETE CASCADE,
    acknowledged_at timestamptz NOT NULL DEFAULT now(),
    acknowledged_by name NOT NULL DEFAULT current_user,
    PRIMARY KEY (image_id, watch_id)
);

CREATE INDEX ON profidb.acknowledgements (watch_id);

-- A watch holds a copy of its mark, so a role that may see only some images sees only its own watches.
ALTER TABLE profidb.watches ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_or_unrestricted ON profidb.watches
USING ((SELECT NOT row_security_active('profidb.images'::regclass)) OR created_by = current_user);

ALTER TABLE profidb.watch_descriptions ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_watches ON profidb.watch_descriptions
USING (EXISTS (SELECT FROM profidb.watches w WHERE w.id = watch_id));

ALTER TABLE profidb.acknowledgements ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_watches_and_images ON profidb.acknowledgements
USING (EXISTS (SELECT FROM profidb.watches w WHERE w.id = watch_id)
    AND EXISTS (SELECT FROM profidb.images i WHERE i.id = image_id));

-- Before it draws ids, a writer shows in pg_locks which block of ids it starts from. The lock is shared and
-- makes nobody wait. Blocks keep the number of locks small in a transaction that stores many images.
CREATE FUNCTION profidb._arrival_lock() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN x'70726f66'::integer;

CREATE FUNCTION profidb._arrival_block() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 4096;

CREATE FUNCTION profidb._announce_arrival() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(
        profidb._arrival_lock(), (coalesce(max(id), 0) / profidb._arrival_block())::integer)
    FROM profidb.images;
    RETURN NULL;
END
$$;

CREATE TRIGGER announce_arrival BEFORE INSERT ON profidb.images
FOR EACH STATEMENT EXECUTE FUNCTION profidb._announce_arrival();

-- The ids that an image can still appear under: all above the highest, and the gaps that an open transaction
-- may be about to fill. Older gaps, left by removals, stay empty and would only make every check slower.
CREATE FUNCTION profidb._unseen_ids() RETURNS int8multirange
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT
BEGIN ATOMIC
    SELECT int8multirange(int8range(lowest, NULL))
        - (SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM profidb.images WHERE id >= lowest)
    FROM least(
        (SELECT coalesce(max(id), 0) + 1 FROM profidb.images),
        (SELECT min(objid::bigint) * profidb._arrival_block()
         FROM pg_locks
         WHERE locktype = 'advisory' AND classid = profidb._arrival_lock()::oid AND objsubid = 2
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
    ) AS lowest;
END;

REVOKE ALL ON FUNCTION profidb._announce_arrival, profidb._unseen_ids FROM PUBLIC;

CREATE FUNCTION profidb._watch_id(watch text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
AS $$
DECLARE
    watch_id bigint := (SELECT id FROM profidb.watches WHERE name = watch);
BEGIN
    IF watch_id IS NULL THEN
        RAISE 'there is no watch named %', quote_nullable(watch) USING ERRCODE = 'PD001';
    END IF;
    RETURN watch_id;
END
$$;

CREATE FUNCTION profidb._describe_watch(watch bigint, new_description jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM profidb.watch_descriptions WHERE watch_id = watch AND version <> profidb.extractor_version();
    INSERT INTO profidb.watch_descriptions
    SELECT id, (new_description ->> 'version')::integer, new_description FROM profidb.watches WHERE id = watch
    ON CONFLICT (watch_id, version) DO UPDATE SET description = excluded.description;
END;

CREATE FUNCTION profidb._watch_descriptions() RETURNS TABLE (id bigint, description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT d.watch_id, d.description FROM profidb.watch_descriptions d WHERE d.version = profidb.extractor_version();
END;

-- What reindex has yet to describe. A watch without pixels is described again from its objects.
CREATE FUNCTION profidb._stale_watches(new_version integer)
RETURNS TABLE (id bigint, content bytea, crop real[], description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT ON (w.id)
        w.id, w.content, w.crop, d.description || CASE WHEN w.content IS NULL THEN '{"supplied": true}'::jsonb ELSE '{}' END
    FROM profidb.watches w JOIN profidb.watch_descriptions d ON d.watch_id = w.id
    WHERE NOT EXISTS (SELECT FROM profidb.watch_descriptions n WHERE n.watch_id = w.id AND n.version = new_version)
    ORDER BY w.id, d.version = profidb.extractor_version() DESC;
END;

CREATE FUNCTION profidb.watch_by(
    name text, description jsonb, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false, content bytea DEFAULT NULL, crop real[] DEFAULT NULL, key text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    watch bigint;
BEGIN
    minimum := coalesce(minimum, profidb.default_watch_minimum());
    filter := nullif(filter, 'null');
    IF coalesce(btrim(name), '') = '' OR octet_length(name) > 2000 THEN
        PERFORM profidb._refuse('a watch needs a name, of at most 2000 bytes');
    ELSIF minimum NOT BETWEEN 0 AND 1 THEN
        PERFORM profidb._refuse('the minimum is a score from 0 to 1, not %s', minimum::text);
    ELSIF minimum > (SELECT c.score FROM profidb.compare(description, description) c) THEN
        PERFORM profidb._refuse('not even a copy of this mark would score %s', minimum::text);
    -- An empty collection has no fields yet to hold the filter against.
    ELSIF jsonb_typeof(filter) <> 'object' OR EXISTS (SELECT FROM profidb.images) THEN
        PERFORM profidb._conditions(filter);
    END IF;

    INSERT INTO profidb.watches AS w (name, minimum, filter, key, content, crop, unseen)
    VALUES (name, minimum, filter, key, nullif(content, ''), crop, profidb._unseen_ids())
    ON CONFLICT ON CONSTRAINT watches_name_key DO UPDATE
    SET (minimum, filter, key, content, crop)
        = (excluded.minimum, excluded.filter, excluded.key, excluded.content, excluded.crop)
    WHERE replace
    RETURNING w.id INTO watch;
    IF watch IS NULL THEN
        PERFORM profidb._refuse('there is already a watch named %L: replace it, or choose another name', name);
    END IF;

    -- What was acknowledged for one mark has not been looked at for another.
    DELETE FROM profidb.acknowledgements a USING profidb._watch_descriptions() d
    WHERE a.watch_id = watch AND d.id = watch AND d.description -> 'objects' <> description -> 'objects';
    PERFORM profidb._describe_watch(watch, description);
END
$$;

COMMENT ON FUNCTION profidb.watch_by IS 'Watch for look-alikes of a description. Replacing a watch keeps its start.';

CREATE FUNCTION profidb.watch(
    name text, key text, minimum double precision DEFAULT NULL, filter jsonb DEFAULT NULL,
    replace boolean DEFAULT false
) RETURNS void
LANGUAGE sql VOLATILE
RETURN profidb.watch_by(
    name, profidb.description(key), minimum, filter, replace, key => key,
    content => (
        SELECT o.content FROM profidb.images i JOIN profidb.originals o ON o.image_id = i.id WHERE i.key = watch.key));

COMMENT ON FUNCTION profidb.watch IS 'Watch for look-alikes of a stored image. The watch keeps its own copy.';

CREATE FUNCTION profidb.unwatch(name text) RETURNS boolean
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH removed AS (DELETE FROM profidb.watches w WHERE w.name = unwatch.name RETURNING id)
    SELECT EXISTS (SELECT FROM removed);
END;

COMMENT ON FUNCTION profidb.unwatch IS 'End a watch. False if there was none.';

-- The images that are new to a watch and not acknowledged, found through the primary key.
CREATE FUNCTION profidb._unreviewed(watch bigint, unseen int8multirange) RETURNS bigint[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT arrived.id
    FROM unnest(unseen) AS span, LATERAL (
        SELECT i.id FROM profidb.images i
        WHERE i.id >= lower(span) AND i.id < coalesce(upper(span), 9223372036854775807)
        OFFSET 0) AS arrived
    WHERE NOT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = arrived.id AND a.watch_id = watch));

-- The hits of one watch or of all, among all images or in just one.
CREATE FUNCTION profidb._hits(name text, only_image bigint)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    chosen     bigint := CASE WHEN name IS NOT NULL THEN profidb._watch_id(name) END;
    watched    record;
    conditions profidb._condition[];
    ids        bigint[];
BEGIN
    FOR watched IN
        SELECT w.id, w.name, w.minimum, w.filter, w.unseen, d.description
        FROM profidb.watches w LEFT JOIN profidb._watch_descriptions() d USING (id)
        WHERE w.id = chosen OR chosen IS NULL
        ORDER BY w.name
    LOOP
        IF watched.description IS NULL THEN
            RAISE 'the watch % was described with another extractor version: run `profidb reindex`',
                quote_literal(watched.name) USING ERRCODE = 'PD002';
        END IF;
        ids := profidb._unreviewed(watched.id, watched.unseen);
        IF only_image IS NOT NULL THEN
            ids := ARRAY(SELECT only_image WHERE only_image = ANY (ids));
        END IF;
        CONTINUE WHEN ids = '{}';
        IF watched.filter IS NOT NULL THEN
            BEGIN
                conditions := profidb._conditions(watched.filter);
            EXCEPTION WHEN invalid_parameter_value THEN
                PERFORM profidb._refuse('the filter of the watch %L: %s', watched.name, SQLERRM);
            END;
            ids := ARRAY(
                SELECT id FROM unnest(ids) AS id WHERE NOT EXISTS (SELECT FROM profidb._unmet(id, conditions) OFFSET 0));
        END IF;
        RETURN QUERY
        SELECT watched.name, i.key, s.score, i.metadata, s.evidence, i.added_at, i.id
        FROM profidb._score_images(watched.description, ids, 'overall', watched.minimum) s,
            LATERAL (SELECT * FROM profidb.images WHERE id = s.image_id OFFSET 0) i  -- a join might read them all
        ORDER BY s.score DESC, i.key;
    END LOOP;
END
$$;

CREATE FUNCTION profidb.watch_hits(name text DEFAULT NULL)
RETURNS TABLE (
    watch text, key text, score double precision, metadata jsonb, evidence jsonb, added_at timestamptz,
    image_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM profidb._hits(name, NULL);
END;

COMMENT ON FUNCTION profidb.watch_hits IS
    'Images added or replaced since a watch began that reach its minimum and are not acknowledged.';

CREATE FUNCTION profidb.acknowledge(watch text, key text, image_id bigint DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
#variable_conflict use_variable
DECLARE
    chosen bigint := profidb._watch_id(watch);
    stored bigint;
BEGIN
    SELECT i.id INTO stored FROM profidb.images i WHERE i.key = key;
    IF stored IS NULL AND image_id IS NULL THEN
        RAISE 'no image has the key %', quote_nullable(key) USING ERRCODE = 'PD001';
    ELSIF stored IS DISTINCT FROM coalesce(image_id, stored) THEN
        RETURN false;
    END IF;
    -- One statement, so that it sees another session's acknowledgement or replacement wholly or not at all.
    IF NOT EXISTS (SELECT FROM profidb.acknowledgements a WHERE a.image_id = stored AND a.watch_id = chosen)
        AND EXISTS (SELECT FROM profidb.images i WHERE i.id = stored)
        AND NOT EXISTS (SELECT FROM profidb._hits(watch, stored))
    THEN
        RAISE '% is not a hit of the watch %', quote_literal(key), quote_literal(watch) USING ERRCODE = 'PD001';
    END IF;
    INSERT INTO profidb.acknowledgements (image_id, watch_id) VALUES (stored, chosen) ON CONFLICT DO NOTHING;
    RETURN true;
EXCEPTION WHEN foreign_key_violation THEN
    RETURN false;  -- replaced or removed at this very moment
END
$$;

COMMENT ON FUNCTION profidb.acknowledge IS
    'Stop listing a hit. Given the hit''s image_id, it returns false and does nothing if the image has been replaced.';
