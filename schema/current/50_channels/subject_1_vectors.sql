-- The subject channel: what a picture shows, as SigLIP2 sees it. This file checks, writes, reads and indexes
-- its rows. profidb/channels/subject/space.py says what the numbers mean.

-- Columns are named after the fields of a description's pages, and are read and written by that name.
CREATE TABLE profidb.subjects (
    image_id    bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    page        smallint NOT NULL,
    crowding    real NOT NULL,
    trust       real NOT NULL,
    fingerprint bigint NOT NULL,  -- names its row in subject_signs
    vector      halfvec(512) STORAGE PLAIN NOT NULL,
    shows       text[] NOT NULL,
    PRIMARY KEY (image_id, page)
);
CREATE INDEX subjects_fingerprint ON profidb.subjects (fingerprint, image_id);
COMMENT ON TABLE profidb.subjects IS 'The embedding of each page of each picture.';

-- The index holds only the signs of a vector's numbers, which take a sixteenth of the room. It holds equal signs
-- once, since many equal entries trap a scan of HNSW. Fingerprints are not unique, so no writer waits for another.
CREATE TABLE profidb.subject_signs (
    fingerprint bigint NOT NULL,
    signs       bit(512) NOT NULL
);
ALTER TABLE profidb.subject_signs REPLICA IDENTITY FULL;
CREATE INDEX subject_signs_fingerprint ON profidb.subject_signs (fingerprint);
CREATE INDEX subject_signs_nearest ON profidb.subject_signs USING hnsw (signs bit_hamming_ops);
COMMENT ON TABLE profidb.subject_signs IS 'Derived from subjects by triggers.';

SELECT profidb._belongs_to('profidb.subjects'),
       profidb._allow('profidb.subject_signs', readers => 'SELECT'),
       profidb._protect('profidb.subject_signs', $$
           (SELECT NOT row_security_active('profidb.images'::regclass))
           OR EXISTS (SELECT FROM profidb.subjects s WHERE s.fingerprint = subject_signs.fingerprint OFFSET 0)$$, 'false');

CREATE FUNCTION profidb._subject_fingerprint(embedding halfvec) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || encode(substr(sha256(bit_send(binary_quantize(embedding))), 1, 8), 'hex'))::bit(64)::bigint;

-- A writer that relies on a row of signs locks it until it commits. So a row that can be locked here, and is unused in
-- a snapshot taken after the lock, is safe to delete. Only READ COMMITTED gives that snapshot; a row left over does no harm.
CREATE FUNCTION profidb._keep_subject_signs() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    locked tid[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO profidb.subject_signs
        SELECT DISTINCT ON (a.fingerprint) a.fingerprint, binary_quantize(a.vector) FROM added a
        WHERE NOT EXISTS (SELECT FROM profidb.subject_signs s WHERE s.fingerprint = a.fingerprint FOR KEY SHARE SKIP LOCKED);
    ELSIF TG_OP = 'TRUNCATE' THEN
        TRUNCATE profidb.subject_signs;
    ELSIF current_setting('transaction_isolation') = 'read committed' THEN
        locked := ARRAY(
            SELECT s.ctid FROM profidb.subject_signs s
            WHERE s.fingerprint = ANY (ARRAY(SELECT fingerprint FROM removed)) FOR UPDATE SKIP LOCKED);
        DELETE FROM profidb.subject_signs s
        WHERE s.ctid = ANY (locked) AND NOT EXISTS (SELECT FROM profidb.subjects t WHERE t.fingerprint = s.fingerprint OFFSET 0);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER add_signs AFTER INSERT ON profidb.subjects REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_subject_signs();
CREATE TRIGGER remove_signs AFTER DELETE ON profidb.subjects REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_subject_signs();
CREATE TRIGGER empty_signs AFTER TRUNCATE ON profidb.subjects
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._keep_subject_signs();

-- A description's pages as rows of image 0, which no stored image has.
CREATE FUNCTION profidb._subject_pages(given jsonb) RETURNS profidb.subjects[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN ARRAY(
        SELECT jsonb_populate_record(NULL::profidb.subjects, page || jsonb_build_object('image_id', 0, 'page', place - 1))
        FROM jsonb_array_elements(given -> 'pages') WITH ORDINALITY AS listed (page, place));
END
$$;

CREATE FUNCTION profidb._subject_check(given jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
    most_pages CONSTANT integer := 100;  -- well above what decoding gives
BEGIN
    IF given ? 'typed' AND (
        jsonb_typeof(given -> 'text') = 'string' AND l2_norm((given ->> 'typed')::halfvec(512)) < 1e4) IS NOT TRUE
    THEN
        RETURN 'a typed subject needs its text and a vector';
    ELSIF (given ? 'pages' OR NOT given ? 'typed') AND (jsonb_array_length(given -> 'pages') BETWEEN 1 AND most_pages) IS NOT TRUE THEN
        RETURN format('its subject needs 1 to %s pages', most_pages);
    END IF;
    RETURN (
        SELECT 'a page''s subject lacks a field, or has one out of range' FROM unnest(profidb._subject_pages(given)) AS p
        WHERE (p.crowding BETWEEN 0 AND 0.95 AND p.trust BETWEEN 0 AND 1 AND l2_norm(p.vector) BETWEEN 1 AND 1e5
            AND octet_length(p.shows::text) < 500) IS NOT TRUE
        LIMIT 1);
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RETURN 'its subject: ' || SQLERRM;
END
$$;

CREATE FUNCTION profidb._subject_write(ids bigint[], given json[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF EXISTS (SELECT FROM unnest(given) AS fields WHERE fields -> 'pages' IS NULL) THEN
        PERFORM profidb._refuse('a typed subject can be searched for, but not stored');
    END IF;
    DELETE FROM profidb.subjects WHERE image_id = ANY (ids);
    INSERT INTO profidb.subjects (image_id, page, crowding, trust, fingerprint, vector, shows)
    SELECT id, p.ordinality - 1, p.crowding, p.trust, profidb._subject_fingerprint(p.vector), p.vector, p.shows
    FROM unnest(ids, given) AS listed (id, fields),
        json_populate_recordset(NULL::profidb.subjects, fields -> 'pages') WITH ORDINALITY AS p;
END
$$;

CREATE FUNCTION profidb._subject_read(image bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object('pages', jsonb_agg(jsonb_build_object(
            'vector', s.vector::text::jsonb, 'crowding', s.crowding, 'trust', s.trust, 'shows', s.shows) ORDER BY s.page))
        FROM profidb.subjects s WHERE s.image_id = image HAVING count(*) > 0);
END
$$;
