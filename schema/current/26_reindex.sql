-- Reindexing: new descriptions gather beside the ones in use, and replace them in one transaction.

CREATE TABLE profidb.staged_descriptions (
    image_id     bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    version      integer NOT NULL,
    description  json NOT NULL
);

CREATE FUNCTION profidb._unstaged(version integer) RETURNS SETOF profidb.images
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM profidb.images i
    WHERE NOT EXISTS (SELECT FROM profidb.staged_descriptions s WHERE s.image_id = i.id AND s.version = _unstaged.version);
END;

-- `description` is given where the objects are the user's own, which no extraction can bring back.
CREATE FUNCTION profidb._reindex_pending(version integer, after_id bigint, most integer)
RETURNS TABLE (id bigint, key text, content bytea, description jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT next.id, next.key, next.content,
           (SELECT profidb._description(next.id) FROM profidb.descriptions d WHERE d.image_id = next.id AND d.supplied)
    FROM (
        SELECT i.id, i.key, o.content,
               sum(octet_length(o.content)) OVER (ORDER BY i.id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
        FROM (SELECT u.id, u.key FROM profidb._unstaged(version) u
              WHERE u.id > coalesce(after_id, 0) ORDER BY u.id LIMIT most) AS i
        LEFT JOIN profidb.originals o ON o.image_id = i.id
    ) AS next
    WHERE coalesce(next.before, 0) < profidb._batch_bytes()
    ORDER BY next.id;
END;

-- An image that a writer holds just now stays pending: waiting for it could deadlock.
CREATE FUNCTION profidb._reindex_stage(ids bigint[], descriptions json[]) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO profidb.staged_descriptions
    SELECT batch.id, (batch.description ->> 'version')::integer, batch.description
    FROM unnest(ids, descriptions) AS batch (id, description)
    WHERE batch.id = ANY (ARRAY(SELECT i.id FROM profidb.images i WHERE i.id = ANY (ids) FOR KEY SHARE SKIP LOCKED))
    ORDER BY batch.id
    ON CONFLICT (image_id) DO UPDATE SET version = excluded.version, description = excluded.description;
END;

-- Gives the number of images that are not staged yet, and switches only if that is 0.
CREATE FUNCTION profidb._reindex_switch(version integer) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT SET row_security = off AS $$
DECLARE
    batch_size CONSTANT integer := 500;
    missing bigint;
    ids bigint[] := '{0}';
    descriptions json[];
BEGIN
    LOCK TABLE profidb.images IN EXCLUSIVE MODE;  -- writers wait; searches go on with the old rows
    SELECT count(*) INTO missing FROM profidb._unstaged(version);
    IF missing > 0 THEN
        RETURN missing;
    END IF;

    -- Not TRUNCATE, which would stop searches and hide the old rows from their snapshots.
    DELETE FROM profidb.parts;
    DELETE FROM profidb.objects;
    DELETE FROM profidb.descriptions;
    UPDATE profidb.settings SET extractor_version = version;
    LOOP
        SELECT array_agg(s.image_id ORDER BY s.image_id), array_agg(s.description ORDER BY s.image_id)
        INTO ids, descriptions
        FROM (SELECT * FROM profidb.staged_descriptions WHERE image_id > ids[cardinality(ids)]
              ORDER BY image_id LIMIT batch_size) s;
        EXIT WHEN ids IS NULL;
        PERFORM profidb._write_descriptions(ids, descriptions);
    END LOOP;
    DELETE FROM profidb.staged_descriptions;
    RETURN 0;
END
$$;
