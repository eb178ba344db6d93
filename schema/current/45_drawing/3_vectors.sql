-- The HNSW indexes hold each distinct vector once. Registers repeat marks, and equal vectors would link only to each
-- other, so that a scan which reached them found nothing else. Parts refer to their vectors by a hash, the fingerprint.

CREATE INDEX parts_shape ON profidb.parts (shape_fingerprint, key) WHERE shape_fingerprint IS NOT NULL;
CREATE INDEX parts_layout ON profidb.parts (layout_fingerprint, layout_bias DESC, key) WHERE layout_fingerprint IS NOT NULL;

-- A row holds the shape vectors, or a layout, or a subgraph's layout, since different shapes often share a layout.
-- Fingerprints are not unique: writers would wait for each other's keys, and could deadlock.
CREATE TABLE profidb.vectors (
    fingerprint bigint NOT NULL,
    upright     halfvec(97),
    turned      halfvec(65),
    layout      halfvec(79),
    subgraph    halfvec(79)
);
ALTER TABLE profidb.vectors REPLICA IDENTITY FULL;
COMMENT ON TABLE profidb.vectors IS 'Derived from parts by triggers.';

CREATE INDEX vectors_fingerprint ON profidb.vectors (fingerprint);
CREATE INDEX vectors_upright ON profidb.vectors USING hnsw (upright halfvec_l2_ops);
CREATE INDEX vectors_turned ON profidb.vectors USING hnsw (turned halfvec_l2_ops);
CREATE INDEX vectors_layout ON profidb.vectors USING hnsw (layout halfvec_l2_ops);
CREATE INDEX vectors_subgraph ON profidb.vectors USING hnsw (subgraph halfvec_l2_ops);

-- Adding zeros turns -0, which json keeps and jsonb does not, into 0.
CREATE FUNCTION profidb._fingerprint(numbers halfvec, more bytea) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || encode(substr(sha256(halfvec_send(numbers + (numbers - numbers)) || more), 1, 8), 'hex'))::bit(64)::bigint;

CREATE FUNCTION profidb._shape_fingerprint(part profidb.parts) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN NOT profidb._is_subgraph(part) THEN profidb._fingerprint(
    (part).upright || (part).turned, float8send((part).upright_bias + 0) || float8send((part).turned_bias + 0)) END;

CREATE FUNCTION profidb._layout_fingerprint(part profidb.parts) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN profidb._fingerprint(profidb._layout_vector(part), boolsend(profidb._is_subgraph(part)));

-- The parts that have a vector: those worth most first, then by key.
CREATE FUNCTION profidb._parts_with_vector(fingerprint bigint, is_layout boolean) RETURNS SETOF profidb.parts
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    (SELECT * FROM profidb.parts WHERE NOT is_layout AND shape_fingerprint = fingerprint ORDER BY key)
    UNION ALL
    (SELECT * FROM profidb.parts WHERE is_layout AND layout_fingerprint = fingerprint ORDER BY layout_bias DESC, key);
END;

SELECT profidb._allow('profidb.vectors', readers => 'SELECT');
ALTER TABLE profidb.vectors ENABLE ROW LEVEL SECURITY;
CREATE POLICY follow_parts ON profidb.vectors FOR SELECT USING (
    (SELECT NOT row_security_active('profidb.images'::regclass))
    OR EXISTS (SELECT FROM profidb._parts_with_vector(fingerprint, upright IS NULL) OFFSET 0));

CREATE FUNCTION profidb._fill_part_keys() RETURNS trigger
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off  -- a plan made while the table is empty must still be good after a big load
AS $$
BEGIN
    NEW.key := (SELECT key FROM profidb.images WHERE id = NEW.image_id);
    NEW.shape_fingerprint := profidb._shape_fingerprint(NEW);
    NEW.layout_fingerprint := profidb._layout_fingerprint(NEW);
    RETURN NEW;
END;
$$;

CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON profidb.parts
    FOR EACH ROW EXECUTE FUNCTION profidb._fill_part_keys();

-- Deletes those of the given vectors, or of all for NULL, that no part has. A writer that relies on a vector
-- locks it until it commits. So what can be locked here, and is still unused in a snapshot taken after the
-- lock, is safe to delete. Only READ COMMITTED gives that snapshot; a vector left over does no harm.
CREATE FUNCTION profidb._delete_unused_vectors(fingerprints bigint[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET jit = off
AS $$
DECLARE
    locked tid[];
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN;
    END IF;
    fingerprints := coalesce(fingerprints, ARRAY(SELECT fingerprint FROM profidb.vectors));
    locked := ARRAY(
        SELECT v.ctid FROM profidb.vectors v
        WHERE v.fingerprint = ANY (fingerprints)
            AND NOT EXISTS (SELECT FROM profidb._parts_with_vector(v.fingerprint, v.upright IS NULL) OFFSET 0)
        FOR UPDATE SKIP LOCKED);
    DELETE FROM profidb.vectors v
    WHERE v.ctid = ANY (locked)
        AND NOT EXISTS (SELECT FROM profidb._parts_with_vector(v.fingerprint, v.upright IS NULL) OFFSET 0);
END;
$$;
REVOKE EXECUTE ON FUNCTION profidb._delete_unused_vectors FROM PUBLIC;

-- Never waits: a vector that another transaction is inserting or deleting is simply inserted again.
CREATE FUNCTION profidb._sync_vectors() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off
SET jit = off
AS $$
BEGIN
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        INSERT INTO profidb.vectors (fingerprint, upright, turned, layout, subgraph)
        SELECT DISTINCT ON (wanted.fingerprint) wanted.*
        FROM (
            SELECT shape_fingerprint, profidb._shape_index_vector(upright, upright_bias, 'upright'),
                profidb._shape_index_vector(turned, turned_bias, 'turned'), NULL, NULL
            FROM added WHERE shape_fingerprint IS NOT NULL
            UNION ALL
            SELECT layout_fingerprint, NULL, NULL, CASE WHEN NOT subgraph THEN layout END, CASE WHEN subgraph THEN layout END
            FROM added AS p,
                LATERAL (SELECT profidb._layout_vector(p::profidb.parts), profidb._is_subgraph(p::profidb.parts))
                    AS made (layout, subgraph)
            WHERE layout_fingerprint IS NOT NULL
        ) AS wanted (fingerprint)
        WHERE NOT EXISTS (
            SELECT FROM profidb.vectors v WHERE v.fingerprint = wanted.fingerprint FOR KEY SHARE SKIP LOCKED);
    END IF;
    IF TG_OP IN ('DELETE', 'UPDATE') THEN
        PERFORM profidb._delete_unused_vectors(ARRAY(
            SELECT shape_fingerprint FROM removed UNION SELECT layout_fingerprint FROM removed));
    ELSIF TG_OP = 'TRUNCATE' THEN
        TRUNCATE profidb.vectors;
    END IF;
    RETURN NULL;
END;
$$;

CREATE TRIGGER add_vectors AFTER INSERT ON profidb.parts REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._sync_vectors();
CREATE TRIGGER change_vectors AFTER UPDATE ON profidb.parts REFERENCING OLD TABLE AS removed NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._sync_vectors();
CREATE TRIGGER remove_vectors AFTER DELETE ON profidb.parts REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._sync_vectors();
CREATE TRIGGER empty_vectors AFTER TRUNCATE ON profidb.parts
    FOR EACH STATEMENT EXECUTE FUNCTION profidb._sync_vectors();
