-- Classes that users teach. Objects are classified by clients, from the examples kept here.

-- A supplied class name is visible only to those who can see an image that has it. Only a role that may relabel every image changes a class.
SELECT profidb._protect('profidb.classes',
    may_read => $$origin <> 'supplied' OR (SELECT NOT row_security_active('profidb.images'::regclass))
        OR name IN (SELECT jsonb_object_keys(d.signature) FROM profidb.descriptions d WHERE d.supplied)$$,
    may_change => $$(SELECT NOT row_security_active('profidb.images'::regclass))$$);
CREATE POLICY supply_labels ON profidb.classes FOR INSERT WITH CHECK (origin = 'supplied' AND examples = '[]');
SELECT profidb._allow('profidb.classes', readers => 'SELECT', writers => 'INSERT, UPDATE, DELETE');

-- Teaching updates this row, so that a transaction with an older snapshot can find out.
CREATE TABLE profidb.last_lesson (
    one       boolean PRIMARY KEY DEFAULT true CHECK (one),
    taught_at timestamptz
);
INSERT INTO profidb.last_lesson DEFAULT VALUES ON CONFLICT DO NOTHING;
SELECT profidb._allow('profidb.last_lesson', readers => 'SELECT', writers => 'UPDATE (taught_at)');

CREATE FUNCTION profidb.lessons() RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(jsonb_object_agg(name, examples), '{}') FROM profidb.classes
    WHERE origin <> 'supplied' AND examples <> '[]');  -- the first test spares the policy its search for labels
COMMENT ON FUNCTION profidb.lessons IS 'The taught classes, each with the outlines of its examples.';

-- Changes whenever the lessons do, so that clients can keep a copy and check it as they search.
CREATE FUNCTION profidb._lessons_stamp() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(string_agg(name || ':' || jsonb_hash_extended(examples, 0), ',' ORDER BY name), '')
    FROM profidb.classes
    WHERE origin <> 'supplied' AND examples <> '[]'
);

CREATE FUNCTION profidb._lessons_lock() RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hashtextextended('profidb.lessons', 0);

CREATE FUNCTION profidb._has_one_snapshot() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable');

-- Whoever writes descriptions calls this first. A change of lessons then either waits for that writer and
-- relabels its images too, or came earlier and shows in the stamp. If it came earlier but after the
-- transaction's snapshot, locking last_lesson fails with a serialization error.
CREATE FUNCTION profidb._hold_lessons() RETURNS text
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    SELECT pg_advisory_xact_lock_shared(profidb._lessons_lock());
    SELECT FROM profidb.last_lesson WHERE profidb._has_one_snapshot() FOR SHARE;
    SELECT profidb._lessons_stamp();
END;

-- Whether any transaction has committed since this one's snapshot was taken.
CREATE FUNCTION profidb._snapshot_is_stale() RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    later bigint := pg_snapshot_xmax(pg_current_snapshot())::text;
BEGIN
    IF EXISTS (SELECT FROM pg_snapshot_xip(pg_current_snapshot()) AS running WHERE pg_xact_status(running) = 'committed') THEN
        RETURN true;
    END IF;
    WHILE pg_xact_status(later::text::xid8) IS DISTINCT FROM 'committed' LOOP
        later := later + 1;
    END LOOP;
    RETURN true;
EXCEPTION WHEN invalid_parameter_value THEN  -- past the newest transaction
    RETURN false;
END
$$;

-- Sets a class's examples; none forgets it. The caller relabels the stored objects in the same transaction.
CREATE FUNCTION profidb._set_lesson(class_name text, new_examples jsonb, keep_old boolean) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT
AS $$
BEGIN
    IF row_security_active('profidb.images') THEN
        RAISE insufficient_privilege USING MESSAGE =
            'changing a class relabels every image, so it needs a role that row-level security does not limit';
    END IF;
    PERFORM pg_advisory_xact_lock(profidb._lessons_lock());
    IF profidb._has_one_snapshot() AND profidb._snapshot_is_stale() THEN
        RAISE serialization_failure USING MESSAGE =
            'images may have been added since this transaction began: teach in a new one, or in READ COMMITTED';
    END IF;
    UPDATE profidb.last_lesson SET taught_at = now();

    IF new_examples = '[]' THEN
        UPDATE profidb.classes SET examples = '[]' WHERE name = class_name AND examples <> '[]';
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING MESSAGE = format('no class %L has been taught', class_name);
        END IF;
        RETURN;
    END IF;

    INSERT INTO profidb.classes (name, origin) VALUES (class_name, 'taught') ON CONFLICT DO NOTHING;
    UPDATE profidb.classes
    SET origin = CASE origin WHEN 'geometric' THEN origin ELSE 'taught' END,
        examples = (
            SELECT jsonb_agg(DISTINCT example)
            FROM jsonb_array_elements(CASE WHEN keep_old THEN examples || new_examples ELSE new_examples END) example
        )
    WHERE name = class_name;
END
$$;

-- After the relabelling, a forgotten class stays only as a label that users supplied.
CREATE FUNCTION profidb._drop_forgotten_classes() RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM profidb.classes c
    WHERE origin = 'taught' AND examples = '[]' AND NOT EXISTS (SELECT FROM profidb.objects o WHERE o.class = c.name);
    UPDATE profidb.classes SET origin = 'supplied' WHERE origin = 'taught' AND examples = '[]';
END;

-- labels: [{"id": image, "classes": [one for each object], "signature": {...}, "pcv": [...]}]
CREATE FUNCTION profidb._relabel(labels jsonb) RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    UPDATE profidb.objects o SET class = l.classes ->> o.number::int
    FROM jsonb_to_recordset(labels) l (id bigint, classes jsonb)
    WHERE o.image_id = l.id AND o.class <> l.classes ->> o.number::int;

    UPDATE profidb.descriptions d SET signature = l.signature, pcv = l.pcv::text::vector
    FROM jsonb_to_recordset(labels) l (id bigint, signature jsonb, pcv jsonb)
    WHERE d.image_id = l.id;
END;
