-- What `profidb import` remembers besides the marks themselves.

-- By key and not by id, since a mark gets a new row in profidb.images when its picture comes.
CREATE TABLE profidb.records (
    key      text COLLATE "C" PRIMARY KEY,
    as_of    text COLLATE "C" NOT NULL,    -- the dates of the newest record, in a form that sorts
    digests  bigint[] NOT NULL,            -- of each record that has been applied
    picture  text COLLATE "C",             -- the path that the record names, from its end: logo/b/a/
    pictures bytea[] NOT NULL DEFAULT '{}' -- the digest of each picture that an import has stored
);
CREATE INDEX records_picture ON profidb.records (picture) WHERE picture IS NOT NULL;
COMMENT ON TABLE profidb.records IS 'Which office records and pictures each imported mark has had.';

CREATE TABLE profidb.waiting_pictures (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name    text COLLATE "C" NOT NULL,  -- in the form of records.picture
    path    text NOT NULL,
    digest  bytea NOT NULL,
    content bytea STORAGE EXTERNAL NOT NULL,
    came_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (name, digest)
);
COMMENT ON TABLE profidb.waiting_pictures IS 'Imported pictures whose records have not come. Rows may be deleted.';

SELECT profidb._protect('profidb.records', visible, visible)
FROM (VALUES ($$(SELECT NOT row_security_active('profidb.images'::regclass))
    OR (SELECT true FROM profidb.images i WHERE i.key = records.key)$$)) AS rule (visible);
-- Such a picture has no metadata that could say whose it is.
SELECT profidb._protect('profidb.waiting_pictures', '(SELECT profidb._unlimited())', '(SELECT profidb._unlimited())');
SELECT profidb._allow('profidb.records', readers => 'SELECT', writers => 'INSERT, UPDATE'),
       profidb._allow('profidb.waiting_pictures', readers => 'SELECT', writers => 'INSERT, DELETE');

CREATE FUNCTION profidb._forget_record() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM profidb.records;
    -- While a picture is being replaced, the key has no row for a moment.
    ELSIF NOT EXISTS (SELECT FROM profidb.images WHERE key = OLD.key) THEN
        DELETE FROM profidb.records WHERE key = OLD.key;
    END IF;
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER forget_record AFTER DELETE ON profidb.images INITIALLY DEFERRED
    FOR EACH ROW WHEN (OLD.key LIKE '__/%') EXECUTE FUNCTION profidb._forget_record();
CREATE TRIGGER forget_all_records AFTER TRUNCATE ON profidb.images
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._forget_record();

-- Says for the rest of the transaction whether the marks being stored are old ones. Gives the setting as it was.
CREATE FUNCTION profidb._set_back_file(setting text) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    before text := coalesce(current_setting('profidb.back_file', true), '');
BEGIN
    PERFORM set_config('profidb.back_file', coalesce(setting, before), true);
    RETURN before;
END
$$;

CREATE TYPE profidb._record AS (key text COLLATE "C", fields jsonb, as_of text COLLATE "C", digest bigint, picture text);

-- Stores a JSON list of records with different keys, and gives a row for each, in order. A record that was applied
-- before changes nothing, and one older than the mark's newest only adds fields that the mark lacks.
CREATE FUNCTION profidb._store_records(batch jsonb, back_file boolean) RETURNS TABLE (outcome text, newest boolean)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off SET work_mem = '32MB' AS $$
DECLARE
    given    profidb._record[] := ARRAY(SELECT r FROM jsonb_populate_recordset(NULL::profidb._record, batch) AS r);
    before   text := profidb._set_back_file(CASE WHEN back_file THEN 'on' END);
    entries  profidb._entry[];
    places   bigint[];   -- of the entries in `given`
    latest   boolean[];  -- for each record
    outcomes text[];     -- for each entry
BEGIN
    PERFORM profidb._lock_keys(ARRAY(SELECT g.key FROM unnest(given) AS g));

    SELECT array_agg((key, fields, '', '{}', false)::profidb._entry ORDER BY ordinality) FILTER (WHERE fresh),
        array_agg(ordinality ORDER BY ordinality) FILTER (WHERE fresh),
        array_agg(NOT older ORDER BY ordinality)
    INTO entries, places, latest
    FROM (
        SELECT g.ordinality, g.key, (g.as_of < known.as_of) IS TRUE AS older, (g.digest = ANY (known.digests)) IS NOT TRUE AS fresh,
            CASE WHEN g.as_of < known.as_of THEN g.fields - ARRAY(SELECT jsonb_object_keys(known.metadata))
                ELSE g.fields END AS fields
        FROM unnest(given) WITH ORDINALITY AS g
        LEFT JOIN LATERAL (
            SELECT i.metadata, r.as_of, r.digests FROM profidb.records r JOIN profidb.images i USING (key)
            WHERE r.key = g.key OFFSET 0) AS known ON true
    ) AS compared;

    IF entries IS NOT NULL THEN
        outcomes := ARRAY(SELECT s.outcome FROM profidb._store(entries) AS s ORDER BY s.number);
    END IF;

    RETURN QUERY
    WITH results AS (
        SELECT g.*, done.result
        FROM unnest(given, latest) WITH ORDINALITY AS g (key, fields, as_of, digest, picture, is_latest)
        FULL JOIN unnest(places, outcomes) AS done (place, result) ON done.place = g.ordinality
    ), noted AS (
        INSERT INTO profidb.records AS r (key, as_of, digests, picture)
        SELECT key, coalesce(as_of, ''), ARRAY[digest], picture FROM results WHERE result <> 'conflict' ORDER BY key
        ON CONFLICT (key) DO UPDATE SET
            as_of = greatest(r.as_of, excluded.as_of),
            digests = r.digests || excluded.digests,
            picture = CASE WHEN excluded.as_of < r.as_of THEN coalesce(r.picture, excluded.picture)
                ELSE coalesce(excluded.picture, r.picture) END
    )
    SELECT coalesce(result, 'unchanged'), is_latest FROM results ORDER BY ordinality;
    PERFORM profidb._set_back_file(before);
END
$$;

-- The records that pictures may belong to: those that name a path which ends most alike, and those with one of the
-- `numbers`. `places` says which picture each number is from, counting from 0.
CREATE FUNCTION profidb._picture_claims(names text[], places integer[], numbers text[])
RETURNS TABLE (place integer, key text, picture text, is_word_mark boolean, held bytea, pictures bytea[])
LANGUAGE sql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    -- Hops from each office to the next through the index. '0' is the character after '/'.
    WITH RECURSIVE offices (prefix) AS (
        SELECT left(min(r.key), 3) FROM profidb.records r
        UNION ALL
        SELECT (SELECT left(min(r.key), 3) FROM profidb.records r WHERE r.key >= left(prefix, 2) || '0')
        FROM offices WHERE prefix IS NOT NULL
    ), candidates (place, key) AS (
        SELECT n.place, prefix || n.number FROM unnest(places, numbers) AS n (place, number), offices
        UNION
        SELECT n.place::integer - 1, near.key
        FROM unnest(names) WITH ORDINALITY AS n (name, place), split_part(n.name COLLATE "C", '/', 1) AS stem, LATERAL (
            SELECT r.key FROM profidb.records r WHERE r.picture = n.name
            UNION ALL
            (SELECT r.key FROM profidb.records r WHERE r.picture < n.name AND r.picture >= stem || '/' ORDER BY r.picture DESC LIMIT 8)
            UNION ALL
            (SELECT r.key FROM profidb.records r WHERE r.picture > n.name AND r.picture < stem || '0' ORDER BY r.picture LIMIT 8)
        ) AS near
    )
    SELECT c.place, mark.*
    FROM candidates c, LATERAL (
        SELECT r.key, r.picture, (i.metadata ->> 'kind' = 'word') IS TRUE, nullif(i.digest, sha256('')), r.pictures
        FROM profidb.records r JOIN profidb.images i USING (key) WHERE r.key = c.key OFFSET 0) AS mark;
END;

-- The loader calls one of these two in place of _store_batch.
CREATE FUNCTION profidb._store_pictures(replace boolean) RETURNS TABLE (number bigint, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    keys text[] := ARRAY(SELECT b.key FROM pg_temp.profidb_batch b);
BEGIN
    RETURN QUERY SELECT s.number, s.outcome FROM profidb._store_batch(replace) AS s;
    UPDATE profidb.records r SET pictures = r.pictures || i.digest
    FROM profidb.images i WHERE r.key = ANY (keys) AND i.key = r.key AND i.digest <> ALL (r.pictures);
END
$$;

CREATE FUNCTION profidb._store_back_file_pictures(replace boolean) RETURNS TABLE (number bigint, outcome text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    before text := profidb._set_back_file('on');
BEGIN
    RETURN QUERY SELECT * FROM profidb._store_pictures(replace);
    PERFORM profidb._set_back_file(before);
END
$$;

CREATE FUNCTION profidb._count_without_picture() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN (
        SELECT count(*) FROM profidb.images i
        WHERE i.id IN (SELECT t.image_id FROM profidb.terms t WHERE t.field = 'kind' AND t.value IN ('figurative', 'combined'))
            AND i.digest = sha256('') AND NOT EXISTS (SELECT FROM profidb.descriptions d WHERE d.image_id = i.id));
END
$$;
